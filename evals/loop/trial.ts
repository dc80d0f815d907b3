// A throwaway copy of the working tree, for scoring a patch.
import { cpSync, lstatSync } from "node:fs";
import { messageOf } from "../../cli/platform/errors.ts";
import { statOf } from "../../cli/platform/files.ts";
import { run } from "./script.ts";

/** The patch cannot be scored, which is its own fault. */
export class Rejection extends Error {}

const OURS = [
  "user.name=agentgrid",
  "user.email=agentgrid@localhost",
  "commit.gpgsign=false",
  "core.hooksPath=/dev/null",
];

function git(folder: string, ...args: string[]): Promise<string> {
  return run(folder, "git", ...OURS.flatMap((setting) => ["-c", setting]), ...args);
}

function namesIn(listing: string): string[] {
  return listing.split("\0").filter(Boolean);
}

/** Copies what git sees, committed or not, into a repository of its own: some golden tasks clone it. */
export async function copyWorkingTree(root: string, copy: string): Promise<void> {
  for (const name of namesIn(await git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))) {
    if (!lstatSync(`${root}/${name}`, { throwIfNoEntry: false })) continue;
    cpSync(`${root}/${name}`, `${copy}/${name}`, { verbatimSymlinks: true });
  }
  await git(copy, "init", "--quiet", "--initial-branch=main");
  await commit(copy, "Copy the working tree");
}

async function commit(folder: string, message: string): Promise<void> {
  await git(folder, "add", "--all");
  await git(folder, "commit", "--quiet", "--allow-empty", "--message", message);
}

function rejecting(reason: string): (error: unknown) => never {
  return (error) => {
    throw new Rejection(`${reason}:\n\n${messageOf(error).replace(/^/gm, "    ")}`);
  };
}

/** Libraries are shared with the original, unless the patch changes them. */
async function provideLibraries(root: string, copy: string, changed: readonly string[]): Promise<void> {
  for (const folder of ["", "evals/", "tests/schemas/"]) {
    if (changed.includes(`${folder}package.json`) || changed.includes(`${folder}package-lock.json`)) {
      await run(`${copy}/${folder}`, "npm", "install", "--no-save", "--include=dev", "--no-audit", "--no-fund");
    } else if (statOf(`${root}/${folder}node_modules`)) {
      Deno.symlinkSync(`${root}/${folder}node_modules`, `${copy}/${folder}node_modules`);
    }
  }
}

/** Makes `copy` a built copy of `root` with the patch in it, and returns the files that the patch changes. */
export async function prepareTrial(
  root: string,
  copy: string,
  patch: { path: string; closed: readonly string[] },
): Promise<string[]> {
  await copyWorkingTree(root, copy);
  await git(copy, "apply", "--index", patch.path).catch(rejecting("It does not apply"));
  const changed = namesIn(await git(copy, "diff", "--cached", "--name-only", "--no-renames", "-z"));
  const closed = changed.filter((name) => patch.closed.some((path) => name.startsWith(path)));
  if (closed.length > 0) throw new Rejection(`It changes what judges it: ${closed.join(", ")}`);
  await commit(copy, "Apply the patch");
  await provideLibraries(root, copy, changed).catch(rejecting("Its libraries do not install"));
  await run(copy, `${copy}/node_modules/deno/deno`, "task", "-q", "build").catch(rejecting("It does not build"));
  return changed;
}

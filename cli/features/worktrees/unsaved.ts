// The work that deleting a worktree would lose, and how it is saved.
import { cpSync } from "node:fs";
import type { Context } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { namesIn, readText, statOf } from "../../platform/files.ts";
import { Git } from "../../platform/git/client.ts";
import { makeCommit } from "../../platform/git/merges.ts";
import { gitFolderOf, linkedWorkTreesOf } from "../../platform/git/repository.ts";
import { shellLine } from "../../platform/shell.ts";
import { registrationOf } from "./delete.ts";
import { gitAtHome } from "./origin.ts";
import type { Worktree } from "./records.ts";
import { changesBetween, isPresent, type Snapshot, takeSnapshot } from "./snapshot.ts";

export interface Unsaved {
  worktree: Worktree;
  /** In words. Empty if nothing would be lost. */
  reasons: string[];
  snapshot?: Snapshot;
  /** A HEAD that no branch or tag holds. */
  looseHead?: string | undefined;
  /** The index as a tree, where it holds what neither HEAD nor the files do. */
  staged?: string | undefined;
  /** Submodules and other repositories inside it that hold work of their own. */
  nested: string[];
}

export interface Saved {
  ref: string | null;
  /** Where nested repositories were copied to. */
  folder: string | null;
  recover: string | null;
}

export function listOf(paths: readonly string[]): string {
  return paths.slice(0, 5).join(", ") + (paths.length > 5 ? ` and ${paths.length - 5} more` : "");
}

async function findsAny(git: Git, args: readonly string[]): Promise<boolean> {
  const { code, stdout } = await git.attempt(args);
  return code !== 0 || stdout !== "";
}

function isDirty(git: Git): Promise<boolean> {
  return findsAny(git, ["status", "--porcelain", "-unormal", "--ignore-submodules=none"]);
}

export function isUnpushed(git: Git, commits: string): Promise<boolean> {
  return findsAny(git, ["rev-list", "-n1", commits, "--not", "--remotes", "--tags"]);
}

async function hasOwnWork(git: Git): Promise<boolean> {
  return await isDirty(git) || await isUnpushed(git, "--all");
}

async function nestedWork(context: Context, { repository, path: root }: Worktree): Promise<string[]> {
  const git = new Git(context, root);
  const links = (await git.fields(["ls-files", "-z", "--stage"])).flatMap((line) =>
    /^160000 .*?\t(.*)/s.exec(line)?.[1] ?? []
  );
  const others = await git.fields(["ls-files", "-z", "--others", "--exclude-standard"]);
  const nested = others.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1));
  for (const path of links) {
    const folder = `${git.folder}/${path}`;
    // Git does not look at files in the folder of a submodule that was never fetched.
    const isWork = statOf(`${folder}/.git`) ? await hasOwnWork(new Git(context, folder)) : namesIn(folder).length > 0;
    if (isWork) nested.push(path);
  }
  // An agent may keep worktrees of its own in a folder that git ignores.
  for (const folder of linkedWorkTreesOf(repository).filter((folder) => folder.startsWith(`${root}/`))) {
    if (await isDirty(new Git(context, folder))) nested.push(folder.slice(root.length + 1));
  }
  return [...new Set(nested)];
}

async function looseHeadOf(context: Context, worktree: Worktree): Promise<string | undefined> {
  const registration = registrationOf(worktree);
  if (!registration) return undefined;
  const git = new Git(context, worktree.repository);
  const isOnBranch = /^ref: refs\/heads\/[^.]/.test(readText(`${registration}/HEAD`) ?? "");
  const head = isOnBranch ? undefined : await git.commitOf(`worktrees/${registration.split("/").at(-1)}/HEAD`);
  return (head && await git.line(["rev-list", "-n1", head, "--not", "--branches", "--tags", "--remotes"])) || undefined;
}

async function stagedTree(git: Git, { head, tree }: Snapshot): Promise<string | undefined> {
  const differs = async (from: string): Promise<string[]> =>
    await git.fields(["diff-index", "--cached", "-z", "--name-only", from]);
  const [fromHead, fromFiles] = [await differs(head), await differs(tree)];
  if (!fromHead.some((path) => fromFiles.includes(path))) return undefined;
  // It fails in the middle of a conflict, whose sides are all in commits.
  const { code, stdout } = await git.attempt(["write-tree"]);
  return code === 0 ? stdout.trim() : undefined;
}

export async function findUnsaved(context: Context, worktree: Worktree): Promise<Unsaved> {
  const looseHead = await looseHeadOf(context, worktree);
  const loose = looseHead ? ["commits that no branch holds"] : [];
  if (!isPresent(worktree)) return { worktree, reasons: loose, looseHead, nested: [] };
  const git = new Git(context, worktree.path);
  const snapshot = await takeSnapshot(context, worktree, { seesHidden: true });
  const nested = await nestedWork(context, worktree);
  const staged = await stagedTree(git, snapshot);
  const paths = (await changesBetween(git, snapshot.head, snapshot.tree)).map(({ path }) => path);
  const reasons = [
    ...(paths.length > 0 ? [`uncommitted work (${listOf(paths)})`] : staged ? ["uncommitted work in its index"] : []),
    ...loose,
    ...(nested.length > 0 ? [`work in a submodule or nested repository (${listOf(nested)})`] : []),
    ...(snapshot.trouble && nested.length === 0 ? [`files that git cannot read (${snapshot.trouble})`] : []),
  ];
  return { worktree, reasons, snapshot, looseHead, staged, nested };
}

/** A ref cannot hold another repository, so that is copied whole. A submodule's history lies outside its folder. */
async function copyRepository(context: Context, from: string, to: string): Promise<void> {
  const options = { recursive: true, verbatimSymlinks: true };
  cpSync(from, to, options);
  if (!statOf(`${from}/.git`)?.isFile) return;
  Deno.removeSync(`${to}/.git`);
  cpSync(gitFolderOf(from), `${to}/.git`, options);
  await new Git(context, "/").attempt(["config", "--file", `${to}/.git/config`, "--unset", "core.worktree"]);
}

export async function saveWork(
  context: Context,
  { worktree, snapshot, looseHead, staged, nested }: Unsaved,
): Promise<Saved> {
  if (snapshot?.trouble && !nested.some((path) => snapshot.trouble?.includes(path))) {
    throw new AgentgridError("cannot_save", `Not all of ${worktree.path} can be saved: ${snapshot.trouble}`, {
      hint: "Make that readable, or delete it yourself. Nothing was removed.",
    });
  }
  const folder = `${context.state.keptFolder("worktrees")}/${worktree.id}`;
  for (const path of nested) await copyRepository(context, `${worktree.path}/${path}`, `${folder}/${path}`);

  const git = gitAtHome(context, worktree);
  let commit = looseHead;
  if (snapshot && (staged || snapshot.commit !== snapshot.head)) {
    const { tree, head } = snapshot;
    const index = staged && await makeCommit(git, { tree: staged, parents: [head], message: "Staged work" });
    const parents = [index || head, ...snapshot.parents.slice(1)];
    commit = await makeCommit(git, { tree, parents, message: `Uncommitted work on ${worktree.branch}` });
  }
  // A worktree that was made again can have been saved before.
  const isTaken = commit && await git.commitOf(`refs/agentgrid/saved/${worktree.id}`);
  const name = isTaken ? `${worktree.id}-${commit?.slice(0, 7)}` : worktree.id;
  const ref = commit ? `refs/agentgrid/saved/${name}` : null;
  if (ref && commit) await git.run(["update-ref", "--create-reflog", ref, commit]);
  const recover = ref && shellLine(["git", "-C", git.folder, "branch", `recovered-${name}`, ref]);
  return { ref, folder: nested.length > 0 ? folder : null, recover };
}

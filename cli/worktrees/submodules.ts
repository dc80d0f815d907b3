import type { Context } from "../platform/context.ts";
import { namesIn, statOf } from "../platform/files.ts";
import { Git } from "../platform/git/client.ts";
import { submodulesIn, type TreeEntry } from "../platform/git/trees.ts";
import { absolute } from "../platform/paths.ts";
import { registrationOf, type Worktree } from "../platform/worktree_records.ts";
import { isFromSetUp } from "./file_times.ts";
import { madeCommit, reflogOf } from "./reflog.ts";

/** The refs that a submodule gets from the user's own copy, so that what is there already counts as nobody's work. */
const FROM_CHECKOUT = "refs/remotes/checkout";
const UNATTENDED = {
  env: { GIT_TERMINAL_PROMPT: "0", GIT_LITERAL_PATHSPECS: "1" },
  config: ["core.hooksPath=/dev/null"],
};

export function isFilled(folder: string): boolean {
  return statOf(`${folder}/.git`) !== undefined;
}

/** Only a repository with a `.gitmodules` is asked, since listing its index is slow. */
export async function declaredSubmodulesIn(git: Git): Promise<TreeEntry[]> {
  return statOf(`${git.folder}/.gitmodules`) ? await submodulesIn(git) : [];
}

async function namesByPath(git: Git): Promise<Map<string, string>> {
  const { stdout } = await git.attempt([
    "config",
    "-z",
    "--file=.gitmodules",
    "--get-regexp",
    "^submodule\\..*\\.path$",
  ]);
  return new Map(
    Array.from(stdout.matchAll(/submodule\.(.*)\.path\n([^\0]*)/g), ([, name = "", path = ""]) => [path, name]),
  );
}

/** Clones from the user's copy, which takes no network or password, and then points the clone at that copy's remote. */
async function cloneFrom(
  context: Context,
  git: Git,
  { path, name, source }: Record<"path" | "name" | "source", string>,
): Promise<void> {
  const local = ["protocol.file.allow=always"];
  const overrides = [`--config-env=submodule.${name}.url=SOURCE`, `--config-env=submodule.${name}.active=ACTIVE`];
  const env = { SOURCE: source, ACTIVE: "true" };
  await git.attempt([...overrides, "submodule", "update", "-q", "--checkout", "--no-fetch", "--", path], {
    env,
    config: local,
  });
  if (!isFilled(`${git.folder}/${path}`)) return;
  const clone = new Git(context, `${git.folder}/${path}`, UNATTENDED);
  const url = (await new Git(context, source).attempt(["config", "remote.origin.url"])).stdout.trim();
  if (url) await clone.run(["config", "remote.origin.url", url]);
  const refs = [
    "+refs/remotes/origin/*:refs/remotes/origin/*",
    `+refs/heads/*:${FROM_CHECKOUT}/heads/*`,
    `+HEAD:${FROM_CHECKOUT}/head`,
  ];
  await clone.attempt(["fetch", "-q", "--prune", "--update-shallow", "--no-recurse-submodules", source, ...refs], {
    config: local,
  });
}

/** Fills the submodules that the user has filled in `checkout`, or has initialised. Returns warnings. */
export async function fillSubmodules(context: Context, folder: string, checkout: string): Promise<string[]> {
  const git = new Git(context, folder, UNATTENDED);
  const submodules = await declaredSubmodulesIn(git);
  const names = submodules.length > 0 ? await namesByPath(git) : new Map<string, string>();
  const warnings: string[] = [];
  for (const { path, id } of submodules) {
    const [name, own, source] = [names.get(path), `${folder}/${path}`, `${checkout}/${path}`];
    // A sparse checkout has no folder for one that it leaves out.
    if (!name || !statOf(own)) continue;
    if (isFilled(source)) await cloneFrom(context, git, { path, name, source });
    // This fetches a commit that the user's copy lacks. A clone that could not check it out is empty, hence --force.
    const updated = await git.attempt(["submodule", "update", "-q", "--force", "--", path]);
    if (updated.code !== 0) warnings.push(`The submodule ${path} is not filled: ${git.failure(updated).message}`);
    if (updated.code !== 0 || !isFilled(own)) continue;
    await new Git(context, own, UNATTENDED).attempt(["update-ref", `${FROM_CHECKOUT}/start`, id]);
    warnings.push(...await fillSubmodules(context, own, source));
  }
  return warnings;
}

/** Whether a repository inside a worktree has edits that the set-up did not make. One that git cannot read may have. */
export async function hasUncommittedWork(context: Context, worktree: Worktree, path: string): Promise<boolean> {
  const folder = `${worktree.path}/${path}`;
  // Git does not look at files in the folder of a submodule that was never filled.
  if (!isFilled(folder)) return namesIn(folder).length > 0;
  const status = ["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=none"];
  const { code, stdout } = await new Git(context, folder).attempt(status);
  const files = stdout.split("\0").filter(Boolean).map((line) => `${folder}/${line.slice(3)}`);
  return code !== 0 || files.some((file) => isFilled(file) || !isFromSetUp(worktree, file));
}

async function holdsUnpushed(git: Git, commits: readonly string[]): Promise<boolean> {
  const { code, stdout } = await git.attempt(["rev-list", "-n1", ...commits, "--not", "--remotes", "--tags"]);
  return code !== 0 || stdout !== "";
}

/** Whether deleting a repository would lose some of these commits. */
export async function isUnpushed(context: Context, folder: string, commits: readonly string[]): Promise<boolean> {
  return isFilled(folder) && await holdsUnpushed(new Git(context, folder), commits);
}

/** A submodule's HEAD is detached, so one `git submodule update` leaves a commit there to the reflog. */
export async function submodulesWithUnreferenced(context: Context, root: string): Promise<string[]> {
  const paths: string[] = [];
  for (const { path } of await declaredSubmodulesIn(new Git(context, root))) {
    const folder = `${root}/${path}`;
    const made = isFilled(folder) ? (await reflogOf(new Git(context, folder), "HEAD")).filter(madeCommit) : [];
    if (made.length > 0 && await isUnpushed(context, folder, made.map(({ id }) => id))) paths.push(path);
  }
  return paths;
}

/** A submodule's name can have slashes in it. */
function gitFoldersUnder(folder: string): string[] {
  return statOf(`${folder}/HEAD`)?.isFile
    ? [folder]
    : namesIn(folder).flatMap((name) => gitFoldersUnder(`${folder}/${name}`));
}

/** The git folders, by name, of submodules that hold unpushed commits and whose files have been removed. */
export async function removedSubmodulesWithWork(context: Context, worktree: Worktree): Promise<Map<string, string>> {
  const registration = registrationOf(worktree);
  const modules = `${registration}/modules`;
  const found = new Map<string, string>();
  for (const folder of registration ? gitFoldersUnder(modules) : []) {
    const git = new Git(context, folder, { env: { GIT_DIR: folder, GIT_WORK_TREE: folder } });
    const files = (await git.attempt(["config", "core.worktree"])).stdout.trim();
    if (files && isFilled(absolute(files, folder))) continue;
    if (await holdsUnpushed(git, ["--all", "--reflog"])) found.set(folder.slice(modules.length + 1), folder);
  }
  return found;
}

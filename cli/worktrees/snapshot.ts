// A worktree's work as a commit, uncommitted and untracked files included. Its own index and files are not touched.
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { namesIn, readText, statOf, unlessMissing } from "../platform/files.ts";
import { Git } from "../platform/git/client.ts";
import { scratchCommit } from "../platform/git/merges.ts";
import { branchIn, gitFolderOf, looseTipOf, repositoryOf } from "../platform/git/repository.ts";
import { scratchIndexIn } from "../platform/git/scratch_index.ts";
import { ScratchObjects } from "../platform/git/scratch_objects.ts";
import { changesBetween, setIndexEntries, type TreeChange } from "../platform/git/trees.ts";
import { makeScratchFolder, type ScratchFolder } from "../platform/scratch_folder.ts";
import { BLANK_WORKTREE, type Worktree } from "../platform/worktree_records.ts";
import { isUntouched } from "./line_endings.ts";
import { gitAtHome, originOf } from "./origin.ts";

export interface Snapshot {
  worktree: Worktree;
  /** Git in the user's checkout, where it can read this snapshot's objects. */
  git: Git;
  /** Where those are, unless they are in the repository. */
  objects: ScratchObjects | undefined;
  head: string;
  /** HEAD, and what is being merged into it. */
  parents: string[];
  tree: string;
  /** How `tree` differs from HEAD. */
  uncommitted: TreeChange[];
  /** HEAD itself, if nothing is uncommitted. */
  commit: string;
  /** Git's message about files that it could not add. */
  trouble?: string | undefined;
}

export interface SnapshotOptions {
  /** For read-only use: new objects go into this folder, and nothing is written to the repository. */
  scratch?: ScratchFolder;
  /** Takes in edits to files that are marked assume-unchanged or skip-worktree. */
  seesHidden?: boolean;
  /** Other snapshots keep the cores busy, so git gains nothing by threads. */
  isOneOfMany?: boolean;
}

export function isPresent({ path, repository }: Worktree): boolean {
  return statOf(`${path}/.git`)?.isFile === true && repositoryOf(path) === repository;
}

export function requirePresent(worktree: Worktree): void {
  if (isPresent(worktree)) return;
  const what = statOf(worktree.path) ? "is no longer a worktree of its repository" : "has been deleted";
  throw new AgentgridError("worktree_missing", `${worktree.path} ${what}`, {
    hint: `What was committed is still in the repository. \`agentgrid resume\` makes the folder again.`,
  });
}

/** It lies beside the worktrees, since /tmp is often in memory and an agent's files can be large. */
export function scratchForSnapshots(context: Context): Promise<ScratchFolder> {
  context.state.create();
  return makeScratchFolder(context, `${context.state.root}/run`);
}

export function isSparse(folder: string): boolean {
  return statOf(`${gitFolderOf(folder)}/info/sparse-checkout`) !== undefined;
}

/** The files that git has been told to pass over. What a sparse checkout leaves out is not among them. */
export async function hiddenPathsIn(git: Git): Promise<string[]> {
  const sparse = isSparse(git.folder);
  const isLeftOut = (line: string): boolean =>
    !line.startsWith("h") && sparse && !statOf(`${git.folder}/${line.slice(2)}`);
  return (await git.fields(["ls-files", "-z", "-v"])).filter((line) => /^[hsS]/.test(line) && !isLeftOut(line))
    .map((line) => line.slice(2));
}

async function unhide(git: Git): Promise<void> {
  const input = (await hiddenPathsIn(git)).map((path) => `${path}\0`).join("");
  for (const flag of input ? ["--no-assume-unchanged", "--no-skip-worktree"] : []) {
    await git.run(["update-index", flag, "-z", "--stdin"], { input });
  }
}

function copyIndex(own: string, copy: string): void {
  const time = statOf(own)?.mtime;
  if (!time) return;
  unlessMissing(() => {
    Deno.copyFileSync(own, copy);
    // Git trusts a file's size and time only if they are older than the index.
    Deno.utimeSync(copy, time, time);
  });
}

/** `diff-tree` reads the whole index, though it has no use for it here. Git takes a missing one as empty. */
const NO_INDEX = { env: { GIT_INDEX_FILE: "" } };

/** `git` has a copy of the worktree's index. */
async function treeOfFiles(
  git: Git,
  { given }: Worktree,
  head: string,
): Promise<Pick<Snapshot, "tree" | "trouble" | "uncommitted">> {
  const added = await git.attempt(["add", "-Av", "--ignore-errors", ...(isSparse(git.folder) ? ["--sparse"] : [])], {
    config: ["core.safecrlf=false", "advice.addEmbeddedRepo=false"],
  });
  if (added.code > 1) throw git.failure(added);
  const trouble = /^error: (.*)|^warning: (could not open directory.*)/m.exec(added.stderr)?.slice(1).join("");
  const tree = await git.line(["write-tree"]);

  // What we or git's own checkout put there is not the agent's work, until the agent changes it.
  const givenIds = new Map(Object.entries(JSON.parse(given ?? "{}")));
  const unstaged = new Set(added.stdout.split("\n"));
  const uncommitted = [];
  const notWork = [];
  for (const change of await changesBetween(git.with(NO_INDEX), head, tree)) {
    const { path, id, oldMode, oldId } = change;
    const isOurs = givenIds.get(path) === id || (unstaged.has(`add '${path}'`) && await isUntouched(git, change));
    if (isOurs) notWork.push({ path, mode: oldMode, id: oldId });
    else uncommitted.push(change);
  }
  if (notWork.length === 0) return { tree, trouble, uncommitted };
  await setIndexEntries(git, notWork);
  return { tree: await git.line(["write-tree"]), trouble, uncommitted };
}

export async function takeSnapshot(
  context: Context,
  worktree: Worktree,
  options: SnapshotOptions = {},
): Promise<Snapshot> {
  requirePresent(worktree);
  return await snapshotOf(context, worktree, options);
}

/** Of a checkout of the user's own, which `folder` is in. */
export async function snapshotOfFolder(
  context: Context,
  folder: string,
  options: SnapshotOptions = {},
): Promise<Snapshot> {
  const { root: path, ...origin } = await originOf(context, folder);
  return await snapshotOf(context, { ...BLANK_WORKTREE, ...origin, id: "", path, branch: null }, options);
}

async function snapshotOf(
  context: Context,
  worktree: Worktree,
  { scratch, seesHidden, isOneOfMany }: SnapshotOptions,
): Promise<Snapshot> {
  const { path, repository, base_commit } = worktree;
  using unlessTaken = new DisposableStack();
  const objects = unlessTaken.use(scratch && new ScratchObjects(scratch.path, [`${repository}/objects`]));
  using index = scratchIndexIn(scratch?.path ?? `${context.state.root}/run`);
  const git = new Git(context, path, objects?.settings).with(index.settings)
    .with({ config: isOneOfMany ? ["core.preloadIndex=false"] : [] });

  // An orphan branch has no commit yet.
  const head = looseTipOf(repository, branchIn(gitFolderOf(path))) ?? await git.commitOf("HEAD") ??
    await git.line(["rev-parse", "--verify", base_commit]);
  const merging = readText(`${gitFolderOf(path)}/MERGE_HEAD`)?.split("\n").filter(Boolean) ?? [];
  const parents = [head, ...merging];
  copyIndex(`${gitFolderOf(path)}/index`, index.path);
  if (seesHidden) await unhide(git);
  // If its creation was killed before the checkout, the empty folder must not read as every file deleted.
  const isUnfilled = !statOf(index.path) && namesIn(path).length === 1;
  const files = isUnfilled
    ? { tree: await git.line(["rev-parse", `${head}^{tree}`]), uncommitted: [] }
    : await treeOfFiles(git, worktree, head);
  const isClean = files.uncommitted.length === 0 && merging.length === 0;
  const commit = isClean ? head : await scratchCommit(git, files.tree, parents);
  unlessTaken.move();
  const home = gitAtHome(context, worktree).with(objects?.settings ?? {});
  return { worktree, git: home, objects, head, parents, ...files, commit };
}

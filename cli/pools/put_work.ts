// Makes a worktree hold the work that a job has sent back, or has been sent.
import type { Context } from "../platform/context.ts";
import { replaceFile, statOf } from "../platform/files.ts";
import { Git } from "../platform/git/client.ts";
import { scratchCommit } from "../platform/git/merges.ts";
import { NO_PROMPTS } from "../platform/git/prompts.ts";
import { branchOf, gitFolderOf } from "../platform/git/repository.ts";
import { changesBetween, pathsOf, setIndexEntries, SUBMODULE } from "../platform/git/trees.ts";
import type { Work } from "./protocol.ts";

export interface Placing {
  path: string;
  /** The one branch that moves. */
  branch: string;
  /** What the worktree held when the job was made. */
  from: Work;
  /** Where to save changes that somebody has made there since, if they are in the way. */
  savedRef: string;
}

function gitIn(context: Context, path: string): Git {
  return new Git(context, path, { config: ["core.hooksPath=/dev/null", "submodule.recurse=false"] });
}

/** The worktree's index and files have to be `tree`. They stay, as uncommitted changes on `parents`. */
export async function standOn(context: Context, path: string, { tree, parents }: Work): Promise<void> {
  const [git, [head = "", ...merging]] = [gitIn(context, path), parents];
  const ignored = new Set(await git.fields(["ls-files", "-z", "-c", "-i", "--exclude-per-directory=.gitignore"]));
  // Git would not find these changes again in the files, so they stay staged.
  const staged = (await changesBetween(git, head, tree))
    .filter(({ path, mode, oldMode }) => ignored.has(path) || mode === SUBMODULE || oldMode === SUBMODULE);
  await git.run(["reset", "-q", head, "--"], { mustFinish: true });
  await setIndexEntries(git, staged);
  if (merging.length > 0) replaceFile(`${gitFolderOf(path)}/MERGE_HEAD`, `${merging.join("\n")}\n`);
}

/** Git goes by the commit that a filled submodule is at, and so would undo a change of it. */
async function moveSubmodules(git: Git, from: Work, work: Work): Promise<void> {
  if (!statOf(`${git.folder}/.gitmodules`)) return;
  const moved = (await changesBetween(git, from.tree, work.tree))
    .filter(({ path, mode }) => mode === SUBMODULE && statOf(`${git.folder}/${path}/.git`));
  if (moved.length === 0) return;
  const update = ["submodule", "update", "-q", "--checkout", "--", ...pathsOf(moved)];
  await git.with(NO_PROMPTS).run(update, { env: { GIT_LITERAL_PATHSPECS: "1" } });
}

/** It can be repeated. Returns whether anything had to be saved. */
export async function putWork(
  context: Context,
  work: Work,
  { path, branch, from, savedRef }: Placing,
): Promise<boolean> {
  const git = gitIn(context, path);
  const whole = { mustFinish: true };
  // Files outside a sparse checkout would not be written, and so would be no part of the work.
  if (statOf(`${gitFolderOf(path)}/info/sparse-checkout`)) await git.run(["sparse-checkout", "disable"], whole);
  const head = await git.commitOf("HEAD") ?? "";
  await git.run(["read-tree", "--reset", from.tree], whole);
  await git.attempt(["update-index", "-q", "--refresh"], whole);
  // Git keeps the changes that are in other files, and refuses to overwrite any.
  const isInTheWay = (await git.attempt(["read-tree", "-m", "-u", from.tree, work.tree], whole)).code !== 0;
  const hasCommitted = head !== from.parents[0] && head !== work.parents[0];
  let isSaved = false;
  if (isInTheWay || hasCommitted) {
    await git.run(["add", "-A"], whole);
    const tree = await git.line(["write-tree"]);
    isSaved = hasCommitted || tree !== work.tree;
    if (isSaved) await git.run(["update-ref", "--create-reflog", savedRef, await scratchCommit(git, tree, [head])]);
    await git.run(["read-tree", "--reset", ...isInTheWay ? ["-u"] : [], work.tree], whole);
  }
  if (branchOf(path) !== branch) await git.run(["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  await standOn(context, path, work);
  await moveSubmodules(git, from, work);
  return isSaved;
}

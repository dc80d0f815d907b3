// A merge is made and checked off to the side. Only then does the base branch move.
import { type Context, forCleanUp } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { statOf } from "../../platform/files.ts";
import { Git } from "../../platform/git/client.ts";
import { makeCommit, type TrialMerge, tryMerges } from "../../platform/git/merges.ts";
import { branchOf, gitFolderOf } from "../../platform/git/repository.ts";
import { lock } from "../../platform/locks.ts";
import { moveBranch, overlapOf } from "./base_branch.ts";
import { forkOf, withSquashed } from "./changes.ts";
import { checkCommit, type Checked } from "./check.ts";
import { gitAtHome } from "./origin.ts";
import { digestOf, type Project } from "./project.ts";
import { protectedChanges } from "./protection.ts";
import { changeWorktree, type Worktree, worktreeById } from "./records.ts";
import { changesBetween, type Snapshot, takeSnapshot } from "./snapshot.ts";
import { isUnpushed } from "./unsaved.ts";

/** How often the base may move under a check before we give up. */
const ROUNDS = 3;
const SUBMODULE = "160000";

export interface Merging {
  label: string;
  project: Project;
  into?: string | undefined;
  squash?: boolean | undefined;
  message?: string | undefined;
  allowsProtected?: boolean | undefined;
  isSandboxed?: boolean | undefined;
  /** Work that has been judged, which is merged in place of what is there now; and the check that it passed. */
  judged?: { snapshot: Snapshot; check: Checked | null };
}

export interface Problem {
  code: "conflict" | "check_failed" | "protected" | "overlap" | "unfinished";
  files: string[];
  /** For `unfinished`: what is in the way. */
  detail?: string;
}

export interface Merge {
  base: string;
  /** The base's new tip; null if it did not move. */
  commit: string | null;
  /** The files that the merge changed. */
  files: string[];
  check: Checked | null;
  problem?: Problem;
}

/** What makes the files as they stand unfit to commit. */
async function unfinishedIn(
  context: Context,
  { worktree, tree, trouble }: Snapshot,
  { fork, base }: { fork: string; base: string },
): Promise<Problem | undefined> {
  const git = new Git(context, worktree.path);
  const unfinished = (detail: string, files: string[] = []): Problem => ({ code: "unfinished", files, detail });
  if (trouble) return unfinished(`git cannot take in all its files (${trouble})`);
  if (branchOf(worktree.path) === base) return unfinished(`it has switched to ${base} itself`);
  if (["merge", "apply"].some((kind) => statOf(`${gitFolderOf(git.folder)}/rebase-${kind}`))) {
    return unfinished("it is in the middle of a rebase");
  }
  const changes = await changesBetween(git, fork, tree);
  const links = changes.filter(({ oldMode, mode }) => mode === SUBMODULE && oldMode !== SUBMODULE).map(({ path }) =>
    path
  );
  if (links.length > 0 && !changes.some(({ path }) => path === ".gitmodules")) {
    return unfinished("it has a repository inside it, whose files a merge would leave out", links);
  }
  for (const { path, id } of changes.filter(({ mode }) => mode === SUBMODULE)) {
    const folder = `${worktree.path}/${path}`;
    if (statOf(`${folder}/.git`) && await isUnpushed(new Git(context, folder), id)) {
      return unfinished("it has a commit in a submodule that has not been pushed", [path]);
    }
  }
  const markers = ["-G^(<{7}|>{7}) ", "--name-only", "--diff-filter=M"];
  const suspects = await git.fields(["diff-tree", "-r", "-z", ...markers, fork, tree]);
  const unmerged = await git.fields(["diff-files", "-z", "--name-only", "--diff-filter=U"]);
  const marked = [];
  for (const path of new Set([...suspects, ...unmerged])) {
    const count = async (where: string): Promise<number> =>
      (await git.attempt(["cat-file", "blob", `${where}:${path}`])).stdout.match(/^<{7} /gm)?.length ?? 0;
    if (await count(tree) > await count(fork)) marked.push(path);
  }
  return marked.length > 0 ? unfinished("it has conflict markers in its files", marked) : undefined;
}

/** The work as a real commit, and the commit that the base is to move to. */
async function commitMerge(
  git: Git,
  { snapshot, tip, tree }: { snapshot: Snapshot; tip: string; tree: string },
  { label, squash, message }: Merging,
): Promise<{ work: string; result: string }> {
  const isDirty = snapshot.commit !== snapshot.head;
  const work = isDirty ? await makeCommit(git, { ...snapshot, message: message ?? `Work of ${label}` }) : snapshot.head;
  if (squash) {
    const subjects = await git.line([
      "log",
      "--reverse",
      "--no-merges",
      "--no-show-signature",
      "--format=- %s",
      `${tip}..${snapshot.head}`,
      "--",
    ]);
    const text = message ?? `Work of ${label}\n\n${subjects}`.trim();
    return { work, result: await makeCommit(git, { tree, parents: [tip], message: text }) };
  }
  if (tree === snapshot.tree && await git.isAncestor(tip, work)) return { work, result: work };
  return { work, result: await makeCommit(git, { tree, parents: [tip, work], message: message ?? `Merge ${label}` }) };
}

/** Puts what was uncommitted on the agent's branch too, so that it is not merged again. Its files are not touched. */
async function catchUp(context: Context, { worktree, head }: Snapshot, work: string): Promise<void> {
  if (work === head) return;
  const git = new Git(forCleanUp(context), worktree.path);
  // If the agent has committed meanwhile, its branch is its own.
  const { code } = await git.attempt(["update-ref", "-m", "agentgrid: merge", "HEAD", work, head]);
  if (code === 0) await git.attempt(["reset", "-q"]);
}

/** Undefined if the base has moved meanwhile. */
async function mergeOnce(
  context: Context,
  snapshot: Snapshot,
  base: string,
  merging: Merging,
): Promise<Merge | undefined> {
  const { worktree } = snapshot;
  const { project, judged } = merging;
  const git = gitAtHome(context, worktree);
  const tip = await git.commitOf(`refs/heads/${base}`);
  if (!tip) throw new AgentgridError("unknown_base", `There is no branch ${base}`, { hint: "Name one with --into." });
  const unmoved: Merge = { base, commit: null, files: [], check: null };

  const [trial] = await tryMerges(git, [[await withSquashed(git, worktree, tip), snapshot.commit]]) as [TrialMerge];
  const files = (await changesBetween(git, tip, trial.tree)).map(({ path }) => path);
  if (trial.isClean && files.length === 0 && !snapshot.trouble) return unmoved;
  const fork = await forkOf(context, snapshot, tip);
  const unfinished = await unfinishedIn(context, snapshot, { fork, base });
  if (unfinished) return { ...unmoved, problem: unfinished };
  const flagged = merging.allowsProtected ? [] : await protectedChanges(context, snapshot, { fork, project });
  if (flagged.length > 0) return { ...unmoved, problem: { code: "protected", files: flagged } };
  if (!trial.isClean) return { ...unmoved, problem: { code: "conflict", files: trial.conflicts } };

  const { work, result } = await commitMerge(git, { snapshot, tip, tree: trial.tree }, merging);
  const move = { branch: base, from: tip, to: result };
  let check = judged?.snapshot.tree === trial.tree ? judged.check : null;
  let overlap = await overlapOf(context, worktree, move);
  if (overlap.length === 0 && project.check && !check) {
    check = await checkCommit(context, worktree, {
      ...merging,
      commit: result,
      project: { ...project, check: project.check },
    });
    if (!check.passed) return { ...unmoved, check, problem: { code: "check_failed", files: [] } };
    overlap = await overlapOf(context, worktree, move);
  }
  if (overlap.length > 0) return { ...unmoved, check, problem: { code: "overlap", files: overlap } };
  if (!await moveBranch(context, worktree, move)) return undefined;

  changeWorktree(context.store, worktree, {
    base: worktree.base ?? base,
    ...(merging.squash && { squashed: work, squashed_as: result }),
  });
  await catchUp(context, snapshot, work);
  return { base, commit: result, files, check };
}

export function requireBase({ base }: Pick<Worktree, "base">, into: string | undefined): string {
  const branch = into ?? base;
  if (branch) return branch;
  throw new AgentgridError(
    "no_base_branch",
    "The work starts from a detached HEAD, a tag or its own branch, and so has no branch to merge into",
    {
      hint: "Name one with `agentgrid merge TARGET --into BRANCH`.",
    },
  );
}

/** Merges of one repository take turns. */
export async function mergeWorktree(context: Context, worktree: Worktree, merging: Merging): Promise<Merge> {
  const base = requireBase(worktree, merging.into);
  context.progress("Waiting for another merge to end");
  using _turn = await lock(
    context.state.lockFile(`merge-${digestOf(worktree.repository).slice(0, 16)}`),
    context.signal,
  );
  context.progress(`Merging ${merging.label} into ${base}`);
  const current = worktreeById(context.store, worktree.id) ?? worktree;
  const snapshot = merging.judged?.snapshot ?? await takeSnapshot(context, current);
  for (let round = 0; round < ROUNDS; round++) {
    const merge = await mergeOnce(context, snapshot, base, merging);
    if (merge) return merge;
  }
  throw new AgentgridError("base_busy", `${base} keeps moving while the check runs`, {
    hint: "Try again when it is still.",
  });
}

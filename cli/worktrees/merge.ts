// A merge is first verified in a temporary worktree. Only then does the base branch move.
import { type Context, forCleanUp } from "../platform/context.ts";
import { AgentgridError, messageOf } from "../platform/errors.ts";
import { Git } from "../platform/git/client.ts";
import { changesBetween } from "../platform/git/trees.ts";
import { lock } from "../platform/locks.ts";
import { changeWorktree, type Worktree, worktreeById } from "../platform/worktree_records.ts";
import { moveBranch, runPostCommit, submoduleWarning, upstreamWarning } from "./base_branch.ts";
import type { CheckResult } from "./check.ts";
import type { Commits } from "./commits.ts";
import { gitAtHome, type Home } from "./origin.ts";
import { digestOf } from "../platform/digest.ts";
import { type Snapshot, takeSnapshot } from "./snapshot.ts";
import { type Problem, type Verifying, verifyWork } from "./verify.ts";

/** How often the base may move under a check before we give up. */
const ROUNDS = 3;

export interface Merging extends Verifying {
  label: string;
  /** An already verified snapshot, which is merged in place of the worktree's current files. */
  snapshot?: Snapshot;
}

export interface Merge {
  base: string;
  /** The base's new tip; null if it did not move. */
  commit: string | null;
  /** The files that the merge changed. */
  files: string[];
  check: CheckResult | null;
  problem?: Problem | undefined;
  warning?: string;
}

/** Puts what was uncommitted on the agent's branch too, so that it is not merged again. Its files are not touched. */
export async function catchUp(context: Context, { worktree, head }: Snapshot, work: string): Promise<void> {
  if (work === head) return;
  const git = new Git(context, worktree.path, { config: ["core.hooksPath=/dev/null"] });
  // If the agent has committed meanwhile, its branch is its own.
  const { code } = await git.attempt(["update-ref", "-m", "agentgrid: merge", "HEAD", work, head]);
  if (code === 0) await git.attempt(["reset", "-q"]);
}

/** The base has moved, so nothing here may fail the merge. Returns a warning. */
export async function recordMerge(
  context: Context,
  snapshot: Snapshot,
  { base, work, result, isCopy }: Commits & { base: string },
): Promise<string | undefined> {
  const { worktree } = snapshot;
  try {
    await catchUp(forCleanUp(context), snapshot, work);
    changeWorktree(context.store, worktree, {
      base: worktree.base ?? base,
      merged_at: Date.now(),
      purpose: null,
      ...(isCopy && { squashed: work, squashed_as: result }),
    });
  } catch (error) {
    return `It is merged, but that could not be recorded: ${messageOf(error)}`;
  }
}

export function requireBase({ base }: Pick<Worktree, "base">, into: string | undefined): string {
  const branch = into ?? base;
  if (branch) return branch;
  throw new AgentgridError(
    "no_base_branch",
    "The work starts from a detached HEAD, a tag or its own branch, and so has no branch to merge into",
    {
      hint: "Name one with `agentgrid merge PANE --into BRANCH`.",
    },
  );
}

/** Merges of one repository take turns. */
export function lockMerges({ state, signal }: Context, { repository }: Home): Promise<Disposable> {
  return lock(state.lockFile(`merge-${digestOf(repository).slice(0, 16)}`), signal);
}

export async function mergeWorktree(context: Context, worktree: Worktree, merging: Merging): Promise<Merge> {
  const base = requireBase(worktree, merging.into);
  context.progress("Waiting for another merge to end");
  using _lock = await lockMerges(context, worktree);
  context.progress(`Merging ${merging.label} into ${base}`);
  const git = gitAtHome(context, worktree);
  if (!await git.commitOf(`refs/heads/${base}`)) {
    throw new AgentgridError("unknown_base", `There is no branch ${base}`, { hint: "Name one with --into." });
  }
  const behind = await upstreamWarning(git, base);
  const snapshot = merging.snapshot ??
    await takeSnapshot(context, worktreeById(context.store, worktree.id) ?? worktree);
  for (let round = 0; round < ROUNDS; round++) {
    const { target, files, check, problem, commits } = await verifyWork(context, snapshot, { ...merging, into: base });
    if (!commits) return { base, commit: null, files, check, problem, warning: behind };
    const move = { branch: base, from: target, to: commits.result };
    const submodules = await submoduleWarning(context, worktree, base, await changesBetween(git, target, move.to));
    if (!await moveBranch(context, worktree, move, merging.rules.project.checkLimitMs)) continue;
    const unrecorded = await recordMerge(context, snapshot, { ...commits, base });
    // Git runs it for a commit, and not for a fast-forward or a merge.
    if (commits.isCopy || commits.work !== snapshot.head) {
      await runPostCommit(context, worktree, base, merging.rules);
    }
    const warning = [behind, submodules, unrecorded].filter(Boolean).join(" ") || undefined;
    return { base, commit: commits.result, files, check, warning };
  }
  throw new AgentgridError("base_busy", `${base} keeps moving while the check runs`, {
    hint: "Try again when it is still.",
  });
}

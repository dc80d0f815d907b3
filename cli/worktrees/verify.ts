// Verifies work for `merge`, `race` and the merge queue. It moves no branch, and touches no checkout.
// Work is screened, merged with its target, committed through the hooks and checked. The queue takes the same steps, but
// the last for several pieces of work at once.
import type { Context } from "../platform/context.ts";
import { changesBetween, pathsOf, type TreeChange } from "../platform/git/trees.ts";
import { branchNowOf } from "../platform/worktree_records.ts";
import { overlapFinder } from "./base_branch.ts";
import { snapshotIdOf } from "./changes.ts";
import { checkCommit, type CheckResult, Rejection, runChecks } from "./check.ts";
import { commitThroughHooks } from "./commit_hooks.ts";
import { type Commits, type CommitStyle, commitWork, needsMergeCommit } from "./commits.ts";
import { type History, historyOf, mergeWithTarget } from "./history.ts";
import { protectedChanges } from "./protection.ts";
import { checksOf, keepRules, type Rules } from "./rules.ts";
import { type Problem, recordVerification } from "./last_verification.ts";
import type { Snapshot } from "./snapshot.ts";
import { droppedFromStart, leftOutOf, unfinishedIn } from "./unfinished.ts";

export type { Problem };

export interface Verifying extends CommitStyle {
  rules: Rules;
  /** The branch that is about to get the work. Without it, the work is tried on its own base, and no commit is signed. */
  into?: string | undefined;
  /** A commit that stands for that branch, such as its tip on a remote. No checkout is then in the way. */
  onto?: string | undefined;
  /** The id of the diff that a person has read. */
  expect?: string | undefined;
  /** Has the check run even if the work changes nothing. */
  checksUnchanged?: boolean | undefined;
  /** An earlier verification, whose check is not run again on the same files. */
  earlier?: Verification | undefined;
}

export interface Verification {
  /** The commit that the work was merged with. */
  target: string;
  /** The files that a merge changes. */
  files: string[];
  check: CheckResult | null;
  problem?: Problem;
  /** Unless there is a problem, or nothing to merge. */
  commits?: Commits & { tree: string };
}

export interface Screening {
  history: History;
  problem?: Problem | undefined;
  /** Why the work brings nothing. Without this, only `mergeWork` can tell whether it does. */
  unchanged?: "no_change" | "in_target";
}

export interface Merged {
  tree: string;
  /** Against the target. */
  changes: TreeChange[];
  conflict?: Problem;
}

export async function mergeWork(snapshot: Snapshot, history: History): Promise<Merged> {
  const { target, fork, bases, own, isRewritten } = history;
  const { tree, isClean, conflicts } = target === fork && !isRewritten
    ? { tree: snapshot.tree, isClean: true, conflicts: [] }
    : await mergeWithTarget(snapshot, history);
  if (isClean) return { tree, changes: await changesBetween(snapshot.git, target, tree) };
  const oldBase = isRewritten && bases.length === 1 && !own[0]?.isAmend ? fork : undefined;
  return { tree, changes: [], conflict: { code: "conflict", files: conflicts, oldBase } };
}

/** Finds what is wrong with work whatever it is merged with. */
export async function screenWork(
  context: Context,
  snapshot: Snapshot,
  { rules, into, onto, expect }: Pick<Verifying, "rules" | "into" | "onto" | "expect">,
): Promise<Screening> {
  const { git, worktree, tree } = snapshot;
  keepRules(context.store, worktree, rules);
  const base = into ?? worktree.base;
  const history = await historyOf(snapshot, base, onto);
  const { fork, bases } = history;
  const refused = (problem: Problem): Screening => ({ history, problem });

  if (expect !== undefined && expect !== snapshotIdOf(snapshot, fork)) {
    return refused({ code: "work_changed", files: [] });
  }
  const leftOut = await leftOutOf(context, snapshot);
  if (leftOut) return refused({ code: "unfinished", ...leftOut });
  if (bases.length === 0) {
    const detail = `git finds no history that it shares with ${
      base ?? "its base"
    }; in a shallow clone, \`git fetch --unshallow\` brings that`;
    return refused({ code: "unfinished", files: [], detail });
  }
  const dropped = await droppedFromStart(snapshot, history);
  if (dropped) return refused({ code: "unfinished", ...dropped, isBehindStart: true });
  const changes = fork === snapshot.head ? snapshot.uncommitted : await changesBetween(git, fork, tree);
  if (changes.length === 0) return { history, unchanged: "no_change" };

  const unfinished = await unfinishedIn(context, snapshot, { fork, base, changes });
  const flagged = unfinished || rules.allowsProtected ? [] : await protectedChanges(snapshot, fork, rules, changes);
  if (!unfinished && flagged.length === 0) return { history };
  // Nothing is wrong with work that the target has already.
  const merged = await mergeWork(snapshot, history);
  if (!merged.conflict && merged.changes.length === 0) return { history, unchanged: "in_target" };
  return refused(unfinished ? { code: "unfinished", ...unfinished } : { code: "protected", files: flagged });
}

/** Commits the work through the hooks, and runs the checks on the result. Throws a `Rejection`. */
async function commitAndCheck(
  context: Context,
  snapshot: Snapshot,
  { history, tree, changes }: Merged & { history: History },
  verifying: Verifying,
): Promise<Required<Pick<Verification, "check" | "commits">>> {
  const { git, worktree } = snapshot;
  const { rules, into, earlier } = verifying;
  await using stack = new AsyncDisposableStack();
  const isMerge = needsMergeCommit(history, verifying);
  const proposal = { git, home: worktree, tip: history.target, tree, changes, branch: branchNowOf(worktree), isMerge };
  const { commits, trial } = await commitThroughHooks(context, proposal, {
    rules,
    stack,
    commit: (approved) =>
      commitWork(snapshot, history, into ?? worktree.base ?? "its base", {
        ...verifying,
        ...approved,
        isUnsigned: into === undefined && verifying.onto === undefined,
      }),
  });

  const checks = checksOf(rules, worktree);
  if (checks.length === 0) return { commits, check: null };
  if (earlier?.commits?.tree === commits.tree) return { commits, check: earlier.check };
  const check = trial && !rules.project.checkPool
    ? await runChecks(context, trial, checks)
    : await checkCommit(context, worktree, { commit: commits.result, changes, project: rules.project, checks });
  if (!check.passed) throw new Rejection(check);
  return { commits, check };
}

async function verifyScreened(
  context: Context,
  snapshot: Snapshot,
  { history, problem, unchanged }: Screening,
  verifying: Verifying,
): Promise<Verification> {
  const { git, worktree } = snapshot;
  const { rules, into } = verifying;
  const { target } = history;
  const refused = (problem: Problem, check: CheckResult | null = null): Verification => ({
    target,
    files: [],
    check,
    problem,
  });
  if (problem) return refused(problem);
  const merged = unchanged ? undefined : await mergeWork(snapshot, history);
  if (merged?.conflict) return refused(merged.conflict);
  if (!merged || merged.changes.length === 0) {
    const checks = verifying.checksUnchanged ? checksOf(rules, worktree) : [];
    const contents = { commit: target, changes: [], project: rules.project, checks };
    const check = checks.length > 0 ? await checkCommit(context, worktree, contents) : null;
    return check?.passed === false ? refused({ code: "check_failed", files: [] }, check) : { target, files: [], check };
  }

  const overlapWith = async (changes: readonly TreeChange[]): Promise<string[]> =>
    into && !verifying.onto ? (await overlapFinder(context, worktree, into))(changes) : [];
  const overlap = await overlapWith(merged.changes);
  if (overlap.length > 0) return refused({ code: "overlap", files: overlap });
  try {
    const { check, commits } = await commitAndCheck(context, snapshot, { ...merged, history }, verifying);
    const isAltered = commits.tree !== merged.tree;
    const changes = isAltered ? await changesBetween(git, target, commits.tree) : merged.changes;
    // The user may have gone on editing while the check ran.
    const late = check || isAltered ? await overlapWith(changes) : [];
    if (late.length > 0) return refused({ code: "overlap", files: late }, check);
    return { target, files: pathsOf(changes), check, ...(changes.length > 0 && { commits }) };
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    return refused({ code: "check_failed", files: [] }, error.check);
  }
}

export async function verifyWork(context: Context, snapshot: Snapshot, verifying: Verifying): Promise<Verification> {
  const screening = await screenWork(context, snapshot, verifying);
  const verification = await verifyScreened(context, snapshot, screening, verifying);
  const { check, problem = null } = verification;
  if (problem?.code !== "work_changed") {
    recordVerification(context.store, snapshot.worktree.id, {
      snapshot: snapshotIdOf(snapshot, screening.history.fork),
      base: verifying.into ?? snapshot.worktree.base ?? "its base",
      check,
      problem,
    });
  }
  return verification;
}

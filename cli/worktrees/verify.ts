// Verifies work for `merge`, `dispatch` and `race`. It moves no branch, and touches no checkout.
import type { Context } from "../platform/context.ts";
import { scratchCommit } from "../platform/git/merges.ts";
import { changesBetween, pathsOf, type TreeChange } from "../platform/git/trees.ts";
import { branchNowOf } from "../platform/worktree_records.ts";
import { overlapOf } from "./base_branch.ts";
import { snapshotIdOf } from "./changes.ts";
import { type CheckResult, openTrial, Rejection, runChecks } from "./check.ts";
import { CommitHooks } from "./commit_hooks.ts";
import { type Commits, type CommitStyle, commitWork, needsMergeCommit } from "./commits.ts";
import { type History, historyOf, mergeWithTarget } from "./history.ts";
import { protectedChanges } from "./protection.ts";
import { checksOf, keepRules, type Rules, runsCommitHooks } from "./rules.ts";
import type { Snapshot } from "./snapshot.ts";
import { leftOutOf, unfinishedIn } from "./unfinished.ts";

export interface Problem {
  code: "conflict" | "check_failed" | "protected" | "overlap" | "unfinished" | "work_changed";
  files: string[];
  /** For `unfinished`: what is in the way. */
  detail?: string;
  /** For a conflict with a base that was rewritten: the old commit that the work stands on. */
  oldBase?: string | undefined;
}

export interface Verifying extends CommitStyle {
  rules: Rules;
  /** The branch that is about to get the work. Without it, the work is tried on its own base, and no commit is signed. */
  into?: string | undefined;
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

interface Merged {
  history: History;
  tree: string;
  changes: TreeChange[];
}

/** Commits the work through the hooks, and runs the checks on the result. Throws a `Rejection`. */
async function commitAndCheck(
  context: Context,
  snapshot: Snapshot,
  { history, changes, ...merged }: Merged,
  verifying: Verifying,
): Promise<Pick<Verification, "check" | "commits">> {
  const { git, worktree } = snapshot;
  const { rules, into, earlier } = verifying;
  const { target } = history;
  const { project } = rules;
  await using stack = new AsyncDisposableStack();
  const trial = runsCommitHooks(rules)
    ? stack.use(
      await openTrial(context, worktree, { commit: await scratchCommit(git, merged.tree, [target]), changes, project }),
    )
    : undefined;
  const hooks = trial && new CommitHooks(context, trial, rules.hooks);
  const local = trial?.isSandboxed ? undefined : hooks;

  const branch = branchNowOf(worktree);
  const isMerge = needsMergeCommit(history, verifying);
  const tree = await local?.approveChange({ tip: target, tree: merged.tree, branch, isMerge }) ?? merged.tree;
  const messages: string[] = [];
  const commits = await commitWork(snapshot, history, into ?? worktree.base ?? "its base", {
    ...verifying,
    tree,
    isAltered: tree !== merged.tree,
    isUnsigned: into === undefined,
    approve: async (message, source) => {
      messages.push(message);
      return await local?.approveMessage(message, { branch, source }) ?? message;
    },
  });
  if (hooks && !local) await hooks.approveInSandbox({ tip: target, branch, messages });
  await hooks?.detachAt(commits.result);

  const checks = checksOf(rules, worktree);
  const passed = { commits: { ...commits, tree } };
  if (checks.length === 0) return { ...passed, check: null };
  if (earlier?.commits?.tree === tree) return { ...passed, check: earlier.check };
  const place = trial ?? stack.use(await openTrial(context, worktree, { commit: commits.result, changes, project }));
  const check = await runChecks(context, place, checks);
  if (!check.passed) throw new Rejection(check);
  return { ...passed, check };
}

async function checkTarget(
  context: Context,
  { worktree }: Snapshot,
  commit: string,
  rules: Rules,
): Promise<CheckResult | null> {
  const checks = checksOf(rules, worktree);
  if (checks.length === 0) return null;
  await using trial = await openTrial(context, worktree, { commit, changes: [], project: rules.project });
  const check = await runChecks(context, trial, checks);
  if (!check.passed) throw new Rejection(check);
  return check;
}

export async function verifyWork(context: Context, snapshot: Snapshot, verifying: Verifying): Promise<Verification> {
  const { git, worktree } = snapshot;
  const { rules, into, expect } = verifying;
  keepRules(context.store, worktree, rules);
  const base = into ?? worktree.base;
  const history = await historyOf(snapshot, base);
  const { target, fork, bases } = history;
  const refused = (problem: Problem, check: CheckResult | null = null): Verification => ({
    target,
    files: [],
    check,
    problem,
  });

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
  const { tree, isClean, conflicts } = await mergeWithTarget(snapshot, history);
  const changes = await changesBetween(git, target, tree);
  const overlapAt = async (to: string): Promise<string[]> =>
    into ? await overlapOf(context, worktree, { branch: into, from: target, to }) : [];
  try {
    if (isClean && changes.length === 0) {
      return {
        target,
        files: [],
        check: verifying.checksUnchanged ? await checkTarget(context, snapshot, target, rules) : null,
      };
    }
    const unfinished = await unfinishedIn(context, snapshot, { fork, base });
    if (unfinished) return refused({ code: "unfinished", ...unfinished });
    const flagged = rules.allowsProtected ? [] : await protectedChanges(snapshot, fork, rules);
    if (flagged.length > 0) return refused({ code: "protected", files: flagged });
    const oldBase = history.isRewritten && bases.length === 1 && !history.own[0]?.isAmend ? fork : undefined;
    if (!isClean) return refused({ code: "conflict", files: conflicts, oldBase });
    const overlap = await overlapAt(tree);
    if (overlap.length > 0) return refused({ code: "overlap", files: overlap });

    const { check, commits } = await commitAndCheck(context, snapshot, { history, tree, changes }, verifying);
    const landing = commits?.tree ?? tree;
    // The user may have gone on editing while the check ran.
    const late = check || landing !== tree ? await overlapAt(landing) : [];
    if (late.length > 0) return refused({ code: "overlap", files: late }, check);
    const files = pathsOf(landing === tree ? changes : await changesBetween(git, target, landing));
    return { target, files, check, ...(files.length > 0 && { commits }) };
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    return refused({ code: "check_failed", files: [] }, error.check);
  }
}

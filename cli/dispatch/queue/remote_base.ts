// Brings what others have pushed into a base that the dispatch pushes, so that a batch is checked with it.
import { refusal } from "../../platform/errors.ts";
import { makeCommit, type TrialMerge, tryMerges } from "../../platform/git/merges.ts";
import { changesBetween } from "../../platform/git/trees.ts";
import { listOf } from "../../platform/view.ts";
import { moveBranch } from "../../worktrees/base_branch.ts";
import { lockMerges } from "../../worktrees/merge.ts";
import { checkForCertain } from "./checks.ts";
import type { Scope } from "./scope.ts";

type Base = Omit<Scope, "isLastTry">;

async function checkedMerge(scope: Base, branch: string, [ours, theirs]: [string, string]): Promise<string> {
  const { git } = scope;
  const hint = `Merge the remote's ${branch} into yours by hand.`;
  const [{ tree, isClean, conflicts }] = await tryMerges(git, [[ours, theirs]]) as [TrialMerge];
  if (!isClean) {
    throw refusal("remote_conflict", `Your ${branch} conflicts with the remote's in ${listOf(conflicts)}`, hint);
  }
  const commit = await makeCommit(git, { tree, parents: [ours, theirs], message: `Merge the remote's ${branch}` });
  const changes = await changesBetween(git, ours, tree);
  const check = await checkForCertain(scope, { commit, tree, changes, tasks: [], worktrees: [] });
  if (check?.passed !== false) return commit;
  throw refusal(
    "remote_check_failed",
    `The check fails on your ${branch} merged with the remote's: ${check.command}`,
    hint,
  );
}

/** If the base moves meanwhile, nothing happens, and the push that follows is refused. */
export async function takeInRemote(scope: Base): Promise<void> {
  const { context, git, rules, dispatch: { base: branch, home, remote } } = scope;
  const theirs = await remote?.fetch();
  const from = theirs && await git.commitOf(`refs/heads/${branch}`);
  if (!branch || !theirs || !from || await git.isAncestor(theirs, from)) return;
  const to = await git.isAncestor(from, theirs) ? theirs : await checkedMerge(scope, branch, [from, theirs]);
  using _lock = await lockMerges(context, home);
  await moveBranch(context, home, { branch, from, to }, rules.project.checkLimitMs);
}

// Whether a worktree's work is all in its base, however it got there.
import type { Context } from "../../platform/context.ts";
import { changesBetween } from "../../platform/git/trees.ts";
import { lookAtAll, type Work } from "./conflicts.ts";
import { branchNowOf } from "./delete.ts";
import { commitsMadeIn, mergeWithTarget } from "./history.ts";
import { gitAtHome } from "./origin.ts";
import type { Worktree } from "./records.ts";
import { isPresent, scratchForSnapshots } from "./snapshot.ts";

/** An agent that has done nothing is not merged. */
export async function isMerged({ snapshot, history }: Work): Promise<boolean> {
  const { git, worktree, head, commit, trouble } = snapshot;
  if (!history.tip || trouble || commit !== head || (head === worktree.base_commit && !worktree.merged_at)) {
    return false;
  }
  if (history.own.length === 0) return worktree.merged_at !== null || (await commitsMadeIn(git, worktree)).has(head);
  // It may have been squashed or picked by hand.
  const { isClean, tree } = await mergeWithTarget(snapshot, history);
  return isClean && (await changesBetween(git, history.tip, tree)).length === 0;
}

/** Those whose branch has moved. Asking that once for each repository spares most of them a snapshot. */
async function withCommits(context: Context, worktrees: readonly Worktree[]): Promise<Worktree[]> {
  const groups = Map.groupBy(worktrees, ({ repository }) => repository).values().map(async (members) => {
    const git = gitAtHome(context, members[0] as Worktree);
    const { stdout } = await git.attempt(["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads"]);
    const tips = new Set(stdout.split("\n"));
    return members.filter((one) => !tips.has(`${one.base_commit} refs/heads/${branchNowOf(one)}`));
  });
  return (await Promise.all(groups)).flat();
}

/** Their ids. */
export async function mergedAmong(context: Context, worktrees: readonly Worktree[]): Promise<Set<string>> {
  const distinct = [...new Map(worktrees.map((one) => [one.id, one])).values()];
  const candidates = await withCommits(context, distinct.filter((one) => one.base && isPresent(one)));
  const merged = new Set<string>();
  if (candidates.length === 0) return merged;
  await using scratch = await scratchForSnapshots(context);
  for (const work of (await lookAtAll(context, candidates, scratch)).works) {
    if (await isMerged(work)) merged.add(work.snapshot.worktree.id);
  }
  return merged;
}

// Whether a worktree's work is all in its base, however it got there.
import type { Context } from "../platform/context.ts";
import { isGitFailure } from "../platform/git/failures.ts";
import { changesBetween } from "../platform/git/trees.ts";
import { branchNowOf, type Worktree } from "../platform/worktree_records.ts";
import { snapshotAll, type Work } from "./conflicts.ts";
import { mergeWithTarget } from "./history.ts";
import { gitAtHome } from "./origin.ts";
import { commitsMadeIn } from "./reflog.ts";
import { isPresent, scratchForSnapshots } from "./snapshot.ts";

async function isInBase({ snapshot, history }: Work, tip: string): Promise<boolean> {
  const { git, worktree, head } = snapshot;
  if (history.own.length === 0) return worktree.merged_at !== null || (await commitsMadeIn(git, worktree)).has(head);
  // It may have been squashed or picked by hand.
  const { isClean, tree } = await mergeWithTarget(snapshot, history);
  return isClean && (await changesBetween(git, tip, tree)).length === 0;
}

/** An agent that has done nothing is not merged, and neither is one of which git cannot tell. */
export async function isMerged(work: Work): Promise<boolean> {
  const { snapshot: { worktree, head, commit, trouble }, history: { tip } } = work;
  if (!tip || trouble || commit !== head || (head === worktree.base_commit && !worktree.merged_at)) return false;
  return await isInBase(work, tip).catch((error) => isGitFailure(error) ? false : Promise.reject(error));
}

/** The worktrees whose branch has moved. One query for each repository spares most of them a snapshot. */
async function withCommits(context: Context, worktrees: readonly Worktree[]): Promise<Worktree[]> {
  const groups = Map.groupBy(worktrees, ({ repository }) => repository).values().map(async (members) => {
    const git = gitAtHome(context, members[0] as Worktree);
    const { stdout } = await git.attempt(["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads"]);
    const tips = new Set(stdout.split("\n"));
    return members.filter((one) => !tips.has(`${one.base_commit} refs/heads/${branchNowOf(one)}`));
  });
  return (await Promise.all(groups)).flat();
}

/** The ids of the worktrees whose work is all merged. */
export async function mergedAmong(context: Context, worktrees: readonly Worktree[]): Promise<Set<string>> {
  const distinct = [...new Map(worktrees.map((one) => [one.id, one])).values()];
  const candidates = await withCommits(context, distinct.filter((one) => one.base && isPresent(one)));
  const merged = new Set<string>();
  // Agents must be listed on a full disk too.
  await using scratch = candidates.length > 0 ? await scratchForSnapshots(context).catch(() => undefined) : undefined;
  if (!scratch) return merged;
  for (const work of (await snapshotAll(context, candidates, scratch)).works) {
    if (await isMerged(work)) merged.add(work.snapshot.worktree.id);
  }
  return merged;
}

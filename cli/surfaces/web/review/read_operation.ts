import * as z from "zod/mini";
import type { Context } from "../../../platform/context.ts";
import { defineOperation } from "../../../platform/operation.ts";
import { pullOfWorktree } from "../../../platform/pull_records.ts";
import type { Worktree } from "../../../platform/worktree_records.ts";
import { lookUpAgent, requireWorktree } from "../../../terminal/registry/targets.ts";
import { isPresent, scratchForSnapshots, takeSnapshot } from "../../../worktrees/snapshot.ts";
import { type CheckJudgement, type Judgement, lastCheckOf, lastVerdictOf } from "./judgements.ts";
import { type Comment, commentsOn, viewedIn } from "./records.ts";

/** All that is shown beside a diff. */
export interface Review {
  /** Its id. */
  worktree: string;
  comments: Comment[];
  viewed: [path: string, version: string][];
  check: CheckJudgement | null;
  verdict: Judgement | null;
  /** The work has changed since it was pushed, so its pull request and that one's CI are of another version. */
  isAheadOfPull: boolean;
}

async function isAheadOfPull(context: Context, worktree: Worktree): Promise<boolean> {
  const work = pullOfWorktree(context.store, worktree.id)?.work;
  if (!work || !isPresent(worktree)) return false;
  await using scratch = await scratchForSnapshots(context);
  const { git, tree } = await takeSnapshot(context, worktree, { scratch });
  return tree !== (await git.attempt(["rev-parse", "-q", "--verify", `${work}^{tree}`])).stdout.trim();
}

export default defineOperation({
  effect: "read",
  input: z.object({ target: z.string() }),
  async run(context, input): Promise<Review> {
    const { store } = context;
    const worktree = requireWorktree(await lookUpAgent(context, input));
    const { id } = worktree;
    return {
      worktree: id,
      comments: commentsOn(store, id),
      viewed: viewedIn(store, id),
      check: lastCheckOf(store, id),
      verdict: lastVerdictOf(store, id),
      isAheadOfPull: await isAheadOfPull(context, worktree),
    };
  },
  present: () => [],
});

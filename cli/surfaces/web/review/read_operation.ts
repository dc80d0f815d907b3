import * as z from "zod/mini";
import { defineOperation } from "../../../platform/operation.ts";
import { lookUpAgent, requireWorktree } from "../../../terminal/registry/targets.ts";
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
}

export default defineOperation({
  effect: "read",
  input: z.object({ target: z.string() }),
  async run(context, input): Promise<Review> {
    const { store } = context;
    const { id } = requireWorktree(await lookUpAgent(context, input));
    return {
      worktree: id,
      comments: commentsOn(store, id),
      viewed: viewedIn(store, id),
      check: lastCheckOf(store, id),
      verdict: lastVerdictOf(store, id),
    };
  },
  present: () => [],
});

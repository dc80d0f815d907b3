// Has the reviewer read an attempt's checked work.
import { findItem, type Item } from "../../board/items.ts";
import { refusal } from "../../platform/errors.ts";
import { LONGEST_TIMER_MS } from "../../platform/time.ts";
import { worktreeById } from "../../platform/worktree_records.ts";
import type { Attempt } from "../policy/state.ts";
import { reviewWork } from "../review/review.ts";
import { countSpending } from "../spending.ts";
import { record, type Scope } from "./scope.ts";

export async function runReview(scope: Scope, attempt: Attempt): Promise<void> {
  const { context, board, run, run: { settings }, means } = scope;
  const { task, result, round, objections = [], failedReviews = 0 } = attempt;
  const reviewer = means?.team.get(settings.reviewer?.label ?? "");
  const worktree = worktreeById(context.store, attempt.worktree ?? "");
  if (!means || !reviewer || !worktree || result?.kind !== "passed") {
    throw refusal("agent_removed", "its worktree was removed", "See: agentgrid list");
  }
  const { conversations, ...verdict } = await reviewWork(context, {
    reviewer,
    task: findItem(board, task) as Item,
    worktree,
    work: result.work,
    rules: means.rules,
    requestId: `review ${worktree.id} ${round} ${failedReviews}`,
    limitMs: Math.min(settings.turnLimitMs ?? Infinity, LONGEST_TIMER_MS),
    objections,
  });
  await countSpending(context, run, task, conversations);
  record(scope, attempt, { progress: { verdict } });
}

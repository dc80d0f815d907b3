// Has the reviewer read an attempt's checked work.
import { findItem, type Item } from "../../board/items.ts";
import { refusal } from "../../platform/errors.ts";
import { LONGEST_TIMER_MS } from "../../platform/time.ts";
import { worktreeById } from "../../platform/worktree_records.ts";
import type { Attempt } from "../policy/state.ts";
import { reviewWork } from "../review/review.ts";
import { specPrompt } from "../spec_prompt.ts";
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
  const item = findItem(board, task) as Item;
  const { conversations, ...verdict } = await reviewWork(context, {
    reviewer,
    task: item,
    // A plain command's prompt is a variable, which the task and the diff nearly fill.
    spec: await specPrompt(context, item, means.origin, { room: reviewer.adapter ? 100_000 : 0 }),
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

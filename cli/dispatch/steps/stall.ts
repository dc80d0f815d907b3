// Looks for signs of progress in a turn, and has one stopped that has given none for the stall limit.
import { historyFor } from "../../agents/copied_history.ts";
import type { Context } from "../../platform/context.ts";
import { modifiedAt } from "../../platform/files.ts";
import { lastWriteIn } from "../../platform/last_write.ts";
import { conversationsIn } from "../../sessions/conversations.ts";
import type { AgentInfo } from "../../terminal/registry/agents.ts";
import { spentIn } from "../../usage/spending.ts";
import type { Attempt } from "../policy/state.ts";
import { record, type Scope } from "./scope.ts";
import { workerOf } from "./workers.ts";

/**
 * Changes when the agent or a sub-agent says anything. An agent's screen is no sign, since its spinner turns for ever.
 * A plain command has only its output.
 */
async function markOf(context: Context, worker: AgentInfo): Promise<string> {
  if (worker.record.program.kind !== "agent") return String(modifiedAt(context.state.outputLog(worker.record.id)));
  const conversations = conversationsIn(context, worker);
  const stamps = conversations.map(async ({ id, adapter, place }) =>
    (await historyFor({ id, adapter }))?.find(place, id)?.stamp
  );
  return JSON.stringify([await Promise.all(stamps), (await spentIn(context, conversations)).tokens]);
}

export async function lookForProgress(scope: Scope, attempt: Attempt): Promise<void> {
  const { context, clock } = scope;
  const worker = await workerOf(context, attempt);
  const looked = { mark: worker ? await markOf(context, worker) : "", at: clock.now().awake };
  const { active = clock.now() } = attempt;
  if (looked.mark !== attempt.looked?.mark) {
    return record(scope, attempt, { progress: { looked, active: clock.now() } });
  }
  const limitMs = scope.run.settings.stallLimitMs ?? Infinity;
  if (looked.at - active.awake < limitMs) return record(scope, attempt, { progress: { looked } });

  const wall = worker?.worktree ? await lastWriteIn(worker.worktree.path, context.signal) : 0;
  // Sleep between the two signs makes this later than the truth, and never earlier.
  const awake = Math.min(looked.at, active.awake + wall - active.wall);
  const stall = { phase: "stopping", progress: { ending: { kind: "timed_out", limit: "stall" } } } as const;
  record(scope, attempt, wall > active.wall ? { progress: { looked, active: { wall, awake } } } : stall);
}

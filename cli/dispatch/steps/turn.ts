// Follows an attempt's turn to its end, or stops it.
import type { Context } from "../../platform/context.ts";
import { refusal } from "../../platform/errors.ts";
import { pause } from "../../platform/time.ts";
import { isHeadless, sessionOf } from "../../sessions/attach.ts";
import { hasTranscript } from "../../sessions/pane_outcome.ts";
import { paneSession } from "../../sessions/pane_session.ts";
import { couldNotRun } from "../../sessions/plain_limit.ts";
import type { FinalOutcome, Turn } from "../../sessions/session.ts";
import type { AgentInfo } from "../../terminal/registry/agents.ts";
import { attemptById, type AttemptChange } from "../attempts.ts";
import type { Attempt, Ending } from "../policy/state.ts";
import { turnOf } from "./prompt.ts";
import { record, type Scope } from "./scope.ts";
import { countWorker, listenerFor, requestOf, stopWorker, workerOf } from "./workers.ts";

const DIALOG_POLL_MS = 1000;
const REPLY_LENGTH = 8000;
const SCREEN_LINES = 20;

/** Time at a dialog holds no slot, and counts against no limit. */
function noteDialog(scope: Scope, attempt: Attempt, reason: string | undefined): void {
  const { task } = attempt;
  const { asks, since } = attemptById(scope.board.store, attempt.id) ?? attempt;
  const now = scope.clock.now();
  if (reason === asks?.reason) return;
  if (reason !== undefined) {
    const progress = { asks: { reason, since: asks?.since ?? now.awake } };
    return record(scope, attempt, { progress }, [{ kind: "asks", task, reason }]);
  }
  const durationMs = now.awake - (asks?.since ?? now.awake);
  const progress = { asks: undefined, since: since + durationMs, active: now };
  record(scope, attempt, { progress }, [{ kind: "spent", task, phase: "asking", durationMs }]);
}

async function outcomeOf(scope: Scope, attempt: Attempt, turn: Turn): Promise<FinalOutcome> {
  const { signal } = scope.context;
  let outcome = attempt.asks ? await turn.peek() : undefined;
  while (!outcome || outcome.kind === "needs_input") {
    noteDialog(scope, attempt, outcome?.reason);
    if (outcome) await pause(DIALOG_POLL_MS, signal);
    signal.throwIfAborted();
    outcome = await (outcome ? turn.peek() : turn.outcome());
  }
  return outcome;
}

/** After its own turn went wrong, a person may have got the agent through, or closed its pane. */
async function latestOutcome(context: Context, worker: AgentInfo, own: FinalOutcome): Promise<FinalOutcome> {
  if (own.kind === "done" || own.kind === "lost" || isHeadless(worker)) return own;
  const later = await paneSession(context, worker.record.id).latestTurn().peek();
  return later?.kind === "done" || (later?.kind === "cancelled" && later.isClosed) ? later : own;
}

function endingOf(outcome: FinalOutcome, worker: AgentInfo): Ending {
  const { status, reason, endedAt, observation } = worker;
  switch (outcome.kind) {
    case "done":
      // A program that is only idle may never have begun.
      return status === "idle" && !hasTranscript(worker)
        ? { kind: "failed", error: reason ?? "it is idle" }
        : { kind: "done", hasReply: outcome.reply.trim() !== "" };
    case "cancelled":
      return outcome.isClosed
        ? { kind: "closed", hadNoPane: isHeadless(worker) }
        : { kind: "failed", error: "the turn was interrupted" };
    case "lost":
      if (worker.record.program.traits.remote) return { ...outcome, kind: "vanished" };
      // An agent whose pane has vanished is not at fault. One that was killed in its pane may have run out of memory.
      return endedAt === null || status !== "killed" || !observation
        ? { kind: "vanished" }
        : { kind: "failed", error: reason ?? "it was killed" };
    case "failed":
      if (outcome.limit) return { kind: "timed_out", limit: outcome.limit };
      // A program that has gone missing would fail every task, as an error of its service does.
      return !outcome.cause && couldNotRun(worker.exitCode) ? { ...outcome, cause: "api" } : outcome;
    default:
      return outcome;
  }
}

/** Of a plain command's output, only the last lines are likely to say what it did, unless its reply is its result. */
function replyIn({ record }: AgentInfo, { isResearch }: Attempt, reply: string): string {
  const text = record.conversation || isResearch ? reply : reply.split("\n").slice(-SCREEN_LINES).join("\n");
  return text.slice(0, isResearch ? 10 * REPLY_LENGTH : REPLY_LENGTH).toWellFormed();
}

function changeFor(attempt: Attempt, worker: AgentInfo, outcome: FinalOutcome): AttemptChange {
  const { id } = worker.record;
  const ending = endingOf(outcome, worker);
  // An agent at a limit may wake by itself later, in a worktree that another has taken over.
  const mayStay = ending.kind === "done" || (ending.kind === "failed" && ending.cause !== "login");
  return {
    phase: mayStay ? "ended" : "stopping",
    progress: { ending, last: { agent: attempt.agent, id }, spent: worker.endedAt === null ? null : id },
    ...(outcome.kind === "done" && { reply: replyIn(worker, attempt, outcome.reply) }),
  };
}

function lastOf({ last, agent }: Attempt, { record: { id } }: AgentInfo): NonNullable<Attempt["last"]> {
  return last?.id === id ? last : { agent, id };
}

/** The attempt waits for another agent, which takes over from this one. */
async function giveUpAgent(scope: Scope, attempt: Attempt): Promise<void> {
  const worker = await workerOf(scope.context, attempt);
  record(scope, attempt, { phase: "ready", ...(worker && { progress: { last: lastOf(attempt, worker) } }) });
}

export async function runTurn(scope: Scope, attempt: Attempt, onPrompted: () => void): Promise<void> {
  const { context, clock } = scope;
  const turn = await turnOf(scope, attempt);
  if (!turn) return await giveUpAgent(scope, attempt);
  record(scope, attempt, { progress: { active: attempt.active ?? clock.now(), fault: undefined } });
  onPrompted();
  const own = await outcomeOf(scope, attempt, turn);
  const worker = await workerOf(context, attempt);
  if (!worker) throw refusal("agent_removed", "its agent was removed", "See: agentgrid list");
  await countWorker(scope, attempt, worker);
  record(scope, attempt, changeFor(attempt, worker, await latestOutcome(context, worker, own)));
}

/** Ends the agent of a turn that is over, or past a limit. */
export async function haltTurn(scope: Scope, attempt: Attempt): Promise<void> {
  const { context } = scope;
  const worker = await workerOf(context, attempt);
  if (!worker) return record(scope, attempt, { phase: "ended" });
  const turn = sessionOf(context, worker).turn(requestOf(attempt));
  const isCutShort = attempt.ending?.kind === "timed_out" || attempt.ending?.kind === "stopped";
  const before = isCutShort ? await turn?.peek() : undefined;
  await stopWorker(context, worker, listenerFor(scope, attempt));
  // It may have ended just in time. A pool tells that only as its job is stopped.
  const outcome = worker.record.program.traits.remote ? await turn?.peek() : before;
  const inTime = outcome?.kind === "done" && changeFor(attempt, worker, outcome);
  await countWorker(scope, attempt, worker);
  const progress = { ...(inTime && inTime.progress), last: lastOf(attempt, worker), spent: worker.record.id };
  record(scope, attempt, { ...inTime, phase: "ended", progress });
}

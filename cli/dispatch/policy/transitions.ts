// What becomes of one attempt, given how its turn, its check or its review came out.
import { formatDuration } from "../../platform/duration.ts";
import type { StopReason } from "../events.ts";
import type { QueueResult } from "../queue/queue.ts";
import {
  afterApiError,
  afterFailedLogin,
  afterGoodTurn,
  afterLimit,
  afterMissing,
  backOff,
  nameOf,
  whyOut,
} from "./health.ts";
import { isLost, memberOn } from "./pools.ts";
import type { Attempt, Change, Ending, Member, Now, Phase, Progress, RunState, Verdict } from "./state.ts";

/** How often an agent that vanished is brought back, between two starts of the dispatcher. */
const MAX_LOSSES = 5;
/** An error of the API is not the task's fault, so it has these retries of its own. */
const API_RETRIES = 3;
const API_PAUSE_MS = 2000;
/** So many conflicts use no retry. Markers that an agent leaves in do. */
const MAX_CONFLICTS = 10;
const REVIEW_ROUNDS = 2;
/** For a review that fails to run. */
const REVIEW_TRIES = 3;
const STEP_TRIES = 7;

export const CHANGED_NOTHING = "it changed nothing";
const NO_CHANGE = "[agentgrid] Your turn changed no file, so your task is not done. Nobody is here to answer a " +
  "question: make a reasonable choice, do the work, and say what you chose. If it cannot or need not be done, say why.";
const NO_REPLY = "[agentgrid] Your turn ended with no reply, and your reply is the result of this task. Give it now.";

const STOPS: Partial<Record<StopReason, string>> = {
  user: "the dispatch was stopped",
  max_cost: "--max-cost was reached",
  max_tokens: "--max-tokens was reached",
};

type More = Omit<Change, "kind" | "attempt">;

export function firstLine(text: string): string {
  const line = text.trim().split("\n", 1)[0] ?? "";
  return line.length > 300 ? `${line.slice(0, 299).toWellFormed()}…` : line;
}

/** Whether a stop ends the turns that are under way. */
export function endsTurns(reason: StopReason | null): reason is StopReason {
  return reason !== null && reason in STOPS;
}

export function moveTo({ id, task }: Attempt, phase: Phase, progress: Partial<Progress> = {}, more: More = {}): Change {
  return { kind: "change", attempt: { id, task, phase, progress }, ...more };
}

function conclude(
  attempt: Attempt,
  conclusion: NonNullable<Change["conclude"]>,
  progress: Partial<Progress> = {},
): Change {
  return moveTo(attempt, "closing", { ...progress, isFinished: conclusion.state === "done" }, { conclude: conclusion });
}

export function block(attempt: Attempt, reason: string, quotesReply = false): Change {
  return conclude(attempt, { state: "blocked", reason, quotesReply });
}

export function promptAgain(
  attempt: Attempt,
  kind: "went_back" | "interrupted",
  { reason, feedback, ...progress }: Partial<Progress> & { reason: string; feedback?: string },
): Change {
  return moveTo(attempt, "ready", { ...progress, round: attempt.round + 1, wasCutShort: kind === "interrupted" }, {
    // Without new words, it is told again what it had no chance to act on.
    ...(feedback && { feedback }),
    events: [{ kind, task: attempt.task, reason: firstLine(reason) }],
  });
}

/** Sends a failure back to the agent, if a retry is left. */
function fail({ terms }: RunState, attempt: Attempt, reason: string, feedback: string | undefined): Change {
  return feedback && attempt.failures < terms.retries
    ? promptAgain(attempt, "went_back", { reason, feedback, failures: attempt.failures + 1 })
    : block(attempt, reason);
}

function carryOn(attempt: Attempt, reason: string, progress: Partial<Progress> = {}): Change {
  return promptAgain(attempt, "interrupted", { ...progress, reason });
}

function withMore(change: Change, { health, events = [] }: Pick<Change, "health" | "events">): Change {
  return { ...change, ...(health && { health }), events: [...events, ...change.events ?? []] };
}

function afterNothing(attempt: Attempt, reason: string, feedback: string): Change {
  return attempt.wasEmpty
    ? block(attempt, reason, true)
    : promptAgain(attempt, "went_back", { reason, feedback, wasEmpty: true });
}

export function enqueue(
  attempt: Attempt,
  lands: boolean,
  isVerified = false,
  progress: Partial<Progress> = {},
): Change {
  return moveTo(attempt, lands ? "merging" : "checking", progress, {
    enqueue: { lands, isVerified },
    events: [{ kind: "queued", task: attempt.task, lands }],
  });
}

function afterDone({ terms }: RunState, attempt: Attempt, hasReply: boolean): Change {
  if (attempt.isResearch) {
    return hasReply ? conclude(attempt, { state: "done" }) : afterNothing(attempt, "it gave no reply", NO_REPLY);
  }
  return terms.remote?.mode === "each" ? moveTo(attempt, "syncing") : enqueue(attempt, terms.merges && !terms.reviewer);
}

/** For work that has passed the check, and any review. */
function accept({ terms }: RunState, attempt: Attempt, files: string[]): Change {
  if (terms.remote?.mode === "each") return moveTo(attempt, "publishing");
  return terms.merges ? enqueue(attempt, true, true) : conclude(attempt, { state: "review", files });
}

function afterTurn(state: RunState, attempt: Attempt, ending: Ending, now: Now): Change {
  const { terms, health } = state;
  const agent = terms.agents.find(({ label }) => label === attempt.agent);
  const member = memberOn(agent ?? { label: attempt.agent, login: attempt.agent }, attempt.pool);
  const failTurn = (reason: string): Change =>
    fail(state, attempt, reason, `[agentgrid] Your last turn went wrong: ${reason}. Try your task again.`);
  switch (ending.kind) {
    case "done":
      return withMore(afterDone(state, attempt, ending.hasReply), { health: afterGoodTurn(health, member, now) });
    case "closed":
      return block(attempt, ending.hadNoPane ? "its agent was stopped with `kill`" : "its pane was closed");
    case "stopped":
      return carryOn(attempt, `${STOPS[ending.reason]}; its work is kept`);
    case "vanished": {
      const losses = (attempt.losses ?? 0) + Number(!ending.isPoolAtFault);
      const why = attempt.pool && `on ${attempt.pool}: ${ending.reason ?? "its worker is gone"}`;
      return losses > MAX_LOSSES
        ? block(attempt, why ? `its worker keeps being lost, the last time ${why}` : "its agent keeps vanishing")
        : carryOn(attempt, why ? `its worker was lost ${why}` : "its agent vanished", { losses });
    }
    case "timed_out":
      return failTurn(
        ending.limit === "turn"
          ? `it was stopped at the turn limit of ${formatDuration(terms.turnLimitMs ?? 0)}`
          : `it stalled, and was stopped after ${formatDuration(terms.stallLimitMs ?? 0)} with no sign of progress`,
      );
    case "limited":
      return withMore(carryOn(attempt, `${nameOf(member)} met a usage limit`), afterLimit(health, member, ending, now));
    case "failed": {
      const { cause, error } = ending;
      if (!cause) return failTurn(`its turn failed: ${error}`);
      const update = cause === "login"
        ? afterFailedLogin(health, member, error)
        : cause === "missing"
        ? afterMissing(health, member, error)
        : afterApiError(health, member, attempt.task, error);
      if (whyOut({ ...health, ...update.health }, member)) {
        return withMore(carryOn(attempt, `${nameOf(member)} is out: ${error}`, { apiErrors: 0 }), update);
      }
      const { apiErrors = 0 } = attempt;
      // Other tasks go first, and so show whether the fault is the agent's.
      const later = { apiErrors: apiErrors + 1, notBefore: now.wall + backOff(API_PAUSE_MS, apiErrors) };
      const reason = `its turn failed: ${error}`;
      return withMore(apiErrors < API_RETRIES ? carryOn(attempt, reason, later) : block(attempt, reason), update);
    }
  }
}

function afterQueue(state: RunState, attempt: Attempt, result: QueueResult): Change {
  switch (result.kind) {
    case "landed": {
      const { commit, files, warning } = result;
      const events = warning ? [{ kind: "warning", text: warning } as const] : [];
      return withMore(conclude(attempt, { state: "done", commit, files }), { events });
    }
    case "passed":
      // Work that has only been moved to another base was reviewed before it was first pushed.
      return state.terms.reviewer && attempt.pushed?.round !== attempt.round
        ? moveTo(attempt, "reviewing")
        : accept(state, attempt, result.files);
    case "unchanged":
      // It is asked twice, since "Verify the token" may be work too.
      if (attempt.onlyChecks && attempt.wasEmpty && !result.isInBase) {
        const text = `${attempt.task} only verifies something, and changed nothing. ` +
          `Read what its agent found: agentgrid task show ${attempt.task}`;
        return withMore(conclude(attempt, { state: "done" }), { events: [{ kind: "warning", text }] });
      }
      return result.isInBase ? conclude(attempt, { state: "done" }) : afterNothing(attempt, CHANGED_NOTHING, NO_CHANGE);
    case "rejected": {
      const { code, reason, detail, prompt: feedback } = result;
      const whole = [reason, detail].filter(Boolean).join("\n");
      if (result.wasHeld) return conclude(attempt, { state: "blocked", reason: whole }, { heldFor: code });
      const conflicts = (attempt.conflicts ?? 0) + 1;
      // Where many tasks edit the same lines, one lands in each round and the others conflict through no fault of theirs.
      const isFree = code === "conflict" && feedback && state.terms.retries > 0 && conflicts <= MAX_CONFLICTS;
      return isFree
        ? promptAgain(attempt, "went_back", { reason, feedback, conflicts })
        : fail(state, attempt, whole, feedback);
    }
  }
}

function afterReview(state: RunState, attempt: Attempt, verdict: Verdict, reviewer: Member, now: Now): Change {
  const { health } = state;
  const { task, result, failedReviews = 0 } = attempt;
  if (verdict.kind === "limited") {
    const update = afterLimit(health, reviewer, verdict, now);
    return moveTo(attempt, "reviewing", {}, update);
  }
  const good = { health: afterGoodTurn(health, reviewer, now) };
  if (verdict.kind === "approved") {
    const files = result?.kind === "passed" ? result.files : [];
    return withMore(accept(state, attempt, files), {
      ...good,
      events: [{ kind: "approved", task, agent: reviewer.label }],
    });
  }
  if (verdict.kind === "changes") {
    const objections = [...attempt.objections ?? [], verdict.text];
    const reason = `the reviewer asks for changes: ${verdict.text.trim()}`;
    const feedback = `[agentgrid] Your work passes the check, but a reviewer asks for changes:\n\n${verdict.text}`;
    const change = objections.length < REVIEW_ROUNDS
      ? promptAgain(attempt, "went_back", { reason, feedback, objections, failedReviews: 0 })
      : block(attempt, reason);
    return withMore(change, good);
  }
  if (verdict.kind !== "failed") {
    return block(attempt, `the reviewer's verdict could not be read: ${verdict.text.trim()}`);
  }
  const { cause, error } = verdict;
  const update = cause === "login"
    ? afterFailedLogin(health, reviewer, error)
    : cause && afterApiError(health, reviewer, task, error);
  // Work waits for a reviewer that is out, and is never merged unseen.
  if (whyOut({ ...health, ...update?.health }, reviewer)) return moveTo(attempt, "reviewing", {}, update);
  const later = { failedReviews: failedReviews + 1, notBefore: now.wall + backOff(API_PAUSE_MS, failedReviews) };
  const change = later.failedReviews < REVIEW_TRIES
    ? moveTo(attempt, "reviewing", later)
    : block(attempt, `the review failed: ${error}`);
  return withMore(change, update ?? {});
}

/** Undefined while the step is worth another try. */
function afterFault(state: RunState, attempt: Attempt, fault: NonNullable<Progress["fault"]>): Change | undefined {
  const { error, count, isPassing, hasAgent } = fault;
  // A first start that fails shows a fault of the set-up, and the person is still there to be told.
  if (attempt.phase === "following") return undefined;
  if (count < STEP_TRIES && (isPassing || (!hasAgent && state.hasStarted))) return undefined;
  if (attempt.phase === "closing") {
    const text = `Its clean-up failed: ${error.message}`;
    return moveTo(attempt, "closed", {}, { events: [{ kind: "note", task: attempt.task, text }] });
  }
  if (hasAgent) return block(attempt, error.message);
  return moveTo(attempt, "closing", { isFinished: true }, {
    conclude: { state: "todo" },
    stop: { reason: "error", error },
  });
}

function whileWorking(state: RunState, attempt: Attempt, now: Now): Change | undefined {
  const { terms, stopped, health } = state;
  const { pool, asks, since } = attempt;
  const stop = (ending: Ending): Change => moveTo(attempt, "stopping", { ending });
  if (endsTurns(stopped)) return stop({ kind: "stopped", reason: stopped });
  // On a pool, the worker keeps the limits, so time in a queue or without a connection costs no retry.
  if (pool === undefined) {
    return !asks && now.awake - since >= (terms.turnLimitMs ?? Infinity)
      ? stop({ kind: "timed_out", limit: "turn" })
      : undefined;
  }
  const canWorkOn = (other: string | undefined): boolean =>
    terms.agents.some((agent) => !whyOut(health, memberOn(agent, other)));
  if (!isLost(state, attempt, canWorkOn)) return undefined;
  return stop({
    kind: "vanished",
    reason: `it has not answered for ${formatDuration(terms.lostAfterMs ?? 0)}`,
    isPoolAtFault: true,
  });
}

/** The change that is due for an attempt, if any. Giving it a slot is not among them. */
export function transitionOf(state: RunState, attempt: Attempt, now: Now): Change | undefined {
  const { phase, ending, result, verdict, fault, task } = attempt;
  if (phase === "closing") return fault && afterFault(state, attempt, fault);
  // What has landed is recorded, whatever has become of its task.
  if (result?.kind === "landed") return afterQueue(state, attempt, result);
  if (!attempt.isCurrent) return moveTo(attempt, "closing", {}, { events: [{ kind: "dropped", task }] });
  const failure = fault && afterFault(state, attempt, fault);
  if (failure) return failure;
  if (phase === "working") return whileWorking(state, attempt, now);
  if (phase === "ended") return ending && afterTurn(state, attempt, ending, now);
  if (phase === "reviewing") {
    const { reviewer } = state.terms;
    return reviewer ? verdict && afterReview(state, attempt, verdict, reviewer, now) : moveTo(attempt, "checking");
  }
  return result && afterQueue(state, attempt, result);
}

// Asks the planner within a run, whose pauses, retries and spending then count it as they do a reviewer.
import { pause } from "../../platform/time.ts";
import { applyChange, log } from "../apply.ts";
import { afterFailedLogin, afterGoodTurn, afterLimit, backOff, isAvailable, whyOut } from "../policy/health.ts";
import type { Change } from "../policy/state.ts";
import { healthOf } from "../read_state.ts";
import { countSpending } from "../spending.ts";
import type { FullScope, Scope } from "../steps/scope.ts";
import type { Goal } from "./goals.ts";
import { type Answer, askPlanner, type Question } from "./planner.ts";
import type { Proposal } from "./proposal.ts";

/** For a planner that fails to run. */
const TRIES = 3;
const RETRY_MS = 2000;
const POLL_MS = 200;

/** Stands for a task's id in the run's spending. */
const PLANNER = "planner";

export function say(scope: Scope, text: string, isTrouble = false): void {
  log(scope, { kind: "goal", text, isTrouble });
}

export async function consult<Value extends Proposal>(
  scope: FullScope,
  goal: Goal,
  question: Question<Value>,
): Promise<Answer<Value> | { kind: "failed"; error: string }> {
  const { context, board: { store }, run, clock, means, lines = {} } = scope;
  const { planner } = goal;
  const apply = (update: Pick<Change, "health" | "events">): void =>
    store.transaction(() => applyChange(scope, { kind: "change", ...update }, clock.now()));
  const onInvalid = (problems: string): void => say(scope, `The planner's answer goes back to it: ${problems}`, true);
  for (let failures = 0;;) {
    context.signal.throwIfAborted();
    const out = whyOut(healthOf(store, run.id), planner);
    if (out) return { kind: "failed", error: out };
    if (!isAvailable(healthOf(store, run.id), planner, 0, clock.now())) {
      await pause(POLL_MS, context.signal);
      continue;
    }
    const prepared = { settings: run.settings, means, lines };
    const since = clock.now().awake;
    const outcome = await askPlanner(context, goal, prepared, { ...question, onInvalid });
    log(scope, { kind: "planner_spent", durationMs: clock.now().awake - since });
    await countSpending(context, run, PLANNER, outcome.conversations);
    context.signal.throwIfAborted();
    const [health, now] = [healthOf(store, run.id), clock.now()];
    if (outcome.kind === "answered") {
      apply({ health: afterGoodTurn(health, planner, now) });
      return outcome;
    }
    if (outcome.kind === "limited") apply(afterLimit(health, planner, outcome, now));
    else if (outcome.cause === "login") apply(afterFailedLogin(health, planner, outcome.error));
    else if (outcome.isInvalid || ++failures === TRIES) return outcome;
    else {
      say(scope, `The planner is asked again, since ${outcome.error.split("\n", 1)[0]}`, true);
      await pause(backOff(RETRY_MS, failures - 1), context.signal);
    }
  }
}

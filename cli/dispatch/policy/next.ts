// What a dispatch does next. It is pure, so carrying on after a crash is no different from running.
import type { StopReason } from "../events.ts";
import { hasGivenUp, isAway } from "../pulls/pace.ts";
import { hasRemoteWork, needsRemote, remoteJobsOf, taskForGathered, willMoveRemotely } from "../pulls/policy.ts";
import { pullTransitionOf } from "../pulls/transitions.ts";
import { nextInQueue } from "../queue/policy.ts";
import { isAvailable, whyOut } from "./health.ts";
import { isGivenUp, workersOf } from "./pools.ts";
import { canWork, holdsSlot, mayTake, startsOf, takesTasks } from "./slots.ts";
import type { Attempt, Change, Job, Now, Plan, RunState } from "./state.ts";
import { endsTurns, transitionOf } from "./transitions.ts";

const REVIEWS_AT_ONCE = 4;
const LOOKS_IN_STALL_LIMIT = 5;
const CLEAN_UPS_AT_ONCE = 4;

function transitionsOf(state: RunState, now: Now): Change[] {
  let { health } = state;
  return state.attempts.flatMap((attempt) => {
    const change = pullTransitionOf(state, attempt, now) ?? transitionOf({ ...state, health }, attempt, now);
    if (change?.health) health = { ...health, ...change.health };
    return change ?? [];
  });
}

function overBudget({ terms: { maxTokens, maxCost }, spent }: RunState): StopReason | undefined {
  if (maxCost !== null && spent.cost >= maxCost) return "max_cost";
  return maxTokens !== null && spent.tokens >= maxTokens ? "max_tokens" : undefined;
}

function jobsFor(state: RunState, now: Now): Job[] {
  const { terms: { reviewer, stallLimitMs }, attempts, health, stopped } = state;
  const jobs = (
    phase: Attempt["phase"],
    kind: Exclude<Job["kind"], "queue" | "run" | "goal">,
  ): (Job & { attempt: Attempt })[] =>
    attempts.filter((attempt) => attempt.phase === phase && now.wall >= (attempt.notBefore ?? 0))
      .map((attempt) => ({ kind, key: `${kind === "look" ? "look" : "attempt"} ${attempt.id}`, attempt }));
  const limitMs = stallLimitMs ?? Infinity;
  const isLookDue = ({ active, asks, looked, pool }: Attempt): boolean =>
    active !== undefined && !asks && pool === undefined &&
    now.awake >= Math.min(active.awake + limitMs, (looked?.at ?? active.awake) + limitMs / LOOKS_IN_STALL_LIMIT);
  const mayReview = reviewer && !endsTurns(stopped);
  return [
    ...jobs("working", "turn"),
    ...jobs("working", "look").filter(({ attempt }) => isLookDue(attempt)),
    ...jobs("stopping", "halt"),
    ...jobs("reviewing", "review").slice(0, REVIEWS_AT_ONCE)
      .filter((_, at) => mayReview && isAvailable(health, reviewer, at, now)),
    ...jobs("closing", "close")
      .filter(({ attempt }) => !needsRemote(state, attempt) || !(isAway(state, now) || stopped === "user"))
      .slice(0, CLEAN_UPS_AT_ONCE),
  ];
}

/** Whether an attempt will move on with no person's help. */
function willMove(state: RunState, attempt: Attempt, now: Now): boolean {
  const [{ terms, health, stopped }, { phase, asks }] = [state, attempt];
  if (needsRemote(state, attempt)) return willMoveRemotely(state, attempt, now);
  if (phase === "ready") return !endsTurns(stopped) && workersOf(terms).some((member) => canWork(state, member));
  if (phase === "working" && isGivenUp(state, attempt.pool)) return false;
  if (phase === "reviewing") return !endsTurns(stopped) && !(terms.reviewer && whyOut(health, terms.reviewer));
  return phase === "checking" || phase === "merging" || phase === "syncing" ? stopped !== "user" : !asks;
}

/** Why a run that can do no more by itself is not finished. */
function reasonToStop(state: RunState, now: Now): StopReason | undefined {
  const { attempts, ready, terms } = state;
  if (attempts.some(({ asks }) => asks)) return "needs_input";
  if (hasGivenUp(state, now)) return "remote";
  const isWorkLeft = attempts.some(({ phase }) => phase !== "following") ||
    ready.some((task) => terms.agents.some((member) => mayTake(member, task)));
  return isWorkLeft ? "no_agents" : undefined;
}

export function next(state: RunState, now: Now): Plan {
  const { terms, attempts, stopped } = state;
  const only = (changes: Change[]): Plan => ({ changes, jobs: [], isShortOfMemory: false, isOver: false });
  const stop = (reason: StopReason): Plan => only([{ kind: "change", stop: { reason } }]);

  const transitions = transitionsOf(state, now);
  if (transitions.length > 0) return only(transitions);
  const needsTokens = state.ready.length > 0 || state.isGoalDue ||
    attempts.some(({ phase }) => phase === "ready" || phase === "working" || phase === "reviewing");
  const budget = needsTokens && !endsTurns(stopped) && overBudget(state);
  if (budget) return stop(budget);
  const { changes, isWaitedFor, isShortOfMemory } = startsOf(state, now);
  if (changes.length > 0) return only(changes);

  const pushesBase = terms.remote !== undefined && terms.remote.mode !== "each";
  const isCutOff = pushesBase && hasGivenUp(state, now);
  const willStart = !stopped && !isCutOff &&
    workersOf(terms).some((member) => takesTasks(state, member) && state.ready.some((task) => mayTake(member, task)));
  const moving = attempts.filter((attempt) => willMove(state, attempt, now));

  const queued = stopped === "user" ? [] : nextInQueue(state.queue, {
    now: now.wall,
    working: attempts.filter(holdsSlot).length,
    isWaitedFor,
    isPaused: moving.some(({ phase }) => phase === "ready" || phase === "reviewing") || (willStart && !isWaitedFor),
    mayLand: !(pushesBase && isAway(state, now)),
  });
  const isQueued = stopped !== "user" && state.queue.entries.length > 0 && !isCutOff;
  const isAtRest = !willStart && moving.length === 0 && !isQueued;
  const ofGoal: Job[] = isAtRest && state.isGoalDue && !stopped ? [{ kind: "goal", key: "goal" }] : [];
  const isIdle = isAtRest && ofGoal.length === 0;
  const added = isIdle && taskForGathered(state);
  if (added) return only([added]);
  const jobs = [...jobsFor(state, now), ...queued, ...ofGoal, ...remoteJobsOf(state, now, isIdle)];
  const plan = { changes: [], jobs, isShortOfMemory, isOver: false };
  if (!isIdle || (hasRemoteWork(state, now) && !hasGivenUp(state, now))) return plan;

  // A dialog gets as long as a silent agent does. Then the run ends, and leaves it open.
  const mayBeAnswered = attempts.some(({ asks }) => asks && now.awake - asks.since < (terms.stallLimitMs ?? Infinity));
  if (mayBeAnswered) return plan;
  const reason = !stopped && reasonToStop(state, now);
  if (terms.watches && !stopped && reason !== "no_agents") return plan;
  return reason ? stop(reason) : { ...plan, isOver: true };
}

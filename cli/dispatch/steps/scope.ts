// What the steps of a run share.
import type { Context } from "../../platform/context.ts";
import type { AgentLine } from "../../pools/protocol.ts";
import type { Origin } from "../../worktrees/origin.ts";
import type { Rules } from "../../worktrees/rules.ts";
import { enterPhase, log, type Place } from "../apply.ts";
import { attemptById, type AttemptChange, changeAttempt } from "../attempts.ts";
import type { RunClock } from "../clock.ts";
import type { DispatchEvent } from "../events.ts";
import type { Attempt } from "../policy/state.ts";
import type { Lines, Team } from "../team.ts";

/** What a run needs to start agents and to check their work. A run that is only being stopped does without. */
export interface Means {
  team: Team;
  /** For a run with pools: each agent as a job is told of it, by label. */
  agentLines?: ReadonlyMap<string, AgentLine> | undefined;
  origin: Origin;
  rules: Rules;
}

export interface Scope extends Place {
  context: Context;
  clock: RunClock;
  means: Means | undefined;
  /** The command lines with their secrets, from which the planner is made when it is needed. */
  lines?: Lines | undefined;
}

export type FullScope = Scope & { means: Means };

/** Stores what a step has found, unless the attempt has moved on meanwhile. */
export function record(
  scope: Scope,
  attempt: Attempt,
  change: AttemptChange,
  events: readonly DispatchEvent[] = [],
): void {
  const { store } = scope.board;
  store.transaction(() => {
    const current = attemptById(store, attempt.id);
    if (current?.phase !== attempt.phase || current.round !== attempt.round) return;
    if (change.phase) enterPhase(scope, current, change.phase, change, scope.clock.now());
    else changeAttempt(store, attempt.id, change);
    for (const event of events) log(scope, event);
  });
}

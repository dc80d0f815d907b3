// For tests of the policy of a dispatch.
import assert from "node:assert/strict";
import { next } from "../../cli/dispatch/policy/next.ts";

export const MINUTE = 60_000;
export const [A, B] = [{ label: "a", login: "a:1" }, { label: "b", login: "b:1" }];
const TERMS = {
  agents: [A],
  reviewer: null,
  parallel: 1,
  retries: 2,
  merges: true,
  turnLimitMs: 120 * MINUTE,
  stallLimitMs: 15 * MINUTE,
  maxTokens: null,
  maxCost: null,
};
export const DONE = { kind: "done", hasReply: true };

/** A run on a clock that the test moves, with its rows in memory. */
export class Run {
  now = { wall: 1e12, awake: 0 };
  concluded = {};
  events = [];
  feedback = {};
  added = [];

  constructor(tasks, terms = {}, more = {}) {
    this.state = {
      terms: { ...TERMS, ...terms },
      stopped: null,
      health: {},
      attempts: [],
      ready: Array.from({ length: tasks }, (_, at) => ({ id: `T${at + 1}`, assignee: null })),
      hasDependants: false,
      claims: 0,
      hasStarted: true,
      queue: { entries: [], checkMs: undefined, judgedAt: 0 },
      spent: { tokens: 0, cost: 0 },
      room: Infinity,
      ...more,
    };
    this.settle();
  }

  #apply({ claim, attempt, conclude, feedback, health, stop, gathered, addTask, events = [] }) {
    const { state, now } = this;
    if (claim) {
      state.ready = state.ready.filter(({ id }) => id !== claim.task);
      const begun = { phase: "working", round: 0, failures: 0, since: now.awake, active: now, isCurrent: true };
      state.attempts.push({ id: ++state.claims, worktree: null, ...begun, ...claim });
    }
    if (attempt) {
      const cleared = {
        asks: undefined,
        result: undefined,
        verdict: undefined,
        notBefore: undefined,
        fault: undefined,
        outcome: undefined,
        ...(attempt.phase !== this.of(attempt.task).phase && { polledAt: undefined }),
      };
      Object.assign(
        this.of(attempt.task),
        cleared,
        { phase: attempt.phase, since: now.awake, active: now },
        attempt.progress,
      );
      if (conclude) this.concluded[attempt.task] = conclude;
      if (conclude) this.of(attempt.task).isBlocked = conclude.state === "blocked";
      if (feedback) this.feedback[attempt.task] = feedback;
    }
    state.attempts = state.attempts.filter(({ phase }) => phase !== "closing");
    if (gathered) Object.assign(state.remote.gathered, gathered);
    if (addTask) this.added.push(addTask);
    Object.assign(state.health, health);
    state.stopped = stop?.reason ?? state.stopped;
    this.events.push(...events);
  }

  settle() {
    for (let passes = 0; (this.plan = next(this.state, this.now)).changes.length > 0; passes++) {
      assert(passes < 100, "the plan never settles");
      for (const change of this.plan.changes) this.#apply(change);
    }
  }

  of(task) {
    return this.state.attempts.find((attempt) => attempt.task === task);
  }

  set(task, change) {
    Object.assign(this.of(task), change);
    this.settle();
  }

  end(task, ending) {
    this.set(task, { phase: "ended", ending });
  }

  pass(milliseconds, { isAsleep = false } = {}) {
    this.now = { wall: this.now.wall + milliseconds, awake: this.now.awake + (isAsleep ? 0 : milliseconds) };
    this.settle();
  }

  get working() {
    return this.state.attempts.filter(({ phase }) => phase === "working").map(({ task, agent }) => `${task} ${agent}`);
  }
}

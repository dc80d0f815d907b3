// A whole dispatch on the real policy, with a clock that jumps to the next event. Turns, checks and git are only durations.
import { next } from "../../cli/dispatch/policy/next.ts";
import { STARTS_AT_ONCE } from "../../cli/dispatch/policy/slots.ts";
import { dice } from "./dice.ts";
import { A, DONE } from "./fake_run.ts";

/** About what each takes here: making a worktree and a job, screening work, committing it, and cleaning up. */
const STEP_MS = { start: 300, screen: 100, commit: 30, close: 150 };
const TICK_MS = 1000;

/** A turn takes from half of `turnMs` to one and a half. Every check passes. */
export function simulate({ tasks, pools: count, slots, turnMs, checkMs }) {
  const { between } = dice(1);
  const pools = Array.from({ length: count }, (_, at) => ({ name: `pool-${at}`, slots }));
  const limits = { turnLimitMs: null, stallLimitMs: null, maxTokens: null, maxCost: null };
  const state = {
    terms: { agents: [A], reviewer: null, pools, parallel: count * slots, retries: 2, merges: true, ...limits },
    ...{ stopped: null, health: {}, attempts: [], hasDependants: false, claims: 0, hasStarted: true, room: 0 },
    queue: { entries: [], checkMs, judgedAt: 0 },
    spent: { tokens: 0, cost: 0 },
  };
  const byTask = new Map();
  const running = new Map();
  const figures = { merged: 0, checks: 0, workedMs: 0, plans: 0, planMs: 0, mostOn: pools.map(() => 0) };
  let [time, entries] = [0, 0];

  function apply({ claim, attempt, enqueue, conclude }) {
    if (claim) {
      const begun = { id: ++state.claims, phase: "working", round: 0, failures: 0, since: time, isCurrent: true };
      state.attempts.push(byTask.set(claim.task, { ...begun, worktree: null, ...claim }).get(claim.task));
    }
    if (attempt) Object.assign(byTask.get(attempt.task), { phase: attempt.phase, result: undefined }, attempt.progress);
    if (enqueue) state.queue.entries.push({ id: ++entries, task: attempt.task, state: "new", lands: 1, since: time });
    if (conclude?.commit) figures.merged++;
  }

  /** How long a job takes, and what it then stores. */
  function perform(job) {
    const { attempt } = job;
    if (job.kind === "close") return [STEP_MS.close, () => state.attempts.splice(state.attempts.indexOf(attempt), 1)];
    if (job.kind === "turn" && !attempt.active) {
      return [STEP_MS.start, () => attempt.active = { wall: time, awake: time }];
    }
    if (job.kind === "turn") {
      const durationMs = between(turnMs / 2, turnMs * 1.5);
      figures.workedMs += durationMs;
      return [durationMs, () => Object.assign(attempt, { phase: "ended", ending: DONE })];
    }
    const members = state.queue.entries.filter(({ id }) => job.entries.includes(id));
    if (job.action === "screen") {
      return [STEP_MS.screen, () => Object.assign(members[0], { state: "ready", is_screened: 1 })];
    }
    figures.checks++;
    return [checkMs + members.length * STEP_MS.commit, () => {
      for (const { task } of members) byTask.get(task).result = { kind: "landed", commit: task, files: [] };
      state.queue.entries = state.queue.entries.filter((entry) => !members.includes(entry));
    }];
  }

  while (true) {
    const length = Math.min(STARTS_AT_ONCE, tasks - state.claims);
    state.ready = Array.from({ length }, (_, at) => ({ id: `T${state.claims + at + 1}`, assignee: null }));
    const began = performance.now();
    const { changes, jobs, isOver } = next(state, { wall: time, awake: time });
    figures.planMs += performance.now() - began;
    figures.plans++;
    if (isOver) return { ...figures, totalMs: time };
    changes.forEach(apply);
    if (changes.length > 0) continue;
    const working = state.attempts.filter(({ phase }) => phase === "working");
    figures.mostOn = pools.map(({ name }, at) =>
      Math.max(figures.mostOn[at], working.filter(({ pool }) => pool === name).length)
    );
    for (const job of jobs.filter(({ key }) => !running.has(key))) {
      const [durationMs, end] = perform(job);
      running.set(job.key, { at: time + durationMs, end });
    }
    // Whatever ends within a tenth of a second is seen in one plan, as it would be.
    time = Math.max(time + 100, running.values().reduce((first, { at }) => Math.min(first, at), time + TICK_MS));
    for (const [key, { at, end }] of running) if (at <= time && running.delete(key)) end();
  }
}

import assert from "node:assert/strict";
import { A, B, DONE, MINUTE, Run } from "../../../tests/support/fake_run.ts";
import { simulate } from "../../../tests/support/simulation.ts";

const UP = { fault: undefined, silentMs: 0, upMs: 60 * MINUTE, troubledMs: 0 };
const silentFor = (ms) => ({ fault: "it does not answer", silentMs: ms, upMs: 0, troubledMs: ms });

function runOn(tasks, slots, terms = {}, more = {}) {
  const pools = Object.entries(slots).map(([name, slots]) => ({ name, slots }));
  const parallel = pools.reduce((sum, { slots }) => sum + slots, 0);
  const health = Object.fromEntries(pools.map(({ name }) => [name, UP]));
  return new Run(tasks, { pools, parallel, lostAfterMs: 2 * MINUTE, ...terms }, { pools: health, ...more });
}

function setPools(run, pools) {
  Object.assign(run.state.pools, pools);
  run.settle();
}

const places = (run) =>
  run.state.attempts.filter(({ phase }) => phase === "working").map(({ pool }) => pool ?? "local");

Deno.test("each pool fills to its slots, the emptiest first, and --parallel holds for all together", () => {
  assert.deepEqual(places(runOn(9, { local: 1, x: 3 })), ["local", "x", "x", "x"]);
  assert.deepEqual(places(runOn(9, { x: 5, y: 5 }, { parallel: 3 })), ["x", "y", "x"]);
});

Deno.test("a lack of memory here holds back no pool", () => {
  assert.deepEqual(places(runOn(9, { x: 2, local: 2 }, {}, { room: 0 })), ["x", "x"]);
});

Deno.test("a pool that is down gets no work until it is up", () => {
  const run = runOn(4, { x: 2, y: 2 }, {}, { pools: { x: silentFor(1), y: UP } });
  assert.deepEqual(places(run), ["y", "y"]);
  setPools(run, { x: UP });
  assert.deepEqual(places(run), ["y", "y", "x", "x"]);
});

Deno.test("work on a silent pool is given up after lost_after, if another pool has been up all the while", () => {
  const run = runOn(1, { x: 1, y: 1 });
  setPools(run, { x: silentFor(MINUTE) });
  assert.equal(run.of("T1").phase, "working");
  setPools(run, { x: silentFor(30 * MINUTE), y: { ...UP, upMs: 1000 } });
  assert.equal(run.of("T1").phase, "working");
  setPools(run, { y: UP });
  assert.equal(run.of("T1").phase, "stopping");
  run.set("T1", { phase: "ended" });
  assert.deepEqual(places(run), ["y"]);
  assert.equal(run.of("T1").failures, 0);
});

Deno.test("with nowhere else to go, a silent pool is waited for past the turn limit, and for an hour at most", () => {
  const run = runOn(2, { x: 1 }, { turnLimitMs: MINUTE });
  setPools(run, { x: silentFor(59 * MINUTE) });
  run.pass(59 * MINUTE);
  assert.equal(run.of("T1").phase, "working");
  assert.equal(run.plan.isOver, false);
  setPools(run, { x: silentFor(60 * MINUTE) });
  assert.equal(run.state.stopped, "no_agents");
  assert.equal(run.plan.isOver, true);
  assert.equal(run.of("T1").phase, "working");
});

Deno.test("a lost worker uses no retry and moves its task, which is blocked only if it alone keeps being lost", () => {
  const run = runOn(1, { x: 1, y: 1 }, { retries: 0 });
  for (let count = 0; count < 20; count++) run.end("T1", { kind: "vanished", reason: "no image", isPoolAtFault: true });
  const seen = [];
  for (let count = 0; count < 6; count++) {
    seen.push(...places(run));
    run.end("T1", { kind: "vanished", reason: "it ran out of memory" });
  }
  assert.deepEqual(seen, ["x", "y", "x", "y", "x", "y"]);
  assert.equal(run.concluded.T1.reason, "its worker keeps being lost, the last time on y: it ran out of memory");
});

Deno.test("an agent that is missing or logged out on one pool is taken out there alone", () => {
  for (const cause of ["missing", "login"]) {
    const run = runOn(1, { x: 1, y: 1 }, { agents: [A] });
    run.end("T1", { kind: "failed", error: "no", cause });
    assert.deepEqual(places(run), ["y"]);
    assert.deepEqual(run.events.filter(({ kind }) => kind === "agent_out").map(({ agent }) => agent), ["a on x"]);
  }
});

Deno.test("a usage limit on a pool hands the task to another agent there", () => {
  const run = runOn(1, { x: 1 }, { agents: [A, B] });
  run.end("T1", { kind: "limited", error: "quota", retryAt: null });
  assert.deepEqual(run.working, ["T1 b"]);
  run.end("T1", DONE);
  assert.equal(run.of("T1").phase, "merging");
});

Deno.test("a simulated run keeps every pool within its slots, and merges each task once", () => {
  const { merged, mostOn } = simulate({ tasks: 300, pools: 4, slots: 10, turnMs: 10 * MINUTE, checkMs: MINUTE });
  assert.equal(merged, 300);
  assert.deepEqual(mostOn, [10, 10, 10, 10]);
});

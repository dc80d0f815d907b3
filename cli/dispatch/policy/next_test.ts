import assert from "node:assert/strict";
import { A, B, DONE, MINUTE, Run } from "../../../tests/support/fake_run.ts";

const LIMITED = { kind: "limited", error: "quota", retryAt: null };
const API_ERROR = { kind: "failed", cause: "api", error: "no such model" };

Deno.test("agents take tasks in turn, up to --parallel, and an assigned task goes to its own", () => {
  assert.deepEqual(new Run(5, { agents: [A, B], parallel: 3 }).working, ["T1 a", "T2 b", "T3 a"]);
  const ready = [{ id: "T1", assignee: "B" }, { id: "T2", assignee: null }];
  assert.deepEqual(new Run(0, { agents: [A, B], parallel: 2 }, { ready }).working, ["T1 b", "T2 a"]);
});

Deno.test("finished work frees its slot, but with --parallel 1 the next task waits for it to land", () => {
  const [two, one] = [new Run(3, { parallel: 2 }), new Run(2)];
  for (const run of [two, one]) run.end("T1", DONE);
  assert.deepEqual(two.working, ["T2 a", "T3 a"]);
  assert.deepEqual(one.working, []);
  one.set("T1", { result: { kind: "landed", commit: "c", files: [] } });
  assert.deepEqual(one.working, ["T2 a"]);
});

Deno.test("a turn past its limit is stopped and goes back saying so, and sleep does not count", () => {
  const run = new Run(1);
  run.pass(600 * MINUTE, { isAsleep: true });
  run.pass(119 * MINUTE);
  assert.equal(run.of("T1").phase, "working");
  run.pass(MINUTE);
  assert.deepEqual(run.plan.jobs.map(({ kind }) => kind), ["halt"]);
  run.set("T1", { phase: "ended" });
  assert.match(run.feedback.T1, /turn limit of 2h/);
  assert.equal(run.of("T1").failures, 1);
});

Deno.test("a limit with no reset time backs off by doubling up to half an hour, and never uses a retry", () => {
  const run = new Run(1, { retries: 0 });
  const pauses = [];
  for (let count = 0; count < 8; count++) {
    run.end("T1", LIMITED);
    pauses.push((run.state.health["a:1"].pausedUntil - run.now.wall) / MINUTE);
    run.pass(pauses.at(-1) * MINUTE - 1);
    assert.deepEqual(run.working, []);
    assert.equal(run.plan.isOver, false);
    run.pass(1);
  }
  assert.deepEqual(pauses, [0.5, 1, 2, 4, 8, 16, 30, 30]);
  assert.deepEqual(run.concluded, {});
});

Deno.test("a limit pauses every agent of its login, once for turns that meet it together, and one task tries it first", () => {
  const run = new Run(4, { agents: [A, { label: "a-2", login: A.login }], parallel: 2 });
  for (const task of ["T1", "T2"]) run.end(task, LIMITED);
  assert.deepEqual(run.working, []);
  run.pass(MINUTE / 2, { isAsleep: true });
  assert.deepEqual(run.working, ["T1 a"]);
  run.end("T1", DONE);
  assert.equal(run.working.length, 2);
});

Deno.test("a limited task moves to another login ahead of new tasks, and its own comes back at the reset", () => {
  const run = new Run(3, { agents: [A, B] });
  run.end("T1", { ...LIMITED, retryAt: run.now.wall + 300 * MINUTE });
  assert.deepEqual(run.working, ["T1 b"]);
  run.end("T1", { ...LIMITED, retryAt: run.now.wall + 400 * MINUTE });
  run.pass(300 * MINUTE);
  assert.deepEqual(run.working, ["T1 a"]);
});

Deno.test("a failed login takes its agent out, and with none left the run stops and blocks nothing", () => {
  const run = new Run(2, { agents: [A, B] });
  const failure = { kind: "failed", cause: "login", error: "401" };
  run.end("T1", failure);
  assert.deepEqual(run.working, ["T1 b"]);
  run.end("T1", failure);
  assert.deepEqual(run.events.filter(({ kind }) => kind === "agent_out").map(({ agent }) => agent), ["a", "b"]);
  assert.equal(run.state.stopped, "no_agents");
  assert.equal(run.plan.isOver, true);
  assert.deepEqual(run.concluded, {});
});

Deno.test("one API error on three tasks running takes the agent out, and costs them no retry", () => {
  const run = new Run(5, { retries: 0 });
  for (const task of ["T1", "T2", "T3"]) run.end(task, API_ERROR);
  assert.match(run.state.health.a.out, /T1, T2, T3 all failed with: no such model/);
  assert.deepEqual(run.concluded, {});
  assert.equal(run.state.ready.length, 2);
});

Deno.test("a good turn, or another error, breaks the row; and one task's own API error blocks it in the end", () => {
  const run = new Run(5, { parallel: 5 });
  [API_ERROR, API_ERROR, DONE, API_ERROR, { ...API_ERROR, error: "other" }].forEach((ending, at) =>
    run.end(`T${at + 1}`, ending)
  );
  assert.equal(run.state.health.a.out, undefined);
  const alone = new Run(1);
  while (alone.of("T1")) {
    alone.end("T1", API_ERROR);
    alone.pass(MINUTE);
  }
  assert.equal(alone.concluded.T1.reason, "its turn failed: no such model");
});

Deno.test("a dialog frees its slot and counts against no limit, and an agent with many open gets no more tasks", () => {
  const run = new Run(9);
  for (let task = 1; run.of(`T${task}`); task++) run.set(`T${task}`, { asks: { reason: "permission", since: 0 } });
  assert.equal(run.working.length, 5);
  assert.equal(run.plan.isOver, false);
  run.pass(600 * MINUTE);
  assert.equal(run.working.length, 5);
  assert.equal(run.state.stopped, "needs_input");
});

Deno.test("starts are held back while memory is short, but one task always runs", () => {
  const run = new Run(3, { parallel: 3 }, { room: -2 });
  assert.deepEqual(run.working, ["T1 a"]);
  assert.equal(run.plan.isShortOfMemory, true);
  run.state.room = 5;
  run.settle();
  assert.equal(run.working.length, 3);
});

Deno.test("a budget stops the turns under way, lets finished work land, and starts nothing", () => {
  const run = new Run(4, { parallel: 2, maxCost: 5 });
  run.end("T1", DONE);
  run.state.spent.cost = 5;
  run.settle();
  assert.deepEqual(run.state.attempts.map(({ phase }) => phase), ["merging", "stopping", "stopping"]);
  for (const task of ["T2", "T3"]) run.set(task, { phase: "ended" });
  assert.equal(run.plan.isOver, false);
  run.set("T1", { result: { kind: "landed", commit: "c", files: [] } });
  assert.equal(run.plan.isOver, true);
  assert.equal(run.state.stopped, "max_cost");
  assert.deepEqual(Object.keys(run.concluded), ["T1"]);
});

function reviewed(...verdicts) {
  const run = new Run(1, { reviewer: B, retries: 0 });
  for (const verdict of verdicts) {
    if (run.working.length > 0) run.end("T1", DONE);
    if (run.of("T1").phase === "checking") run.set("T1", { result: { kind: "passed", files: [] } });
    run.set("T1", { verdict });
  }
  return run;
}

Deno.test("work is merged only once it is approved, within two rounds", () => {
  const changes = { kind: "changes", text: "Name it well" };
  assert.equal(reviewed(changes, { kind: "approved" }).of("T1").phase, "merging");
  assert.match(reviewed(changes).feedback.T1, /Name it well/);
  assert.equal(reviewed(changes, changes).concluded.T1.reason, "the reviewer asks for changes: Name it well");
  assert.match(reviewed({ kind: "unreadable", text: "LGTM?" }).concluded.T1.reason, /could not be read/);
});

Deno.test("work waits for a reviewer that is limited or out", () => {
  const limited = reviewed(LIMITED);
  assert.deepEqual(limited.plan.jobs, []);
  limited.pass(MINUTE);
  assert.deepEqual(limited.plan.jobs.map(({ kind }) => kind), ["review"]);
  const out = reviewed({ kind: "failed", cause: "login", error: "401" });
  assert.equal(out.of("T1").phase, "reviewing");
  assert.equal(out.state.stopped, "no_agents");
});

Deno.test("a start that fails ends a run that has only begun, and is tried again later in the night", () => {
  const fault = { error: { code: "setup_failed", message: "no network" }, count: 1, isPassing: false, hasAgent: false };
  const [early, late] = [new Run(2, {}, { hasStarted: false }), new Run(2)];
  for (const run of [early, late]) run.set("T1", { fault });
  assert.equal(early.state.stopped, "error");
  assert.equal(early.concluded.T1.state, "todo");
  assert.deepEqual(late.working, ["T1 a"]);
});

Deno.test("ten conflicts use no retry, but with --retries 0 nothing goes back", () => {
  function roundsWith(retries) {
    const run = new Run(1, { retries });
    let rounds = 0;
    for (; run.of("T1"); rounds++) {
      run.end("T1", DONE);
      run.set("T1", { result: { kind: "rejected", code: "conflict", reason: "it conflicts", prompt: "Resolve it" } });
    }
    return rounds;
  }
  assert.equal(roundsWith(2), 13);
  assert.equal(roundsWith(0), 1);
});

Deno.test("work that waits for a reviewer that is out holds up no other task, and the run ends", () => {
  const run = new Run(2, { reviewer: B });
  run.end("T1", DONE);
  run.set("T1", { result: { kind: "passed", files: [] } });
  run.set("T1", { verdict: { kind: "failed", cause: "login", error: "401" } });
  assert.deepEqual(run.working, ["T2 a"]);
  run.end("T2", DONE);
  run.set("T2", { result: { kind: "passed", files: [] } });
  assert.equal(run.state.stopped, "no_agents");
  assert(run.plan.isOver);
});

Deno.test("work that the queue holds lets other tasks start, and is not given up while they work", () => {
  const run = new Run(2);
  run.end("T1", DONE);
  assert.deepEqual(run.working, []);
  const since = run.now.wall;
  run.state.queue.entries = [{ id: 1, task: "T1", state: "held", lands: 1, is_screened: 1, since, tried_at: since }];
  run.pass(MINUTE);
  assert.deepEqual(run.working, ["T2 a"]);
  assert.equal(run.plan.jobs.find(({ kind }) => kind === "queue").isLastTry, false);
});

import assert from "node:assert/strict";
import { A, B, DONE, MINUTE, Run } from "../../../tests/support/fake_run.ts";
import { afterOutage, gapAfter } from "./pace.ts";

const remoteOf = (mode) => ({ mode, name: "origin", base: "main", ciLimitMs: 60 * MINUTE });
const PASSED = { kind: "passed", files: [] };
const failure = (key) => ({ key, kind: "ci", source: "test", text: `log of ${key}` });
const comment = (key) => ({ key, kind: "comment", source: "ann", text: `words of ${key}` });
const OPEN = { number: 1, state: "open", head: "h", ci: "pending", mergedAs: null, conflictsWith: null, feedback: [] };

class Pulls extends Run {
  constructor(tasks, terms = {}, mode = "each") {
    const base = { merges: mode !== "each", remote: remoteOf(mode), parallel: 3 };
    super(tasks, { ...base, ...terms }, { remote: { gathered: {} } });
  }

  /** Takes a task from wherever it is to an open request. */
  publish(task, { head = "h", stack = {}, isChanged = true } = {}) {
    const onto = { base: "main", commit: "c", stack };
    const sync = () => this.set(task, { onto, outcome: { kind: "synced" } });
    if (this.of(task).worktree === null) sync();
    this.of(task).worktree = "w";
    if (this.of(task).phase === "working") this.end(task, DONE);
    sync();
    this.set(task, { result: PASSED });
    if (this.of(task).phase === "reviewing") this.set(task, { verdict: { kind: "approved" } });
    assert.equal(this.of(task).phase, "publishing");
    const pushed = { branch: task, head, onto: "c", round: this.of(task).round };
    this.set(task, { pushed, outcome: { kind: "published", isChanged, files: [] } });
  }

  see(task, seen = {}) {
    this.set(task, { polledAt: this.now.wall, seen: { ...OPEN, since: this.now.awake, ...seen } });
  }

  seeGathered(seen) {
    Object.assign(this.state.remote.gathered, {
      isCurrent: true,
      polledAt: this.now.wall,
      seen: { ...OPEN, since: this.now.awake, ...seen },
    });
    this.settle();
  }

  fail(fault, retryAt = null) {
    this.state.remote.outage = afterOutage(
      this.state.remote.outage,
      { fault, error: fault, hint: "", retryAt },
      this.now,
    );
    this.settle();
  }

  get jobs() {
    return this.plan.jobs.map(({ kind, attempt, action }) => `${kind} ${attempt?.task ?? action}`);
  }
}

/** T2 is stacked on T1, and both are open. */
function stacked(terms) {
  const run = new Pulls(2, terms);
  run.publish("T1");
  run.publish("T2", { stack: { T1: "h" } });
  for (const task of ["T1", "T2"]) run.see(task, { ci: "passed" });
  return run;
}

Deno.test("an open request holds no slot, and its task is in review until it merges", () => {
  const run = new Pulls(2, { parallel: 1 });
  assert.deepEqual(run.jobs, ["sync T1"]);
  run.publish("T1");
  assert.equal(run.concluded.T1.state, "review");
  assert.deepEqual(run.jobs, ["sync T2", "poll T1"]);
  run.see("T1", { state: "merged", mergedAs: "m" });
  assert.deepEqual(run.concluded.T1, { state: "done", keepsResult: true, commit: "m" });
});

Deno.test("a run waits for CI up to its limit, a minute for CI to begin, and never for a person", () => {
  for (const [ci, minutes] of [["pending", 60], ["none", 1]]) {
    const run = new Pulls(1);
    run.publish("T1");
    run.see("T1", { ci });
    run.pass(minutes * MINUTE - 1);
    assert.equal(run.plan.isOver, false, ci);
    run.pass(1);
    assert.equal(run.plan.isOver, true, ci);
    assert.equal(run.state.stopped, null, ci);
  }
  assert.equal(stacked().plan.isOver, true);
});

Deno.test("a run that watches ends only when it is stopped", () => {
  const run = stacked({ watches: true });
  run.fail("logged_out");
  run.pass(10_000 * MINUTE);
  assert.equal(run.plan.isOver, false);
  run.state.stopped = "user";
  run.settle();
  assert.equal(run.plan.isOver, true);
});

Deno.test("a failure and a comment go back together, and each only once", () => {
  const run = new Pulls(1);
  run.publish("T1");
  const seen = { ci: "failed", feedback: [failure("a"), comment("b")] };
  run.see("T1", seen);
  assert.match(run.feedback.T1, /log of a\n\nwords of b/);
  run.publish("T1", { head: "h2" });
  run.see("T1", seen);
  assert.equal(run.of("T1").phase, "following");
});

Deno.test("what was seen before a push is not acted on", () => {
  const run = new Pulls(1);
  run.publish("T1");
  run.see("T1", { conflictsWith: "b", feedback: [comment("a")] });
  run.publish("T1", { head: "h2" });
  assert.deepEqual(run.jobs, ["poll T1"]);
});

Deno.test("what was seen before a look that failed is not acted on", () => {
  const run = new Pulls(1);
  run.publish("T1");
  run.see("T1", { ci: "failed", feedback: [failure("a")] });
  run.publish("T1", { head: "h2" });
  run.set("T1", { polledAt: run.now.wall, lookError: "Not found" });
  assert.equal(run.concluded.T1.state, "review");
});

Deno.test("CI that keeps failing blocks the task after --retries, until CI passes", () => {
  const run = new Pulls(1, { retries: 1 });
  run.publish("T1");
  run.see("T1", { ci: "failed", feedback: [failure("a")] });
  run.publish("T1", { head: "h2" });
  run.see("T1", { ci: "failed", feedback: [failure("b")] });
  assert.equal(run.concluded.T1.reason, "CI fails on its pull request #1 (test)");
  assert.equal(run.plan.isOver, true);
  run.see("T1", { ci: "passed" });
  assert.equal(run.concluded.T1.state, "review");
});

Deno.test("a fix that changes nothing blocks the task for CI, and not for a comment", () => {
  for (const [feedback, state] of [[failure("a"), "blocked"], [comment("a"), "review"]]) {
    const run = new Pulls(1);
    run.publish("T1");
    run.see("T1", { feedback: [feedback] });
    run.publish("T1", { isChanged: false });
    assert.equal(run.concluded.T1.state, state);
  }
});

Deno.test("a comment has the agent go on with a task that is blocked for its CI", () => {
  const run = new Pulls(1, { retries: 0 });
  run.publish("T1");
  run.see("T1", { ci: "failed", feedback: [failure("a")] });
  assert.equal(run.concluded.T1.state, "blocked");
  run.see("T1", { ci: "failed", feedback: [comment("b")] });
  assert.deepEqual(run.working, ["T1 a"]);
  run.of("T1").isBlocked = false;
  run.publish("T1", { isChanged: false });
  run.see("T1", { ci: "failed" });
  assert.equal(run.concluded.T1.reason, "CI still fails on its pull request #1");
});

Deno.test("comments use no retry, but do not go back for ever", () => {
  const run = new Pulls(1, { retries: 0 });
  for (let round = 0; round <= 20; round++) {
    run.publish("T1");
    assert.equal(run.concluded.T1.state, "review");
    run.see("T1", { feedback: [comment(String(round))] });
  }
  assert.match(run.concluded.T1.reason, /after 20 rounds/);
});

Deno.test("a conflict is taken up once for each head", () => {
  const run = new Pulls(1);
  run.publish("T1");
  run.see("T1", { conflictsWith: "b" });
  assert.deepEqual(run.jobs, ["sync T1"]);
  run.publish("T1");
  run.see("T1", { conflictsWith: "b" });
  assert.equal(run.of("T1").phase, "following");
});

Deno.test("a child moves when its parent merges or gets a fix, and is not reviewed again for that", () => {
  const merged = stacked({ reviewer: B, agents: [A] });
  merged.see("T1", { state: "merged" });
  assert.deepEqual(merged.jobs, ["sync T2"]);
  merged.set("T2", { outcome: { kind: "synced" } });
  merged.set("T2", { result: PASSED });
  assert.deepEqual(merged.jobs, ["publish T2"]);

  const fixed = stacked();
  fixed.see("T1", { feedback: [comment("a")] });
  assert.equal(fixed.of("T2").phase, "following");
  fixed.publish("T1", { head: "h2" });
  assert.equal(fixed.of("T2").phase, "syncing");
});

Deno.test("a child's failing CI waits for its parent's", () => {
  const run = stacked();
  run.see("T1", { ci: "pending" });
  run.see("T2", { ci: "failed", feedback: [failure("a")] });
  assert.equal(run.of("T2").phase, "following");
  run.see("T1", { ci: "passed" });
  assert.deepEqual(run.working, ["T2 a"]);
});

Deno.test("a closed request blocks its task and its child, and reopening it unblocks both", () => {
  const run = stacked();
  run.see("T1", { state: "closed" });
  assert.equal(run.concluded.T1.reason, "its pull request #1 was closed without being merged");
  assert.equal(run.concluded.T2.reason, "it builds on T1, whose pull request #1 was closed");
  run.see("T1");
  assert.deepEqual([run.concluded.T1.state, run.concluded.T2.state], ["review", "review"]);
});

Deno.test("a rate limit is waited out with no call and no retry used, while new tasks start", () => {
  const run = new Pulls(1);
  run.publish("T1");
  run.fail("rate_limited", run.now.wall + 90 * MINUTE);
  run.state.ready = [{ id: "T2", assignee: null }];
  run.pass(89 * MINUTE);
  assert.deepEqual(run.jobs, ["sync T2"]);
  run.pass(MINUTE);
  assert.deepEqual(run.jobs, ["sync T2", "poll T1"]);
  assert.equal(run.of("T1").failures, 0);
});

Deno.test("a lapsed login ends the run at once, and a lost connection at the limit", () => {
  for (const [fault, minutes] of [["logged_out", 0], ["unreachable", 60]]) {
    const run = new Pulls(1);
    run.publish("T1");
    run.fail(fault);
    assert.equal(run.plan.isOver, minutes === 0, fault);
    run.pass(minutes * MINUTE);
    assert.equal(run.state.stopped, "remote", fault);
    assert.equal(run.plan.isOver, true, fault);
  }
});

Deno.test("no batch lands while the remote that it is pushed to is away", () => {
  const run = new Pulls(1, {}, "push");
  run.state.queue.entries = [{ id: 1, task: "T1", state: "ready", lands: 1, is_screened: 1, since: 0 }];
  run.end("T1", DONE);
  assert.deepEqual(run.jobs, ["queue check"]);
  run.fail("unreachable");
  assert.deepEqual(run.jobs, []);
  assert.equal(run.plan.isOver, false);
});

Deno.test("a gathered request is opened after the last task, and its feedback becomes a task once", () => {
  const run = new Pulls(1, {}, "gather");
  assert.deepEqual(run.jobs, ["turn T1"]);
  run.end("T1", DONE);
  run.set("T1", { result: { kind: "landed", commit: "c", files: [] } });
  assert.deepEqual(run.jobs, ["run publish"]);
  for (let look = 0; look < 2; look++) run.seeGathered({ ci: "failed", conflictsWith: "b", feedback: [failure("a")] });
  assert.deepEqual(run.added.map(({ title }) => title), [
    "Merge main, and resolve the conflicts",
    "Fix the failing check test",
  ]);
});

Deno.test("a reply settles the task for a comment on a gathered request, and no other task", () => {
  const run = new Pulls(2, {}, "gather");
  run.state.remote.gathered.forComments = ["T1"];
  for (const task of ["T1", "T2"]) {
    run.end(task, DONE);
    run.set(task, { result: { kind: "unchanged", isInBase: false } });
  }
  assert.deepEqual(run.concluded, { T1: { state: "done", declines: true } });
});

Deno.test("any number of quiet requests are looked at no more than 240 times an hour", () => {
  for (const count of [1, 3, 10, 50, 500]) {
    assert(count * 60 * MINUTE / gapAfter(Infinity, count) <= 240, String(count));
  }
});

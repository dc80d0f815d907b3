import assert from "node:assert/strict";
import { deriveStatus } from "./derive.ts";

const NOW = 1_000_000;
const box = { text: "", isShellMode: false, line: 0 };
const signal = (activity, reason) => ({ activity, reason, source: "a signal" });
const turn = (outcome, ageMs) => ({ prompt: "p", outcome, startedAt: NOW - ageMs, updatedAt: NOW - ageMs });
const ready = { signal: signal("ready"), box };
const doubtful = { signal: { ...signal("working"), isDoubtful: true }, box };
const unseen = { signal: { ...signal("blocked"), isDoubtful: true }, box };
const dialog = { id: "d", activity: "blocked", reason: "menu" };
const spinner = { id: "s", activity: "working" };

const CASES = [
  ["nothing matches", "unknown", {}],
  ["nothing matches, but it has only just been started", "starting", { startedAt: NOW - 1000 }],
  ["the box is drawn before the first signal", "starting", { startedAt: NOW - 1000, box }],
  ["signals have stopped coming, and the box is on screen", "done", { box, lastTurn: turn("completed", 10) }],
  ["signals have stopped coming, and the screen shows work", "running", { box, rule: spinner }],
  ["it is ready and has had no turn", "idle", ready],
  ["its last turn was before it was started", "idle", { ...ready, startedAt: NOW - 5, lastTurn: turn("failed", 10) }],
  ["its turn completed", "done", { ...ready, lastTurn: turn("completed", 10) }],
  ["its turn failed", "failed", { ...ready, lastTurn: turn("failed", 10) }],
  ["its turn was interrupted", "idle", { ...ready, lastTurn: turn("interrupted", 10) }],
  ["its signal lags a turn that has just begun", "running", { ...ready, lastTurn: turn("open", 100) }],
  ["an open turn has gone stale", "idle", { ...ready, lastTurn: turn("open", 60_000) }],
  ["an open turn is old, but the screen shows work", "running", {
    ...ready,
    rule: spinner,
    lastTurn: turn("open", 60_000),
  }],
  ["its prompt is back in the box", "idle", { ...ready, lastTurn: turn("open", 100), isPromptPutBack: true }],
  ["it has spoken between tools", "running", { signal: signal("working"), box, lastTurn: turn("completed", 10) }],
  ["its signal has outlasted its turn and its spinner", "done", { ...doubtful, lastTurn: turn("completed", 3000) }],
  ["its spinner has only just gone", "running", { ...doubtful, lastTurn: turn("completed", 100) }],
  ["its spinner is gone, but its turn is open", "running", { ...doubtful, lastTurn: turn("open", 60_000) }],
  ["its signal has outlasted its turn and its dialog", "idle", { ...unseen, lastTurn: turn("interrupted", 3000) }],
  ["no dialog shows, but its turn is open", "needs-input", { ...unseen, lastTurn: turn("open", 60_000) }],
  ["a dialog shows beside its box", "needs-input", { ...unseen, rule: dialog, lastTurn: turn("completed", 3000) }],
  ["its signal says ready behind a dialog", "needs-input", { signal: signal("ready"), rule: dialog }],
  ["its signal says blocked, off screen", "needs-input", { signal: signal("blocked", "question") }],
];

for (const [when, status, evidence] of CASES) {
  Deno.test(`an agent is ${status} when ${when}`, () => {
    const derived = deriveStatus({ kind: "agent", now: NOW, startedAt: 0, expectsSignal: true, ...evidence });
    assert.equal(derived.status, status);
    assert.equal(derived.exitCode, null);
    assert.notEqual(derived.because, "");
  });
}

Deno.test("an exit is done, failed or killed by its code", () => {
  const results = [0, 3, 137, 255].map((code) => deriveStatus({ kind: "exit", code }));
  assert.deepEqual(results.map(({ status, exitCode }) => [status, exitCode]), [["done", 0], ["failed", 3], [
    "killed",
    130,
  ], ["failed", 255]]);
});

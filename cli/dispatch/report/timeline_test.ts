import assert from "node:assert/strict";
import { lanesOf } from "./timeline.ts";

Deno.test("a timeline has a lane for each worker, with its dialogs and limits where they were", () => {
  const events = [
    { at: 0, kind: "claimed", task: "T1", agent: "a" },
    { at: 0, kind: "claimed", task: "T2", agent: "a" },
    { at: 2000, kind: "spent", task: "T2", phase: "working", durationMs: 2000 },
    { at: 2000, kind: "agent_paused", agent: "a", until: 99_000 },
    { at: 3000, kind: "moved", task: "T2", agent: "b" },
    { at: 3000, kind: "spent", task: "T2", phase: "ready", durationMs: 1000 },
    { at: 5000, kind: "spent", task: "T1", phase: "working", durationMs: 1000 },
    { at: 5000, kind: "spent", task: "T1", phase: "asking", durationMs: 4000 },
  ];
  const lanes = lanesOf(events, [{ task: "T2", phase: "working" }], 6000);
  assert.deepEqual(
    lanes.map((
      { agent, spans },
    ) => [agent, ...spans.map(({ kind, task, from, to }) => `${kind} ${task} ${from}-${to}`)]),
    [
      ["a", "working T2 0-2000", "paused null 2000-6000"],
      ["a", "working T1 0-1000", "asking T1 1000-5000"],
      ["b", "working T2 3000-6000"],
    ],
  );
});

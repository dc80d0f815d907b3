import fc from "fast-check";
import assert from "node:assert/strict";
import { awkwardText, holds, scratchFolder } from "../../tests/support/properties.ts";
import { namesIn, statOf } from "./files.ts";
import { appendRun, readRuns } from "./run_log.ts";

const runOf = (...args) => ({ ts: "2026-01-02T03:04:05.000Z", command: "send", args, duration_ms: 1, outcome: "ok" });

Deno.test("every run that was appended is read back, whatever was torn between them", () => {
  holds(
    fc.property(
      fc.array(fc.tuple(awkwardText, awkwardText), { minLength: 1 }),
      fc.integer({ min: 1, max: 12 }),
      (steps, limit) => {
        using folder = scratchFolder();
        const path = `${folder.path}/logs/runs.jsonl`;
        for (const [text, debris] of steps) {
          appendRun(path, runOf(text));
          Deno.writeTextFileSync(path, debris, { append: true });
        }
        assert.deepEqual(readRuns(path, limit), steps.map(([text]) => runOf(text)).slice(-limit));
      },
    ),
    50,
  );
});

Deno.test("the log is capped, and reading goes on into the one before", () => {
  using folder = scratchFolder();
  const path = `${folder.path}/runs.jsonl`;
  for (let count = 1; count <= 70; count++) appendRun(path, runOf(`${count}`, "x".repeat(100_000)));
  assert.deepEqual(namesIn(folder.path).sort(), ["runs.jsonl", "runs.jsonl.1"]);
  assert(statOf(path).size + statOf(`${path}.1`).size < 4_500_000);
  assert.deepEqual(
    readRuns(path, 20).map(({ args }) => Number(args[0])),
    Array.from({ length: 20 }, (_, at) => 51 + at),
  );
});

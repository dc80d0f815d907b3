// States that the stand-in for a node does not produce.
import assert from "node:assert/strict";
import fc from "fast-check";
import { labelValue } from "./manifest.ts";
import { statusOf } from "./status.ts";

const NOW = Date.parse("2026-01-01T12:00:00Z");
const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString();
const job = { metadata: {}, status: { active: 1 } };
const podIn = (phase, state, { metadata = {}, ...status } = {}) => (
  { metadata, status: { phase, containerStatuses: [{ state }], ...status } }
);
const statusWith = (pod, hasReported = false) => statusOf({ job, pod, hasReported }, NOW);

Deno.test("a pull that fails is given a minute", () => {
  const waiting = { reason: "ErrImagePull", message: "pull QPS exceeded" };
  assert.equal(statusWith(podIn("Pending", { waiting }, { startTime: ago(5) })).kind, "waiting");
  assert.equal(statusWith(podIn("Pending", { waiting }, { startTime: ago(61) })).isPoolAtFault, true);
});

Deno.test("a pod that is being deleted runs through its grace period, but not for ever on a node that is silent", () => {
  const conditions = [{ type: "DisruptionTarget", status: "True", message: "Taint manager" }];
  const due = (seconds) => podIn("Running", {}, { conditions, metadata: { deletionTimestamp: ago(seconds) } });
  assert.deepEqual(statusWith(due(-10)), { kind: "running" });
  assert.deepEqual(statusWith(due(60)), { kind: "ended", reason: "its pod was evicted: Taint manager" });
});

Deno.test("a Job whose pod has just gone is not taken for one that has yet to begin", () => {
  assert.deepEqual(statusWith(undefined), { kind: "running" });
});

Deno.test("a worker that fails before any report is the pool's fault, and its last words are one line", () => {
  const pod = podIn("Failed", { terminated: { exitCode: 1, message: "git failed:\nhttps://me:hunter2@host\x1b" } });
  assert.deepEqual(statusWith(pod), {
    kind: "ended",
    reason: "its worker ended with code 1: git failed: https://me:***@host",
    isPoolAtFault: true,
  });
  assert.equal(statusWith(pod, true).isPoolAtFault, undefined);
});

Deno.test("any text makes a value that a label may have", () => {
  fc.assert(
    fc.property(fc.string({ unit: "grapheme", maxLength: 100, size: "max" }), fc.string(), (wide, narrow) => {
      assert.match(labelValue(narrow + wide + narrow), /^([a-z\d]([\w.-]{0,61}[a-z\d])?)?$/i);
    }),
    { seed: 21 },
  );
});

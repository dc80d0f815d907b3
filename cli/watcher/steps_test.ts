import fc from "fast-check";
import assert from "node:assert/strict";
import { nextStep } from "./steps.ts";

const busy = { hold: "busy", reason: "busy" };

function step(state, more = {}, waitedMs = 0) {
  const prompt = { state, step_at: 0, enters: Number(state === "entered"), hold: null };
  const calm = { keyboard: { pasteSettleMs: 150 }, box: "empty", steadyMs: 500, isPasted: state !== "queued" };
  const { action, delivery, hold } = nextStep({ prompt, now: waitedMs, ...calm, ...more });
  return delivery ?? hold ?? action;
}

Deno.test("a prompt is pasted, seen, entered and confirmed, in that order", () => {
  assert.equal(step("queued"), "paste");
  assert.equal(step("pasted"), "wait");
  assert.equal(step("pasted", { box: "ours", steadyMs: 20 }), "wait");
  assert.equal(step("pasted", { box: "ours" }), "enter");
  assert.equal(step("entered"), "wait");
  assert.equal(step("entered", { hasReceipt: true }), "confirm");
});

Deno.test("with no confirmation, Enter is pressed again only on our own text with no dialog", () => {
  assert.equal(step("entered", { box: "ours" }, 2000), "enter");
  assert.equal(step("entered", { box: "other" }, 2000), "wait");
  assert.equal(step("entered", { box: "ours", obstacle: { hold: "dialog" } }, 2000), "wait");
  assert.equal(step("entered", {}, 60_000), "unconfirmed");
  assert.equal(step("pasted", { box: "other" }, 60_000), "unconfirmed");
});

Deno.test("a paste that a killed watcher stored but never made is made", () => {
  assert.equal(step("pasted", { isPasted: false }), "paste");
  assert.equal(step("pasted", { isPasted: false, obstacle: busy }), "busy");
});

Deno.test("in no situation is a body pasted twice, or a key pressed on anything but our own text at rest", () => {
  const situation = fc.record({
    obstacle: fc.constantFrom(undefined, busy),
    box: fc.constantFrom("empty", "ours", "other"),
    isPasted: fc.boolean(),
    hasReceipt: fc.boolean(),
    isCommand: fc.boolean(),
    isCommandRejected: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.constantFrom("queued", "pasted", "entered"), situation, fc.nat(30_000), (state, given, waitedMs) => {
      const action = step(state, given, waitedMs);
      if (action === "paste") {
        assert(!given.obstacle && given.box === "empty" && (state === "queued" || !given.isPasted));
      }
      if (action === "enter" || action === "withdraw") {
        assert(!given.obstacle && given.box === "ours" && state !== "queued");
      }
    }),
    { seed: 2, numRuns: 3000 },
  );
});

Deno.test("a command that leaves the box late still gets time to be rejected", () => {
  const prompt = { state: "entered", step_at: 0, enters: 1, hold: null };
  const situation = { prompt, now: 2000, box: "empty", isPasted: true, isCommand: true };
  assert.deepEqual([50, 500].map((steadyMs) => nextStep({ ...situation, steadyMs }).action), ["wait", "confirm"]);
});

Deno.test("a command to which the agent has shown nothing is not confirmed before a slow rejection", () => {
  const silent = { isCommand: true, mayYetReject: true };
  assert.equal(step("entered", { ...silent, steadyMs: 2000 }, 2000), "wait");
  assert.equal(step("entered", { isCommand: true, isCommandRejected: true, steadyMs: 2500 }, 2500), "refused");
  assert.equal(step("entered", { ...silent, obstacle: { hold: "dialog" } }, 600), "confirm");
  assert.equal(step("entered", { ...silent, steadyMs: 5000 }, 5000), "confirm");
});

import assert from "node:assert/strict";
import { LAST_WAIT_MS, nextInQueue } from "./policy.ts";

const NOW = 1_000_000;
const entriesOf = (count, more = {}, first = 1) =>
  Array.from({ length: count }, (_, at) => (
    { id: first + at, state: "ready", lands: 1, alone: 0, since: NOW, tried_at: 0, is_screened: 1, ...more }
  ));
const next = (entries, demand = {}, queue = {}) =>
  nextInQueue({ entries, checkMs: 2000, judgedAt: 0, ...queue }, {
    now: NOW,
    working: 0,
    isWaitedFor: false,
    ...demand,
  });
const batchIn = (steps) => steps.find(({ key }) => key === "queue base")?.entries;

/** How long the first step takes to fall due. */
function waitFor(entries, demand) {
  let ms = 0;
  while (ms < 60_000 && next(entries, { ...demand, now: NOW + ms }).length === 0) ms += 10;
  return ms;
}

Deno.test("an empty queue has nothing to do", () => {
  assert.deepEqual(next([], { working: 3 }), []);
});

Deno.test("work waits for more only while more is coming than is there, and not for long", () => {
  assert.deepEqual(batchIn(next(entriesOf(1))), [1]);
  assert.deepEqual(batchIn(next(entriesOf(2), { working: 2 })), [1, 2]);
  assert.equal(waitFor(entriesOf(2), { working: 3 }), 6000);
  assert.deepEqual(batchIn(next(entriesOf(2), { working: 3, now: NOW + 6000 })), [1, 2]);
  assert.equal(waitFor(entriesOf(2), { working: 200 }), 30_000);
});

Deno.test("work that others wait for waits no longer than one check takes", () => {
  assert.equal(waitFor(entriesOf(1), { working: 20, isWaitedFor: true }), 2000);
});

Deno.test("with no check there is nothing to save by waiting", () => {
  assert.deepEqual(batchIn(next(entriesOf(1), { working: 20 }, { checkMs: undefined })), [1]);
});

Deno.test("a move that was cut short comes first, and then the first half of the suspects", () => {
  const waiting = [...entriesOf(2), ...entriesOf(5, { state: "suspect" }, 3)];
  assert.deepEqual(batchIn(next(waiting, { working: 50 })), [3, 4, 5]);
  assert.deepEqual(batchIn(next([...waiting, ...entriesOf(1, { state: "moving" }, 9)], { working: 50 })), [9]);
});

Deno.test("work that is checked alone keeps its place in line, and joins no batch", () => {
  assert.deepEqual(batchIn(next([...entriesOf(1, { alone: 1 }), ...entriesOf(2, {}, 2)])), [1]);
  assert.deepEqual(batchIn(next([...entriesOf(1), ...entriesOf(1, { alone: 1 }, 2), ...entriesOf(1, {}, 3)])), [1, 3]);
});

Deno.test("only a few entries are screened, or verified, at once", () => {
  const steps = next([...entriesOf(9, { state: "new", is_screened: 0 }), ...entriesOf(9, { lands: 0 }, 10)]);
  assert.deepEqual(steps.map(({ action, entries }) => `${action} ${entries}`), [
    ...[1, 2, 3, 4].map((id) => `screen ${id}`),
    ...[10, 11, 12].map((id) => `check ${id}`),
  ]);
});

Deno.test("a held entry is tried again less and less often", () => {
  const heldFor = (ms) => entriesOf(1, { state: "held", since: NOW - ms, tried_at: NOW });
  assert.deepEqual([0, 20_000, 900_000].map((ms) => waitFor(heldFor(ms), { working: 1 })), [
    1000,
    5000,
    30_000,
  ]);
});

Deno.test("a held entry gets its last try only when nothing else has gone on for a while", () => {
  const held = entriesOf(1, { state: "held", tried_at: NOW });
  const isLast = (entries, demand, queue) => next(entries, { now: NOW + LAST_WAIT_MS, ...demand }, queue)[0].isLastTry;
  assert.equal(isLast(held), true);
  assert.equal(isLast(held, { now: NOW + LAST_WAIT_MS - 1 }), false);
  assert.equal(isLast(held, { working: 1 }), false);
  assert.equal(isLast(held, { isPaused: true }), false);
  assert.equal(isLast(held, {}, { judgedAt: NOW + 1 }), false);
  assert.equal(isLast([...held, ...entriesOf(1, {}, 2)]), false);
});

/** Forty tasks on twenty slots, one finishing every `gapMs`. Returns how many batches they take. */
function batchesFor(gapMs) {
  let [entries, arrived, batches, busyUntil] = [[], 0, 0, 0];
  for (let now = 0; arrived < 40 || entries.length > 0; now += 50) {
    if (arrived < 40 && now >= arrived * gapMs) entries.push(...entriesOf(1, { since: now }, ++arrived));
    const batch = now >= busyUntil && batchIn(next(entries, { now, working: Math.min(20, 40 - arrived) }));
    if (!batch) continue;
    entries = entries.filter(({ id }) => !batch.includes(id));
    [batches, busyUntil] = [batches + 1, now + 2000];
  }
  return batches;
}

Deno.test("forty tasks take few batches, also on a machine so slow that they trickle in", () => {
  for (const gapMs of [50, 200, 500, 1000, 2000, 4000]) {
    assert(batchesFor(gapMs) <= 9, `${gapMs}: ${batchesFor(gapMs)}`);
  }
});

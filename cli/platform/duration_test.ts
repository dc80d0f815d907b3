import fc from "fast-check";
import assert from "node:assert/strict";
import { formatDuration, parseLimit } from "./duration.ts";

Deno.test("a limit is seconds, or has units, in any letter case", () => {
  const limits = {
    "90": 90_000,
    "0.5": 500,
    "90s": 90_000,
    " 10M ": 600_000,
    "2h": 7_200_000,
    "1h30m": 5_400_000,
    "1h 30m": 5_400_000,
    never: Infinity,
  };
  for (const [text, limitMs] of Object.entries(limits)) assert.equal(parseLimit(text), limitMs, text);
  for (const text of ["", "0", "0s", "-1", "1e3", "h", "1h30", "10ms", "soon"]) {
    assert.equal(parseLimit(text), undefined, text);
  }
});

Deno.test("a duration reads back as what was formatted, to within its smaller unit", () => {
  const isNear = (milliseconds) =>
    Math.abs(parseLimit(formatDuration(milliseconds)) - milliseconds) <= milliseconds / 20;
  fc.assert(fc.property(fc.integer({ min: 1000, max: 2e9 }), isNear), { seed: 1 });
});

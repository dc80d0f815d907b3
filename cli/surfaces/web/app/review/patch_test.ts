import fc from "fast-check";
import assert from "node:assert/strict";
import { holds } from "../../../../../tests/support/properties.ts";
import { pairLines, parsePatch } from "./patch.ts";

Deno.test("each line of a patch has the number that it has in its file, whatever its text looks like", () => {
  const text = fc.oneof(fc.string(), fc.constantFrom("-- a/x", "++ b/x", "diff --git a/x b/x", "@@ -1 +1 @@"));
  const hunk = fc.record({
    old: fc.nat(99),
    fresh: fc.nat(99),
    lines: fc.array(fc.tuple(fc.constantFrom("+", "-", " "), text)),
  });
  holds(
    fc.property(fc.array(hunk), (files) => {
      const patch = files.map(({ old, fresh, lines }, at) =>
        `diff --git a/${at} b/${at}\n--- a/${at}\n+++ b/${at}\n@@ -${old},1 +${fresh} @@\n${
          lines.map((line) => `${line.join("")}\n`).join("")
        }\\ No newline at end of file\n`
      ).join("");
      const expected = files.map(({ old, fresh, lines }) =>
        lines.map(([sign, text], at) => [
          text,
          (sign === "-" ? old : fresh) +
          lines.slice(0, at).filter(([other]) => other !== (sign === "-" ? "+" : "-")).length,
        ])
      );
      assert.deepEqual(
        parsePatch(patch).map(({ lines }) => lines.slice(1).map(({ text, number }) => [text, number])),
        expected,
      );
    }),
  );
});

Deno.test("side by side, the left has each old line and the right each new one, in order", () => {
  holds(
    fc.property(fc.array(fc.constantFrom("added", "removed", "context", "hunk")), (kinds) => {
      const rows = pairLines(kinds.map((kind) => ({ kind })));
      const without = (left) => kinds.flatMap((kind, at) => kind === left ? [] : at);
      assert.deepEqual(rows.flatMap(([left]) => left ?? []), without("added"));
      assert.deepEqual(rows.flatMap(([, right]) => right ?? []), without("removed"));
    }),
  );
});

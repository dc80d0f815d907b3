import fc from "fast-check";
import assert from "node:assert/strict";
import { awkwardText, holds, scratchFolder } from "../../tests/support/properties.ts";
import { parseLines, readLastLines } from "./json_lines.ts";

const entry = fc.record({ text: fc.oneof(awkwardText, fc.string({ unit: "binary" })), count: fc.nat() }, {
  noNullPrototype: true,
});

Deno.test("parseLines gives every whole line, wherever others are torn and however lines end", () => {
  const lines = fc.array(fc.tuple(entry, fc.option(fc.nat())));
  holds(fc.property(lines, fc.constantFrom("\n", "\r\n", "\n\n"), (lines, ending) => {
    const text = lines.map(([value, cut]) => {
      const line = JSON.stringify(value);
      return cut === null ? line : line.slice(0, cut % line.length);
    }).join(ending);
    assert.deepEqual(parseLines(text), lines.filter(([, cut]) => cut === null).map(([value]) => value));
  }));
});

Deno.test("parseLines takes only objects", () => {
  assert.deepEqual(parseLines('null\n7\n"text"\n[{"a":1}]\n{"b":2}'), [{ b: 2 }]);
});

Deno.test("readLastLines gives an unbroken tail that is long enough", () => {
  using folder = scratchFolder();
  const path = `${folder.path}/log`;
  assert.deepEqual(readLastLines(path, () => true), []);
  holds(
    fc.property(fc.array(fc.nat(70_000), { minLength: 1 }), fc.integer({ min: 1, max: 12 }), (lengths, wanted) => {
      const entries = lengths.map((length, at) => ({ at, text: "日".repeat(length) }));
      Deno.writeTextFileSync(path, entries.map((value) => `${JSON.stringify(value)}\n`).join(""));
      const tail = readLastLines(path, (found) => found.length >= wanted);
      assert(tail.length >= Math.min(wanted, entries.length));
      assert.deepEqual(tail, entries.slice(-tail.length));
    }),
    25,
  );
});

Deno.test("readLastLines ignores a BOM", () => {
  using folder = scratchFolder();
  Deno.writeTextFileSync(`${folder.path}/log`, '\ufeff{"a":1}\n');
  assert.deepEqual(readLastLines(`${folder.path}/log`, () => true), [{ a: 1 }]);
});

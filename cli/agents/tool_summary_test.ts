import fc from "fast-check";
import assert from "node:assert/strict";
import { WRITES } from "../../evals/models/writes.ts";
import { holds } from "../../tests/support/properties.ts";
import { editsOf, subjectOf } from "./tool_summary.ts";

Deno.test("the call with which each agent writes a file is an edit of that file", () => {
  for (const [agent, callFor] of Object.entries(WRITES)) {
    const { shell, input = { cmd: shell } } = callFor("a.txt");
    assert.deepEqual(editsOf({ input }), [{ path: "a.txt", lines: [{ kind: "added", text: "made" }] }], agent);
  }
});

Deno.test("an edit's lines give the text before and after it, and no input throws", () => {
  const lines = fc.array(fc.constantFrom("a", "b", "+c", " d"), { minLength: 1 });
  holds(fc.property(lines, lines, (before, after) => {
    const [edit] = editsOf({
      input: { path: "a", edits: [{ oldText: before.join("\n"), newText: after.join("\n") }] },
    });
    const without = (left) => edit.lines.flatMap(({ kind, text }) => kind === left ? [] : text);
    assert.deepEqual(without("added"), before);
    assert.deepEqual(without("removed"), after);
  }));
  holds(fc.property(fc.jsonValue(), (value) => {
    for (const input of [value, { path: "a", edits: value }, { command: value }]) {
      assert(Array.isArray(editsOf({ input })));
      assert.equal(typeof subjectOf({ input }), "string");
    }
  }));
});

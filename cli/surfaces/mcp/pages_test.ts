import fc from "fast-check";
import assert from "node:assert/strict";
import { holds } from "../../../tests/support/properties.ts";
import { Pages } from "./pages.ts";

const long = fc.tuple(fc.string({ unit: "binary", maxLength: 8 }), fc.nat(8000)).map(([text, count]) =>
  text.repeat(count)
);
const many = fc.tuple(fc.jsonValue({ maxDepth: 1 }), fc.nat(3000)).map(([item, count]) => Array(count).fill(item));
const value = fc.oneof(long, many, fc.array(fc.record({ reply: long }), { maxLength: 6 }), fc.integer());

Deno.test("any result fits, and keeps its keys", () => {
  holds(
    fc.property(fc.record({ a: value, b: value, c: value }), (data) => {
      const result = new Pages().fit({
        content: [{ type: "text", text: JSON.stringify(data) }],
        structuredContent: data,
      }, 19_000);
      assert(new TextEncoder().encode(JSON.stringify(result)).length < 40_000);
      assert.deepEqual(Object.keys(result.structuredContent).slice(0, 3), ["a", "b", "c"]);
      assert.equal(result.content[0].text, JSON.stringify(result.structuredContent));
    }),
    40,
  );
});

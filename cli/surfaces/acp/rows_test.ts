import assert from "node:assert/strict";
import fc from "fast-check";
import { holds } from "../../../tests/support/properties.ts";
import { widthOf } from "../../platform/text_width.ts";
import { rowsOf } from "./rows.ts";

const pieces = fc.oneof(fc.constantFrom("\x1b[2J", "\x9b", "\n", "\r", "\t", " ", "漢", "😀", "\u202e"), fc.string());
const texts = fc.array(pieces).map((all) => all.join(""));
const widths = fc.integer({ min: 2, max: 30 });

Deno.test("rows fit their width, and hold no control character", () => {
  holds(fc.property(texts, widths, (text, width) => {
    for (const row of rowsOf(text, width)) {
      assert(widthOf(row) <= width, row);
      assert.doesNotMatch(row, /[\p{Cc}\u202e]/u);
    }
  }));
});

Deno.test("text that comes in two pieces gets the rows that it would get whole", () => {
  holds(fc.property(texts, texts, widths, (first, second, width) => {
    const rows = rowsOf(first, width);
    assert.deepEqual([...rows.slice(0, -1), ...rowsOf(rows.at(-1) + second, width)], rowsOf(first + second, width));
  }));
});

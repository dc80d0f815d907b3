import fc from "fast-check";
import assert from "node:assert/strict";
import { awkwardText, holds } from "../../tests/support/properties.ts";
import { widthOf } from "../platform/text_width.ts";
import { ellipsise, render } from "./render.ts";

const PLAIN = { width: Infinity, hasColour: false };
const text = fc.oneof(awkwardText, fc.string({ unit: "binary", maxLength: 60, size: "max" }));
const rows = fc.array(fc.tuple(text, text, text), { minLength: 1 });

Deno.test("columns line up by cells, and an empty one is left out", () => {
  const table = { columns: ["Label", "Note", "Status"], rows: [["日本語", "", "idle"], ["e\u0301", "", "done"]] };
  assert.equal(render([table], PLAIN), "Label   Status\n日本語  idle\ne\u0301       done\n");
});

Deno.test("a table has a line for each row, and fits the terminal", () => {
  holds(fc.property(rows, fc.integer({ min: 40, max: 120 }), (rows, width) => {
    const lines = render([{ columns: ["A", "B", "C"], rows }], { ...PLAIN, width }).split("\n").slice(0, -1);
    assert.equal(lines.length, rows.length + 1);
    assert.deepEqual(lines.filter((line) => widthOf(line) > width), []);
  }));
});

Deno.test("no text can drive the terminal", () => {
  holds(fc.property(text, rows, (line, rows) => {
    const view = [line, { text: line, tone: "bad" }, { columns: ["A", "B", "C"], rows }];
    assert.doesNotMatch(render(view, PLAIN), /[^\P{Cc}\n\t]/u);
  }));
});

Deno.test("colour adds nothing but colour", () => {
  const view = [{ text: "failed", tone: "bad" }, { columns: ["A", "B"], rows: [[{ text: "x", tone: "good" }, "y"]] }];
  const coloured = render(view, { ...PLAIN, hasColour: true });
  assert.match(coloured, /\x1b\[31mfailed\x1b\[0m/);
  assert.equal(coloured.replace(/\x1b\[\d+m/g, ""), render(view, PLAIN));
});

Deno.test("ellipsise cuts only what is too wide, and never within a character", () => {
  holds(fc.property(text, fc.integer({ min: 1, max: 40 }), (text, width) => {
    const cut = ellipsise(text, width);
    assert(widthOf(cut) <= width && cut.isWellFormed());
    assert(widthOf(text) <= width ? cut === text : cut.endsWith("…") && text.startsWith(cut.slice(0, -1)));
  }));
});

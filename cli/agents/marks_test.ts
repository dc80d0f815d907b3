import fc from "fast-check";
import assert from "node:assert/strict";
import { blockedReason, scanMarks } from "./marks.ts";

const report = (body) => `\x1b]7501;${body}\x1b\\`;

Deno.test("scanMarks keeps the last report, title and paste mode", () => {
  const output = `\x1b[?2004h${report("state=idle")}text\x1b]0;⠋ shop\x07${
    report("state=blocked:kind=permission:id=startup/trust")
  }`;
  const { marks } = scanMarks({}, output, 7);
  assert.equal(marks.pasteMode, true);
  assert.equal(marks.title, "* shop");
  assert.equal(marks.report.state, "blocked");
  assert.equal(blockedReason(marks.report), "folder trust");
});

Deno.test("scanMarks forgets a report that is cleared, or whose program hands the terminal back", () => {
  for (const ending of [report("state=clear"), "\x1b[?2004l"]) {
    assert.equal(scanMarks({}, report("state=working") + ending, 0).marks.report, undefined);
  }
});

Deno.test("scanMarks remembers that a program has worked, until it hands the terminal back", () => {
  const { marks } = scanMarks({}, report("state=working") + report("state=idle"), 0);
  assert.equal(marks.hasWorked, true);
  assert.equal(scanMarks(marks, "\x1b[?2004l", 0).marks.hasWorked, false);
});

Deno.test("scanMarks gives the same marks wherever the output is cut", () => {
  const piece = fc.constantFrom(
    report("state=working"),
    report("state=done"),
    "\x1b]2;é\x07",
    "\x1b[?2004h",
    "\x1b[?2004l",
    "\x1b[0m",
    "text\n",
  );
  fc.assert(
    fc.property(fc.array(piece), fc.nat(), (pieces, cut) => {
      const output = pieces.join("");
      const at = cut % (output.length + 1);
      const first = scanMarks({}, output.slice(0, at), 0);
      assert.deepEqual(scanMarks(first.marks, first.rest + output.slice(at), 0).marks, scanMarks({}, output, 0).marks);
    }),
    { seed: 1, numRuns: 500 },
  );
});

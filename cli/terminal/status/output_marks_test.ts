import assert from "node:assert/strict";
import { updateMarks } from "./output_marks.ts";

Deno.test("updateMarks follows a log byte by byte, and across a rotation", () => {
  const folder = Deno.makeTempDirSync();
  const log = `${folder}/output.log`;
  let marks = null;
  for (const byte of new TextEncoder().encode("é\x1b]0;✦ wörk\x1b\\\x1b]7501;state=working\x1b\\ü")) {
    Deno.writeFileSync(log, Uint8Array.of(byte), { append: true });
    marks = updateMarks(log, marks);
  }
  assert.equal(marks.title, "✦ wörk");
  assert.equal(marks.report.state, "working");
  assert.equal(updateMarks(log, marks), marks);

  Deno.writeTextFileSync(log, "\x1b]7501;state=done\x07", { append: true });
  Deno.renameSync(log, `${log}.1`);
  Deno.writeTextFileSync(log, "\x1b[?2004h");
  marks = updateMarks(log, marks);
  assert.equal(marks.report.state, "done");
  assert.equal(marks.pasteMode, true);
  Deno.removeSync(folder, { recursive: true });
});

import fc from "fast-check";
import assert from "node:assert/strict";
import { awkwardText, holds } from "../../tests/support/properties.ts";
import { commandsIn, exportLines, shellLine, splitWords } from "./shell.ts";

function wordsSeenBySh(line) {
  const args = ["-c", `set -- ${line}\nfor word do printf '%s\\0' "$word"; done`];
  const { stdout } = new Deno.Command("/bin/sh", { args, clearEnv: true }).outputSync();
  return new TextDecoder().decode(stdout).split("\0").slice(0, -1);
}

Deno.test("sh reads a shellLine back as the same words", () => {
  holds(fc.property(fc.array(awkwardText), (words) => assert.deepEqual(wordsSeenBySh(shellLine(words)), words)));
});

Deno.test("splitWords undoes shellLine", () => {
  holds(fc.property(fc.array(awkwardText), (words) => assert.deepEqual(splitWords(shellLine(words)), words)));
});

Deno.test("whatever splitWords can split, it splits as sh does", () => {
  const line = fc.string({ unit: fc.constantFrom(..."ab=é  \t''\"\"\\$#~*"), maxLength: 8 });
  holds(
    fc.property(
      line.filter((text) => splitWords(text) !== undefined),
      (text) => assert.deepEqual(splitWords(text), wordsSeenBySh(text)),
    ),
  );
});

Deno.test("splitWords leaves to a shell what only a shell can run", () => {
  for (const line of ["a | b", "a; b", "a >f", "$HOME", '"$HOME"', "`id`", "*.ts", "~/bin/x", "a\nb", "'open", "a &"]) {
    assert.equal(splitWords(line), undefined, line);
  }
});

Deno.test("splitWords expands ~ only where sh would give the home folder", () => {
  assert.deepEqual(splitWords("~/bin/x ~ '~'", "/a b"), ["/a b/bin/x", "/a b", "~"]);
  for (const line of ["~root", "A=~/x"]) assert.equal(splitWords(line, "/home"), undefined, line);
});

Deno.test("sh reads exportLines back as the same values, and passes over what is no name", () => {
  holds(fc.property(awkwardText, awkwardText, (value, name) => {
    const script = `${exportLines({ [`-${name}`]: "x", KEPT: value })}\nprintf %s "$KEPT"`;
    const { stdout } = new Deno.Command("/bin/sh", { args: ["-c", script], clearEnv: true }).outputSync();
    assert.equal(new TextDecoder().decode(stdout), value);
  }));
});

Deno.test("commandsIn finds each program of a line, and none within its arguments", () => {
  const command = fc.tuple(fc.constantFrom("make", "./check.sh"), fc.array(awkwardText));
  holds(fc.property(fc.array(command), fc.constantFrom(";", " && ", "|", "\n"), (commands, joint) => {
    const line = commands.map(([program, args]) => shellLine([program, ...args])).join(joint);
    assert.deepEqual(commandsIn(line).flatMap((words) => words[0] ?? []), commands.map(([program]) => program));
  }));
});

import fc from "fast-check";
import assert from "node:assert/strict";
import { keyName, parseKeystrokes } from "./keystrokes.ts";
import { asPasted, cleanText, slashCommandOf } from "./text.ts";

Deno.test("cleanText gives the same text for a file however it was saved", () => {
  assert.equal(cleanText("\ufeff\r\n  one\r\n\ttwo \x1b[31mred\x1b[0m\r\n\r\n"), "  one\n\ttwo red");
});

Deno.test("cleanText refuses nothing and too much", () => {
  assert.throws(() => cleanText(" \n\x07"), /no text/);
  assert.throws(() => cleanText("é".repeat(600_000)), /longer than 1 MB/);
  assert.equal(cleanText("x".repeat(1024 * 1024)).length, 1024 * 1024);
});

Deno.test("cleanText leaves no control character that could end a paste", () => {
  const piece = fc.oneof(fc.constantFrom("\x1b", "[201~", "\x9b", "\r", "\x03"), fc.string({ unit: "binary" }));
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      assert.doesNotMatch(cleanText(`a${pieces.join("")}`), /[^\P{Cc}\n\t]/u);
    }),
    { seed: 3 },
  );
});

Deno.test("a slash command is a first word, and a path is not one", () => {
  assert.deepEqual([" /clear", "/a:b-c now", "/usr/bin/env x", "see /clear", "/"].map(slashCommandOf), [
    "/clear",
    "/a:b-c",
    undefined,
    undefined,
    undefined,
  ]);
});

Deno.test("asPasted pads only what an agent would otherwise act on", () => {
  const pasted = ["plain words.", "!ls", "see @a.txt", "path\\", " /clear"].map((text) =>
    asPasted(text, { bangRunsShell: true })
  );
  assert.deepEqual(pasted, ["plain words.", " !ls", "see @a.txt ", "path\\ ", "/clear "]);
});

Deno.test("parseKeystrokes reads \\n and line breaks as Enter, and \\\\ as a backslash", () => {
  assert.deepEqual(parseKeystrokes("y\\na\\\\n\\t\r\n"), [{ text: "y" }, { key: "Enter" }, { text: "a\\n\\t" }, {
    key: "Enter",
  }]);
  fc.assert(
    fc.property(fc.string({ minLength: 1 }), (text) => {
      assert.deepEqual(parseKeystrokes(text.replaceAll("\\", "\\\\")), [{ text }]);
    }),
    { seed: 4 },
  );
});

Deno.test("keyName takes any letter case, and refuses a word that tmux would type", () => {
  assert.deepEqual(["escape", "ESC", "ctrl+c", "c-m-up", "y", "Y", "-"].map(keyName), [
    "Escape",
    "Escape",
    "C-c",
    "C-M-Up",
    "y",
    "Y",
    "-",
  ]);
  for (const word of ["yes", "", "Escpae"]) assert.throws(() => keyName(word), /is not a key/);
});

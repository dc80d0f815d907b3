import fc from "fast-check";
import assert from "node:assert/strict";
import { holds } from "../../tests/support/properties.ts";
import { escapeStripper, withoutEscapes } from "./escapes.ts";

Deno.test("escapes go, and moves of the cursor leave words and lines apart", () => {
  const cases = {
    "\x1b[1;31mred\x1b[0m\r\n\r\nnext\tcell\x07": "red\n\nnext\tcell",
    "\x1b]0;title\x07a\x1b]8;;url\x1b\\b\x1bPq\x1b\\\x1b(B\x1b=": "ab",
    "one\x1b[2Ctwo\x1b[11Gthree": "one  two  three",
    "10%\r50%\r\x1b[K\r\n": "10%\n50%\n",
    "\x1b[2J\x1b[Htop\x1b[5;1H\x1b[6;1Hlower": "top\nlower",
  };
  for (const [output, text] of Object.entries(cases)) assert.equal(withoutEscapes(output), text);
});

Deno.test("output gives the same text however it is cut, and no control is left", () => {
  const piece = fc.constantFrom(
    "\x1b[31m",
    "\x1b]0;t\x07",
    "\x1b]7;u\x1b\\",
    "\x1b[3C",
    "\x1b[H",
    "\x1b(B",
    "\r",
    "\n",
    "word",
    "日",
    "\x9b",
  );
  const property = fc.property(fc.array(piece, { maxLength: 30 }), fc.nat(), (pieces, cut) => {
    const [output, strip] = [pieces.join(""), escapeStripper()];
    const at = cut % (output.length + 1);
    assert.equal(strip(output.slice(0, at)) + strip(output.slice(at)), withoutEscapes(output));
    assert.match(withoutEscapes(output), /^(word|日| |\n)*$/);
  });
  holds(property);
});

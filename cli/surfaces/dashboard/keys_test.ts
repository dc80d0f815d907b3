import fc from "fast-check";
import assert from "node:assert/strict";
import { holds } from "../../../tests/support/properties.ts";
import { nameOf, parseKeys } from "./keys.ts";

Deno.test("keys are named as tmux names them, and unknown sequences are dropped whole", () => {
  const { keys } = parseKeys("j\x1b[A\x1bOB\x1b[6~\x1b[1;5K\r\x7f\x03😀\x1b");
  assert.deepEqual(keys.map(nameOf), ["j", "Up", "Down", "PageDown", "Enter", "BSpace", "C-c", "😀", "Escape"]);
});

Deno.test("a paste is never taken for keys, wherever it is cut", () => {
  const text = fc.array(fc.constantFrom("K", "y", "\n", "\x1b[A", "q")).map((pieces) => pieces.join(""));
  const property = fc.property(text, fc.nat(), (text, cut) => {
    const input = `\x1b[200~${text}\x1b[201~`;
    const at = 6 + cut % (input.length - 5);
    const first = parseKeys(input.slice(0, at));
    assert.deepEqual([...first.keys, ...parseKeys(first.rest + input.slice(at)).keys], [{ text, isPasted: true }]);
  });
  holds(property);
});

Deno.test("Alt and a letter is not Escape", () => {
  assert.deepEqual(parseKeys("\x1bj\x1b").keys, [{ name: "Escape" }]);
});

import fc from "fast-check";
import assert from "node:assert/strict";
import { awkwardText, holds } from "../../tests/support/properties.ts";
import { lastingArguments, parseArguments } from "./arguments.ts";
import { TERMINAL_ADAPTERS, terminalAdapterNamed } from "./registry.ts";

Deno.test("lasting arguments keep the flags, and lose the first prompt and the choice of conversation", () => {
  const cases = {
    "claude --model opus hello": "--model opus",
    "claude --dangerously-skip-permissions hello --add-dir a b": "--dangerously-skip-permissions --add-dir a b",
    "claude -r abc --fork-session --effort=low hello": "--effort=low",
    "claude -c -- -hello": "",
    "codex resume --last -c a=b -mbig hello": "-c a=b -mbig",
    "gemini -y -i hello --resume latest -m flash": "-y -m flash",
    "opencode app -s ses_1 --prompt hello --auto": "app --auto",
  };
  for (const [line, lasting] of Object.entries(cases)) {
    const [name, ...args] = line.split(" ");
    assert.equal(lastingArguments(args, terminalAdapterNamed(name).terminal.grammar).join(" "), lasting, line);
  }
});

Deno.test("parsing arguments loses no word", () => {
  const word = fc.oneof(awkwardText, fc.constantFrom("-c", "--model", "--add-dir", "--yolo", "--a=b", "-ix")).filter((
    word,
  ) => word !== "--");
  holds(fc.property(fc.constantFrom(...TERMINAL_ADAPTERS), fc.array(word), ({ terminal: { grammar } }, args) => {
    assert.deepEqual(parseArguments(args, grammar).flatMap(({ words }) => words), args);
  }));
});

import fc from "fast-check";
import assert from "node:assert/strict";
import { maskCredentials } from "./credentials.ts";

const KEY = `glpat-${"Zq7Xw".repeat(4)}`;
const PIECES = [
  KEY,
  "-----BEGIN PRIVATE",
  " KEY-----",
  "password: ",
  "TOKEN=",
  "://a:",
  "@",
  "Bearer ",
  "a1".repeat(9),
];

Deno.test("maskCredentials keeps every line, and no key that stands as a word", async () => {
  const texts = fc.array(fc.constantFrom(...PIECES, "\n", "\r\n", " ", "é", '"', "$&"), { maxLength: 30 });
  await fc.assert(
    fc.asyncProperty(texts, texts, async (before, after) => {
      const text = `${before.join("")} ${KEY} ${after.join("")}`;
      const masked = await maskCredentials(text);
      assert.equal(masked.split("\n").length, text.split("\n").length);
      assert(!` ${masked} `.includes(` ${KEY} `));
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("maskCredentials takes a key of any length, beside others", async () => {
  assert.equal(await maskCredentials(`${KEY} AIza${"b".repeat(200_000)} end`), "*** *** end");
});

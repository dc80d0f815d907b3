import assert from "node:assert/strict";
import { asksForCommand } from "./cases.ts";

Deno.test("a check allows its own command, and no longer one that starts with it", () => {
  const cases = [
    ["agent", "touch checked.txt", true],
    ["agent", "touch checked.txt\n\ndescription: Make the file", true],
    ["agent", "touch checked.txt\n\nrm other.txt", false],
    ["screen", "Run this?\n│ $ touch checked.txt │", true],
    ["screen", "Run this?\n│ $ touch checked.txt && rm other.txt │", false],
  ];
  for (const [source, detail, isAsked] of cases) assert.equal(asksForCommand({ source, detail }), isAsked, detail);
});

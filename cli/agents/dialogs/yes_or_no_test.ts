import fc from "fast-check";
import assert from "node:assert/strict";
import { awkwardText, holds } from "../../../tests/support/properties.ts";
import { yesOrNoIn } from "./yes_or_no.ts";

const PROMPTS = {
  "Delete it? [Y/n] ": "y n",
  "Delete it? [N/y]": "y n",
  "Delete it? y/n?": "y n",
  "Save the file? (y or n)": "y n",
  "Stage this hunk [y,n,q,a,d,?]?": "y n",
  "Run shell command? (Y)es/(N)o/(D)on't ask again [Yes]:": "y n",
  "Replace it? [y]es / [n]o": "y n",
  "Go on connecting (yes/no/[fingerprint])?": "yes no",
  "Type yes or no:": "yes no",
};

Deno.test("each usual form of the prompt gives the words to type, whatever comes before it", () => {
  holds(fc.property(awkwardText, fc.constantFrom(...Object.entries(PROMPTS)), (before, [prompt, words]) => {
    const found = yesOrNoIn(`${before} ${prompt}`);
    assert.equal(`${found?.yes} ${found?.no}`, words, prompt);
  }));
});

Deno.test("a line that only has those words in it is no such prompt", () => {
  for (const line of ["Say yes or no, then give your reasons:", "Path (src/y/n.ts):", "Which? no/no", "Name:"]) {
    assert.equal(yesOrNoIn(line), undefined, line);
  }
});

import assert from "node:assert/strict";
import { globSync } from "node:fs";

const ROOT = `${import.meta.dirname}/../..`;
const SOURCE = globSync(`${ROOT}/cli/**/*.ts`).filter((path) => !path.endsWith("_test.ts"))
  .map((path) => Deno.readTextFileSync(path)).join("\n");
const LISTED = [...Deno.readTextFileSync(`${ROOT}/docs/errors.md`).matchAll(/^\| (`.*?`) +\|/gm)]
  .flatMap(([, codes]) => codes.match(/\w+/g));
/** Only the preflight's warnings have these. */
const WARNINGS = ["uncounted", "pool_slow"];
/** These are put together from two parts. */
const COMPOSED = /^(unknown_(story|epic)|(up|down)load_too_large)$/;

Deno.test("docs/errors.md has each error's code once", () => {
  const made =
    /(?:new \w+Error|\brefusal|\brefuse|\bcertain|\bsuper)\(\s*"([a-z][a-z\d_]+)",|\bcode: "([a-z][a-z\d_]+)"/g;
  const codes = new Set(SOURCE.matchAll(made).map(([, first, second]) => first ?? second));
  assert(codes.size > 200);
  assert.deepEqual([...codes.difference(new Set([...LISTED, ...WARNINGS]))], []);
  assert.deepEqual(LISTED.filter((code, at) => LISTED.indexOf(code) < at), []);
});

Deno.test("docs/errors.md has no code that is gone", () => {
  assert.deepEqual(LISTED.filter((code) => !COMPOSED.test(code) && !SOURCE.includes(`"${code}"`)), []);
});

import assert from "node:assert/strict";
import { REPOSITORY } from "./support/world.ts";

// One use of `z.core` or `z.util` as a value, in any file, puts all of zod there and slows each command by a sixth.
Deno.test("the code that every command loads stays under 100 kB", () => {
  const textOf = (name) => Deno.readTextFileSync(`${REPOSITORY}/dist/bundle/${name}`);
  const loaded = new Set(["main.js"]);
  for (const name of loaded) {
    for (const [, next] of textOf(name).matchAll(/(?:from|import)"\.\/([\w-]+\.js)"/g)) loaded.add(next);
  }
  assert.ok(loaded.size > 1, "main.js imports no chunk");
  const size = [...loaded].map(textOf).join("").length;
  assert.ok(size < 100_000, `It is ${size} characters`);
});

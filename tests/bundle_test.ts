import assert from "node:assert/strict";
import { REPOSITORY } from "./support/world.ts";

const textOf = (name) => Deno.readTextFileSync(`${REPOSITORY}/dist/bundle/${name}`);

/** The text of a module of the bundle, and of all that it imports before it runs. */
function codeLoadedBy(entry) {
  const loaded = new Set([entry]);
  for (const name of loaded) {
    for (const [, next] of textOf(name).matchAll(/(?:from|import)"\.\/([\w-]+\.js)"/g)) loaded.add(next);
  }
  assert.ok(loaded.size > 1, `${entry} imports no chunk`);
  return [...loaded].map(textOf).join("");
}

// One use of `z.core` or `z.util` as a value, in any file, puts all of zod there and slows each command by a sixth.
Deno.test("the code that every command loads stays under 100 kB", () => {
  const size = codeLoadedBy("main.js").length;
  assert.ok(size < 100_000, `It is ${size} characters`);
});

Deno.test("status, send, save, a search and printing a result load the agents' adapters only on demand", () => {
  const codeOf = (stem) =>
    textOf("current").split("\n").filter((name) => name.startsWith(`${stem}-`)).map(codeLoadedBy).join("");
  const ofAnAdapter = "--dangerously-skip-permissions";
  assert.ok(codeOf("registry").includes(ofAnAdapter));
  for (const stem of ["status_operation", "send_operation", "save_operation", "search_operation", "render"]) {
    assert.ok(codeOf(stem), `${stem} is not in the bundle`);
    assert.ok(!codeOf(stem).includes(ofAnAdapter), `${stem} loads them`);
  }
});

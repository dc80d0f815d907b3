import assert from "node:assert/strict";
import { reference } from "./reference.ts";

Deno.test("docs/commands.md is what the catalogue gives (run `npm run docs`)", async () => {
  assert.equal(Deno.readTextFileSync(new URL("../../../docs/commands.md", import.meta.url)), await reference());
});

Deno.test("every input says what it means, and a flag that is needed is in the usage line", async () => {
  const text = await reference();
  assert.deepEqual(text.match(/^\| `.*` \| (?: |\().*$/gm), null);
  assert.match(text, /^agentgrid race TEXT --agents AGENTS \[OPTIONS\]$/m);
});

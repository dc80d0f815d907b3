import assert from "node:assert/strict";
import { reference } from "./reference.ts";

Deno.test("docs/commands.md is what the catalogue gives (run `npm run docs`)", async () => {
  assert.equal(Deno.readTextFileSync(new URL("../../../docs/commands.md", import.meta.url)), await reference());
});

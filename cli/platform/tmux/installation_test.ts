import assert from "node:assert/strict";
import { isSupported } from "./installation.ts";

Deno.test("isSupported takes 3.2 and later, and development builds", () => {
  assert.deepEqual(["3.2", "3.2a", "3.10", "4.0", "next-3.6", "master"].filter((version) => !isSupported(version)), []);
  assert.deepEqual(["1.8", "2.9a", "3.0", "3.1c", "next-3.1"].filter(isSupported), []);
});

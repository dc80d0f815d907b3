import assert from "node:assert/strict";
import { scratchFolder } from "../../tests/support/properties.ts";
import { until } from "../../tests/support/world.ts";
import { ProcessGuard } from "./process_guard.ts";
import { psSnapshot } from "./processes/ps.ts";

// As on macOS, where no process's variables can be searched for the mark.
Deno.test("a child in a group of its own, and with no mark, is found by its parentage and ended", async () => {
  using folder = scratchFolder();
  await using guard = new ProcessGuard(`${folder.path}/scratch`);
  const program = `const options = { args: ["60"], clearEnv: true, detached: true };
    console.log(String(new Deno.Command("/bin/sleep", options).spawn().pid));`;
  const stop = new AbortController();
  const run = { args: ["eval", program], cwd: "/", env: { HOME: folder.path }, input: "", signal: stop.signal };
  await assert.rejects(guard.run(Deno.execPath(), { ...run, onOutput: (text) => stop.abort(Number(text)) }));
  assert(stop.signal.reason > 1);
  await until("the child has ended", () => !psSnapshot().info(stop.signal.reason));
});

import assert from "node:assert/strict";
import { scratchFolder } from "../../tests/support/properties.ts";
import { FileEvents } from "./file_events.ts";

Deno.test("where the system tells of no writes to an open file, a log's growth is still a change", async () => {
  using silent = scratchFolder();
  using watched = scratchFolder();
  using events = new FileEvents(5);
  const [log, { signal }] = [`${silent.path}/output.log`, new AbortController()];
  using file = Deno.createSync(log);
  events.watch([watched.path], [log]);
  file.writeSync(new Uint8Array(1));
  assert.equal(events.watch([watched.path], [log]), false);
  assert.deepEqual(await events.next(30_000, signal), [log]);
  assert.deepEqual(await events.next(30, signal), []);
});

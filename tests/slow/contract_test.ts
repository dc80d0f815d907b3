import assert from "node:assert/strict";
import { currentTerms, recordedTerms } from "../../scripts/contract.ts";

Deno.test("no command, flag, JSON key, tool or route has gone, and each new one is on record", async () => {
  const [recorded, current] = [recordedTerms(), await currentTerms()];
  const samples = [
    "json send: results[].delivery",
    "json discuss post: seq",
    "json web: url",
    "json values: delivery=queued",
  ];
  assert.deepEqual(samples.filter((term) => !current.has(term)), []);
  assert.deepEqual([...recorded.difference(current)], [], "Users' programs may rely on these");
  assert.deepEqual([...current.difference(recorded)], [], "Record these with: npm run contract");
});

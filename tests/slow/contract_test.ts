import assert from "node:assert/strict";
import { currentTerms, recordedTerms } from "../../scripts/contract.ts";

Deno.test("no command, flag, JSON key, tool or route has gone, and each new one is on record", async () => {
  const [recorded, current] = [recordedTerms(), await currentTerms()];
  assert(recorded.has("json send: results[].delivery"));
  assert.deepEqual([...recorded.difference(current)], [], "Users' programs may rely on these");
  assert.deepEqual([...current.difference(recorded)], [], "Record these with: npm run contract");
});

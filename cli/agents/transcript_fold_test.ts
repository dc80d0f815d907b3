import assert from "node:assert/strict";
import { entriesFrom } from "./transcript_fold.ts";

Deno.test("of a transcript that is followed, only new lines are parsed, unless it is written anew", {
  sanitizeOps: false,
}, () => {
  const path = Deno.makeTempFileSync();
  using cleanUp = new DisposableStack();
  cleanUp.defer(() => Deno.removeSync(path));
  function after(text, append) {
    Deno.writeTextFileSync(path, text, { append });
    return entriesFrom(path, true).map(([entry]) => entry).toArray();
  }
  const [first] = after('{"n":1}\n');
  assert.equal(after('{"n":2}\n{"n"', true)[0], first);
  assert.deepEqual(after(":3}\n", true), [{ n: 1 }, { n: 2 }, { n: 3 }]);
  assert.deepEqual(after('{"n":4}\n'.repeat(3)), [{ n: 4 }, { n: 4 }, { n: 4 }]);
});

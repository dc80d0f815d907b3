import assert from "node:assert/strict";
import { procfs } from "./procfs.ts";

Deno.test({
  name: "a process that is in the middle of an exec still has its arguments and its variables",
  ignore: Deno.build.os !== "linux",
}, async () => {
  const again = 'exec /bin/sh -c "$AGAIN" looping';
  await using child = new Deno.Command("/bin/sh", { args: ["-c", again, "looping"], env: { AGAIN: again } }).spawn();
  for (let look = 0; look < 500; look++) {
    assert.equal(procfs.argv(child.pid).at(-1), "looping");
    assert.equal(procfs.environment(child.pid).AGAIN, again);
  }
});

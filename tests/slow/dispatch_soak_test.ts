// The soak of `npm run bench -- dispatchSoak`, in small.
import { soakDispatch } from "../support/dispatch_soak.ts";

Deno.test("through hangs, limits, conflicts and crashes, every task ends merged once or blocked for its true reason", async () => {
  await soakDispatch({ tasks: 40, workers: 12, seed: 2, limit: "10s" });
});

import * as z from "zod/mini";
import { ForgeError } from "../forge/forge.ts";
import { messageOf } from "../platform/errors.ts";
import { tryLock } from "../platform/locks.ts";
import { defineOperation } from "../platform/operation.ts";
import { changePull, followedPulls, FRESH_MS } from "../platform/pull_records.ts";
import { refreshPull } from "./refresh.ts";

export default defineOperation({
  effect: "write",
  input: z.object({}),

  async run(context): Promise<{ refreshed: number }> {
    const { store, state } = context;
    const stale = followedPulls(store).filter(({ checked_at, asked_at }) =>
      Date.now() - (checked_at ?? 0) >= FRESH_MS && asked_at <= Date.now()
    );
    using held = tryLock(state.lockFile("pull-requests"));
    // What is wrong with a forge is wrong for all its pull requests.
    const failures = new Map<string, unknown>();
    let refreshed = 0;
    for (const record of held ? stale : []) {
      try {
        if (failures.has(record.repository)) throw failures.get(record.repository);
        await refreshPull(context, record);
        refreshed++;
      } catch (error) {
        const { fault, retryAt } = error instanceof ForgeError ? error : { fault: "refused", retryAt: null };
        if (fault !== "refused" && fault !== "not_found") failures.set(record.repository, error);
        changePull(store, record, { error: messageOf(error), asked_at: retryAt ?? Date.now() });
      }
    }
    return { refreshed };
  },
  present: () => [],
});

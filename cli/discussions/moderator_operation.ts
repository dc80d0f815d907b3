import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { FileEvents } from "../platform/file_events.ts";
import { statOf } from "../platform/files.ts";
import { lock, tryLock } from "../platform/locks.ts";
import { defineOperation } from "../platform/operation.ts";
import { delay } from "../platform/time.ts";
import { TmuxError } from "../platform/tmux/client.ts";
import { findDiscussion } from "./log.ts";
import { moderateOnce } from "./moderator.ts";
import { moderatorLock } from "./store.ts";

/** A change of status rings no bell. */
const LOOK_MS = 700;
/** The least time between two steps, since each prompt's progress rings the bell too. */
const FLOOR_MS = 100;

async function moderate(context: Context, id: string): Promise<void> {
  using events = new FileEvents();
  events.watch([context.state.changeFolder]);
  // Whoever found the lock held as we were leaving counts on us, so we look once more after letting go.
  for (let position = 0; position !== findDiscussion(context.store, id)?.state.position;) {
    using election = tryLock(`${moderatorLock(context, id)}.election`);
    if (!election) return;
    using _presence = await lock(moderatorLock(context, id));
    while (true) {
      position = findDiscussion(context.store, id)?.state.position ?? 0;
      if (position === 0) return;
      if (!await moderateOnce(context, id)) break;
      await delay(FLOOR_MS);
      await events.next(LOOK_MS, context.signal);
    }
  }
}

export default defineOperation({
  effect: "write",
  input: z.object({ id: z.string().check(z.regex(/^[\w.-]+$/)) }),
  commandLine: { arguments: ["id"] },
  async run(context, { id }): Promise<object> {
    if (!statOf(context.state.database)) return {};
    await moderate(context, id).catch((error) => {
      if (!(error instanceof TmuxError && error.serverIsDown)) throw error;
    });
    return {};
  },
  present: () => [],
});

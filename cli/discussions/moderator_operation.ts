import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { runIfElected } from "../platform/election.ts";
import { FileEvents } from "../platform/file_events.ts";
import { statOf } from "../platform/files.ts";
import { defineOperation } from "../platform/operation.ts";
import { delay } from "../platform/time.ts";
import { TmuxError } from "../platform/tmux/client.ts";
import { findDiscussion } from "./log.ts";
import { moderateOnce } from "./moderator.ts";
import { moderatorLocks } from "./store.ts";

/** A change of status sends no notification. */
const LOOK_MS = 700;
/** The least time between two steps, since each prompt's progress sends a notification too. */
const FLOOR_MS = 100;

async function moderate(context: Context, id: string): Promise<void> {
  using events = new FileEvents();
  events.watch([context.state.changeFolder]);
  const positionNow = (): number => findDiscussion(context.store, id)?.state.position ?? 0;
  let handled = 0;
  await runIfElected(moderatorLocks(context, id), {
    async work() {
      while ((handled = positionNow()) !== 0 && await moderateOnce(context, id)) {
        await delay(FLOOR_MS);
        await events.next(LOOK_MS, context.signal);
      }
    },
    hasMoreWork: () => positionNow() !== handled,
  });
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

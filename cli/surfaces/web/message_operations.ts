// The operations behind the Messages view.
import * as z from "zod/mini";
import { type EventText, eventTextOf } from "../../discussions/event_text.ts";
import { eventsOf, requireDiscussion } from "../../discussions/log.ts";
import { planPath } from "../../discussions/store.ts";
import { readText } from "../../platform/files.ts";
import { defineOperation } from "../../platform/operation.ts";
import { markMail, unreadByUser } from "../../team/mail/store.ts";

export interface ShownDiscussion {
  passages: (EventText & { at: number })[];
  /** In Markdown, once it has been written. */
  plan: string | null;
}

const readDiscussion = defineOperation({
  effect: "read",
  input: z.object({ session_id: z.string() }),
  run(context, { session_id }): ShownDiscussion {
    const discussion = requireDiscussion(context.store, session_id);
    return {
      passages: Array.from(eventsOf(context.store, discussion), (event) => ({ ...eventTextOf(event), at: event.at })),
      plan: readText(planPath(context, discussion.id)) ?? null,
    };
  },
  present: () => [],
});

/** It takes ids, so that mail which has come since the page was drawn stays unread. */
const markRead = defineOperation({
  effect: "write",
  input: z.object({ ids: z.array(z.int()) }),
  run({ store, state }, { ids }): object {
    markMail(store, unreadByUser(store).filter(({ id }) => ids.includes(id)), "read_at", Date.now());
    state.notifyChange();
    return {};
  },
  present: () => [],
});

export const MESSAGE_OPERATIONS = { _discussion: readDiscussion, _mark_read: markRead };

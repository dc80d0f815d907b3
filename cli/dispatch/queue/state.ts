// What the queue's policy decides by. Reading it costs the same however long the dispatch has run.
import type { Store } from "../../platform/store/store.ts";
import type { Entry } from "./entries.ts";

export interface OpenEntry extends Pick<Entry, "id" | "task" | "state" | "lands" | "alone" | "since" | "tried_at"> {
  /** 1 unless it has to be screened, or was held before it could be. */
  is_screened: number;
}

export interface Queue {
  /** Oldest first. */
  entries: OpenEntry[];
  /** About how long a check takes. Undefined until one has passed, and so if there is none. */
  checkMs: number | undefined;
  /** When an entry last got a result that may lead to more work. */
  judgedAt: number;
}

/** The longest of the last few checks that passed. */
export function usualCheckMs(store: Store, dispatch: string): number | undefined {
  return store.get<{ longest: number | null }>(
    `SELECT max(duration_ms) AS longest
     FROM (SELECT duration_ms FROM queue_checks WHERE dispatch = ? AND passed = 1 ORDER BY id DESC LIMIT 5)`,
    dispatch,
  )?.longest ?? undefined;
}

export function readQueue(store: Store, dispatch: string): Queue {
  const entries = store.all<OpenEntry>(
    `SELECT id, task, state, lands, alone, since, tried_at, state != 'new' AND (screened NOT NULL OR reverts NOT NULL) AS is_screened
     FROM queue_entries INDEXED BY open_queue_entries WHERE dispatch = ? AND state != 'closed' ORDER BY id`,
    dispatch,
  );
  if (entries.length === 0) return { entries, checkMs: undefined, judgedAt: 0 };
  const sql = "SELECT max(judged_at) AS at FROM queue_entries WHERE dispatch = ?";
  const judgedAt = store.get<{ at: number | null }>(sql, dispatch)?.at ?? 0;
  return { entries, checkMs: usualCheckMs(store, dispatch), judgedAt };
}

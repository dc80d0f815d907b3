import type { Place } from "../probe.ts";
import { query } from "./database.ts";

/** The folder's conversations that the terminal's title could stand for. A long one is cut short with dots. */
export function titled(place: Place, title: string | undefined): string[] {
  if (!title) return [];
  const sql = `SELECT id FROM session WHERE parent_id IS NULL AND directory = ?1
    AND (title = ?2 OR (?2 != ?3 AND substr(title, 1, length(?3)) = ?3)) ORDER BY time_updated DESC LIMIT 50`;
  return query<{ id: string }>(place, sql, place.cwd, title, title.replace(/(\.\.\.|…)$/, "")).map(({ id }) => id);
}

export function subAgentEndedAt(place: Place, conversation: string, since: number): number | undefined {
  const sql = `SELECT max(data ->> '$.time.completed') AS at FROM message
    WHERE session_id IN (SELECT id FROM session WHERE parent_id = ?) AND data ->> 'finish' = 'stop'`;
  const at = query<{ at: number | null }>(place, sql, conversation)[0]?.at ?? 0;
  return at > since ? at : undefined;
}

import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import { statOf } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { absolute } from "../../platform/paths.ts";
import { causeOfStatus } from "../faults.ts";
import type { Place } from "../probe.ts";
import { foldTurns, type Turn, type TurnEvent } from "../turns.ts";

interface MessageRow {
  created: number;
  updated: number;
  data: string;
  text: string | null;
  toolErrors: number;
}

interface Message {
  role?: string;
  finish?: string;
  summary?: unknown;
  error?: { name?: string; data?: { message?: string; statusCode?: number } };
}

/** From the last prompt before the given time. */
const MESSAGES = `
  SELECT time_created AS created, time_updated AS updated, data,
    (SELECT group_concat(data ->> 'text', char(10) ORDER BY id) FROM part
      WHERE message_id = message.id AND data ->> 'type' = 'text' AND data ->> 'synthetic' IS NOT 1) AS text,
    (SELECT count(*) FROM part WHERE message_id = message.id AND data ->> '$.state.status' = 'error') AS toolErrors
  FROM message
  WHERE session_id = ?1 AND time_created >= coalesce((
    SELECT time_created FROM message WHERE session_id = ?1 AND time_created < ?2 AND data ->> 'role' = 'user'
    ORDER BY time_created DESC LIMIT 1), 0)
  ORDER BY time_created, id`;

export function databasePath({ settings }: Place): string {
  const folder = `${settings.XDG_DATA_HOME || `${settings.HOME}/.local/share`}/opencode`;
  return absolute(settings.OPENCODE_DB || "opencode.db", folder);
}

/**
 * The first connection to a database rebuilds its WAL index under an exclusive lock, and an OpenCode that starts just
 * then exits with "database is locked". Opened by this URI, we never build the index.
 */
function readerUri(path: string): string {
  const mode = !statOf(`${path}-wal`) ? "immutable=1" : statOf(`${path}-shm`) ? "readonly_shm=1" : "mode=ro";
  return `file:${path.replace(/[%?#]/g, encodeURIComponent)}?${mode}`;
}

export function query<Row>(place: Place, sql: string, ...values: SQLInputValue[]): Row[] {
  const path = databasePath(place);
  if (!statOf(path)) return [];
  const database = new DatabaseSync(readerUri(path), { readOnly: true, timeout: 1000 });
  try {
    return database.prepare(sql).all(...values) as Row[];
  } finally {
    database.close();
  }
}

export function conversationsSince(place: Place, since: number): string[] {
  const sql = "SELECT id FROM session WHERE parent_id IS NULL AND directory = ? AND time_updated >= ?";
  return query<{ id: string }>(place, sql, place.cwd, since).map(({ id }) => id);
}

export function readTurns(place: Place, conversation: string, since: number): Turn[] {
  const rows = query<MessageRow>(place, MESSAGES, conversation, Math.min(since, Number.MAX_SAFE_INTEGER));
  return foldTurns(rows.flatMap((row) => eventOf(row) ?? []));
}

function eventOf({ created, updated: at, data, text, toolErrors }: MessageRow): TurnEvent | undefined {
  const { role, finish, summary, error } = parseObject<Message>(data) ?? {};
  if (role === "user") return text ? { at: created, prompt: text } : undefined;
  if (summary === true) return undefined;
  if (error?.name === "MessageAbortedError") return { at, outcome: "interrupted" };
  if (error) {
    const isLogin = error.name === "ProviderAuthError";
    const cause = error.name === "APIError" ? causeOfStatus(error.data?.statusCode) : isLogin ? "login" : undefined;
    return { at, outcome: "failed", error: error.data?.message ?? error.name, cause };
  }
  // A denied tool call ends the turn with no further message.
  if (finish === "tool-calls") return { at, outcome: toolErrors > 0 ? "interrupted" : "open" };
  return finish ? { at, outcome: "completed", ...(text && { reply: text }) } : { at, outcome: "open" };
}

/** Several first starts at once would each make the database's tables, and all but one can exit with an error. */
export function firstRunArgs(place: Place): string[] | undefined {
  return statOf(databasePath(place)) ? undefined : ["db", "SELECT 1"];
}

import type { ToolEvent } from "../events.ts";
import type { History, HistoryEvent, ListedConversation, Message, ModelCall, Transcript } from "../history.ts";
import { query } from "./database.ts";

const TRANSCRIPT = `
  SELECT (SELECT file FROM pragma_database_list WHERE name = 'main') AS path,
    count(*) || ' ' || max(max(time_updated), (SELECT coalesce(max(time_updated), 0) FROM part WHERE session_id = ?1))
      AS stamp
  FROM message WHERE session_id = ?1 GROUP BY session_id`;

const SESSIONS = `
  SELECT id, directory AS cwd, time_updated AS updatedAt FROM session
  WHERE parent_id IS NULL AND substr(directory || '/', 1, length(?1) + 1) = ?1 || '/'`;

/** The messages that a fork copied keep the times at which they were first made. */
const IS_OWN = "coalesce(message.data ->> '$.time.created', message.time_created) >= session.time_created";

const MESSAGES = `
  SELECT iif(data ->> 'role' = 'user', 'prompt', 'text') AS type,
    row_number() OVER (ORDER BY message.time_created, message.id) AS line,
    (SELECT group_concat(data ->> 'text', char(10) ORDER BY id) FROM part
      WHERE message_id = message.id AND data ->> 'type' = 'text' AND data ->> 'synthetic' IS NOT 1) AS text,
    (SELECT json_group_array(json_set(data, '$.id', id) ORDER BY id) FROM part
      WHERE ?2 AND message_id = message.id AND data ->> 'type' = 'tool') AS tools
  FROM message JOIN session ON session.id = session_id
  WHERE session_id = ?1 AND (?3 OR ${IS_OWN}) AND data ->> 'summary' IS NOT 1
  ORDER BY line`;

const REPLIES = `
  WITH RECURSIVE family(id) AS (SELECT ? UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
  SELECT coalesce(data ->> '$.tokens.input', 0) AS input,
    coalesce(data ->> '$.tokens.cache.read', 0) AS cacheRead,
    coalesce(data ->> '$.tokens.cache.write', 0) AS cacheWrite,
    coalesce(data ->> '$.tokens.output', 0) + coalesce(data ->> '$.tokens.reasoning', 0) AS output,
    data ->> 'modelID' AS model, data ->> 'providerID' AS provider, message.time_created AS at, data ->> 'cost' AS cost
  FROM message JOIN session ON session.id = session_id
  WHERE session_id IN family AND ${IS_OWN} AND data ->> 'role' = 'assistant'`;

export interface ToolPart {
  id?: string;
  tool?: string;
  state?: { status?: string; input?: unknown; output?: string; error?: string };
}

export function toolEventsOf({ id = "", tool: name = "", state = {} }: ToolPart): ToolEvent[] {
  const { status, input, output = "", error } = state;
  // The model is still writing its arguments.
  if (status === "pending") return [];
  const call = { type: "tool_call", id, name, input } as const;
  if (status === "running") return [call];
  return [call, { type: "tool_result", id, output: error ?? output, isError: status === "error" }];
}

export const history: History = {
  find: (place, conversation) => query<Transcript>(place, TRANSCRIPT, conversation)[0],
  list: (place) => query<ListedConversation>(place, SESSIONS, place.cwd),
  folderOf: (place, conversation) =>
    query<{ directory: string }>(place, "SELECT directory FROM session WHERE id = ?", conversation)[0]?.directory,

  events: (place, conversation, { withTools, withCopied = false }) =>
    query<Message & { tools: string }>(place, MESSAGES, conversation, Number(withTools), Number(withCopied))
      .flatMap(({ tools, ...message }): HistoryEvent[] => [
        ...message.text ? [message] : [],
        ...(JSON.parse(tools) as ToolPart[]).flatMap(toolEventsOf).map((event) => ({ ...event, line: message.line })),
      ]),

  usage(place, conversation) {
    const calls = query<ModelCall>(place, REPLIES, conversation);
    // OpenCode writes a cost of 0 under a subscription, and for a model whose price it does not know.
    return { calls, isMetered: calls.every(({ cost, output }) => cost || output === 0) };
  },
};

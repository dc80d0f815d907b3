import { type History, type Message, sumTokens, type Tokens, type Transcript } from "../history.ts";
import { query } from "./database.ts";

const TRANSCRIPT = `
  SELECT (SELECT file FROM pragma_database_list WHERE name = 'main') AS path,
    count(*) || ' ' || max(time_updated) AS stamp
  FROM message WHERE session_id = ? GROUP BY session_id`;

/** The messages that a fork copied keep the times at which they were first made. */
const IS_OWN = "coalesce(message.data ->> '$.time.created', message.time_created) >= session.time_created";

const MESSAGES = `
  SELECT iif(data ->> 'role' = 'user', 'prompt', 'reply') AS role,
    row_number() OVER (ORDER BY message.time_created, message.id) AS line,
    (SELECT group_concat(data ->> 'text', char(10) ORDER BY id) FROM part
      WHERE message_id = message.id AND data ->> 'type' = 'text' AND data ->> 'synthetic' IS NOT 1) AS text
  FROM message JOIN session ON session.id = session_id
  WHERE session_id = ? AND ${IS_OWN} AND data ->> 'summary' IS NOT 1
  ORDER BY line`;

const REPLIES = `
  WITH RECURSIVE family(id) AS (SELECT ? UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
  SELECT data ->> '$.tokens.input' AS input,
    data ->> '$.tokens.cache.read' AS cacheRead,
    data ->> '$.tokens.cache.write' AS cacheWrite,
    (data ->> '$.tokens.output') + coalesce(data ->> '$.tokens.reasoning', 0) AS output,
    coalesce(data ->> 'cost', 0) AS cost
  FROM message JOIN session ON session.id = session_id
  WHERE session_id IN family AND ${IS_OWN} AND data ->> 'role' = 'assistant'`;

export const history: History = {
  find: (place, conversation) => query<Transcript>(place, TRANSCRIPT, conversation)[0],

  messages: (place, conversation) => query<Message>(place, MESSAGES, conversation).filter(({ text }) => text),

  usage(place, conversation) {
    const replies = query<Tokens & { cost: number }>(place, REPLIES, conversation);
    // OpenCode writes 0 for a model whose price it does not know.
    const cost = replies.reduce((sum, reply) => sum + reply.cost, 0) || undefined;
    return { ...sumTokens(replies), cost, isCostPartial: replies.some(({ cost, output }) => !cost && output > 0) };
  },
};

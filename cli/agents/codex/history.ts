import type { Place } from "../adapter.ts";
import { entriesOf, type History, type Message, messageIn, sumTokens, type Tokens, transcriptAt } from "../history.ts";
import { textOf } from "../turns.ts";
import { type Entry, eventOf, rolloutOf } from "./rollouts.ts";

/** Input includes both kinds of cached tokens, and output includes reasoning. */
interface Counts {
  input_tokens?: number;
  cached_input_tokens?: number;
  cache_write_input_tokens?: number;
  output_tokens?: number;
  total_tokens?: number;
}

type FullEntry = Entry & {
  payload?: {
    thread_id?: string;
    usage?: Counts;
    info?: { total_token_usage?: Counts; last_token_usage?: Counts } | null;
    item?: { tool?: string; receiver_thread_ids?: string[] };
  };
};

function tokensOf(counts: Counts): Partial<Tokens> {
  const { input_tokens: input = 0, cached_input_tokens: cacheRead = 0, cache_write_input_tokens: cacheWrite = 0 } =
    counts;
  return { input: input - cacheRead - cacheWrite, cacheRead, cacheWrite, output: counts.output_tokens };
}

/** The model calls of one thread, and the threads that it spawned. */
function readThread(place: Place, thread: string): { calls: Counts[]; spawned: string[] } {
  const calls: Counts[] = [];
  const spawned: string[] = [];
  let hasRecords = false;
  let runningTotal: number | undefined;
  for (const [{ type, payload }] of entriesOf<FullEntry>(rolloutOf(place, thread))) {
    if (payload?.item?.tool === "spawn_agent") spawned.push(...payload.item.receiver_thread_ids ?? []);
    if (type === "token_usage_record" && payload?.usage) {
      hasRecords = true;
      if (payload.thread_id === thread) calls.push(payload.usage);
    }
    // Older versions have only this event. It is repeated at times, and in a fork its total includes the parent's.
    const { total_token_usage: total, last_token_usage: last } = (!hasRecords && payload?.info) || {};
    if (total && last && total.total_tokens !== runningTotal) {
      runningTotal = total.total_tokens;
      calls.push(last);
    }
  }
  return { calls, spawned };
}

/** A turn's end names only its last reply. */
function replyIn({ type, payload }: Entry): { reply?: string } | undefined {
  if (type !== "event_msg") return undefined;
  if (payload?.type === "agent_message") return { reply: payload.message };
  const isReply = payload?.type === "item_completed" && payload.item?.type === "AgentMessage";
  return isReply ? { reply: textOf(payload.item?.content) } : undefined;
}

export const history: History = {
  find: (place, conversation) => transcriptAt(rolloutOf(place, conversation)),

  messages(place, conversation) {
    const messages: Message[] = [];
    for (const [entry, line] of entriesOf<Entry>(rolloutOf(place, conversation))) {
      const message = messageIn(replyIn(entry) ?? eventOf(entry), line);
      const last = messages.at(-1);
      if (message && (message.role !== last?.role || message.text.trim() !== last.text.trim())) messages.push(message);
    }
    return messages;
  },

  usage(place, conversation) {
    const threads = new Set([conversation]);
    const sums: Tokens[] = [];
    for (const thread of threads) {
      const { calls, spawned } = readThread(place, thread);
      sums.push(sumTokens(calls.map(tokensOf)));
      for (const child of spawned) threads.add(child);
    }
    return sumTokens(sums);
  },
};

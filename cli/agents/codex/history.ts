import { parseObject } from "../../platform/json_lines.ts";
import type { ToolEvent } from "../events.ts";
import {
  type History,
  type HistoryEvent,
  type Message,
  messageIn,
  type ModelCall,
  type Tokens,
  transcriptAt,
} from "../history.ts";
import { entriesFrom, TranscriptFold } from "../transcript_fold.ts";
import { type Content, textOf } from "../turns.ts";
import {
  currentRollout,
  entriesIn,
  type Entry,
  eventOf,
  isCompressed,
  lineageOf,
  type Rollout,
  rolloutsFrom,
} from "./rollouts.ts";
import { folderOfThread, threadsIn } from "./threads.ts";

/** Input includes both kinds of cached tokens, and output includes reasoning. */
interface Counts {
  input_tokens?: number;
  cached_input_tokens?: number;
  cache_write_input_tokens?: number;
  output_tokens?: number;
  total_tokens?: number;
}

/** Sub-agents of current models are reported by `SubAgentActivity`, and those of older ones by their tool call. */
interface Item {
  type?: string;
  kind?: string;
  agent_thread_id?: string;
  tool?: string;
  receiver_thread_ids?: string[];
  result?: { content?: Content } | null;
}

type FullEntry = Entry & {
  payload?: Item & {
    thread_id?: string;
    model?: string;
    thread_settings?: { service_tier?: string | null };
    /** Only a subscription has a plan, and windows of use. */
    rate_limits?: { plan_type?: string | null; primary?: object | null } | null;
    usage?: Counts;
    info?: { total_token_usage?: Counts; last_token_usage?: Counts } | null;
    item?: Item;
  };
};

function tokensOf(counts: Counts): Tokens {
  const { input_tokens: input = 0, cached_input_tokens: cacheRead = 0, cache_write_input_tokens: cacheWrite = 0 } =
    counts;
  return { input: input - cacheRead - cacheWrite, cacheRead, cacheWrite, output: counts.output_tokens ?? 0 };
}

function threadsStartedBy({ type = "", kind, agent_thread_id, tool, receiver_thread_ids, result }: Item): string[] {
  if (/^sub_?agent_?activity$/i.test(type)) return kind === "started" && agent_thread_id ? [agent_thread_id] : [];
  if (tool === "spawn_agent") return receiver_thread_ids ?? [];
  const created = tool === "create_thread" && parseObject<{ threadId?: string }>(textOf(result?.content))?.threadId;
  return created ? [created] : [];
}

/** The model calls in one rollout, and the threads that it spawned. */
interface Tally extends Pick<ModelCall, "model" | "tier"> {
  calls: ModelCall[];
  spawned: string[];
  isSubscription?: boolean;
  hasRecords?: boolean;
  runningTotal?: number | undefined;
}

const TALLIES = new TranscriptFold<Tally, FullEntry>();

function addEntry(tally: Tally, { type, timestamp = "", payload }: FullEntry, thread: string): void {
  if (!payload) return;
  const add = (counts: Counts): void => {
    tally.calls.push({
      ...tokensOf(counts),
      model: payload.model ?? tally.model,
      tier: tally.tier,
      at: Date.parse(timestamp),
    });
  };
  if ((payload.thread_id ?? thread) === thread) tally.spawned.push(...threadsStartedBy(payload.item ?? payload));
  if (type === "turn_context") tally.model = payload.model;
  if (payload.thread_settings) tally.tier = payload.thread_settings.service_tier ?? undefined;
  if (payload.rate_limits?.plan_type || payload.rate_limits?.primary) tally.isSubscription = true;
  if (type === "token_usage_record" && payload.usage) {
    tally.hasRecords = true;
    if (payload.thread_id === thread) add(payload.usage);
  }
  // Older versions have only this event. It is repeated at times, and in a fork its total includes the parent's.
  const { total_token_usage: total, last_token_usage: last } = (!tally.hasRecords && payload.info) || {};
  if (total && last && total.total_tokens !== tally.runningTotal) {
    tally.runningTotal = total.total_tokens;
    add(last);
  }
}

function tallyOf(rollout: Rollout): Tally {
  const start: Tally = { calls: [], spawned: [] };
  const step = (tally: Tally, entry: FullEntry): void => addEntry(tally, entry, rollout.thread);
  if (!isCompressed(rollout)) return TALLIES.read(rollout.path, start, step);
  for (const [entry] of entriesIn<FullEntry>(rollout)) step(start, entry);
  return start;
}

/** A turn's end names only its last reply. */
function replyIn({ type, payload }: Entry): { reply?: string } | undefined {
  if (type !== "event_msg") return undefined;
  if (payload?.type === "agent_message") return { reply: payload.message };
  const isReply = payload?.type === "item_completed" && payload.item?.type === "AgentMessage";
  return isReply ? { reply: textOf(payload.item?.content) } : undefined;
}

/** A rollout does not record that a call failed, so that is read from the words which Codex puts before its output. */
const FAILURE =
  /^(Process exited with code|Exit code:) -?[1-9]|^(aborted|unsupported (custom tool )?call|Script failed|\w+ (verification )?failed|[\w ]*rejected|approval policy is)\b/m;

export function toolEventsOf({ payload = {} }: Entry): ToolEvent[] {
  const { type = "", call_id: id, name, namespace = "" } = payload;
  if (id && type.endsWith("_output")) {
    const output = textOf(payload.output);
    return [{ type: "tool_result", id, output, isError: FAILURE.test(output.split(/^Output:/m, 1)[0] ?? "") }];
  }
  if (!id || !name || !type.endsWith("_call")) return [];
  const input = payload.input ?? parseObject(payload.arguments) ?? payload.arguments;
  return [{ type: "tool_call", id, name: namespace.startsWith("mcp__") ? `${namespace}__${name}` : name, input }];
}

export const history: History = {
  find: (place, conversation) => transcriptAt(currentRollout(place, conversation)?.path),
  list: threadsIn,
  folderOf: folderOfThread,

  events(place, conversation, { withTools, withCopied, isFollowed }) {
    const events: HistoryEvent[] = [];
    let last: Message | undefined;
    const lineage = [...lineageOf(place, currentRollout(place, conversation))];
    for (const segment of lineage.filter(({ thread }) => withCopied || thread === conversation).reverse()) {
      const linesBefore = last?.line ?? 0;
      const entries = isCompressed(segment) ? entriesIn<Entry>(segment) : entriesFrom<Entry>(segment.path, isFollowed);
      for (const [entry, line] of entries) {
        if ((entry.ordinal ?? 0) >= segment.end) break;
        const message = messageIn(replyIn(entry) ?? eventOf(entry), linesBefore + line);
        if (message && (message.type !== last?.type || message.text.trim() !== last.text.trim())) {
          events.push(last = message);
        }
        if (withTools) events.push(...toolEventsOf(entry).map((event) => ({ ...event, line: linesBefore + line })));
      }
    }
    return events;
  },

  usage(place, conversation) {
    const rollouts = Map.groupBy(rolloutsFrom(place, conversation), ({ thread }) => thread);
    const threads = new Set([conversation]);
    const tallies: Tally[] = [];
    for (const thread of threads) {
      // Turns that an edit took back were paid for too.
      for (const tally of (rollouts.get(thread) ?? []).map(tallyOf)) {
        tallies.push(tally);
        for (const child of tally.spawned) threads.add(child);
      }
    }
    return { calls: tallies.flatMap(({ calls }) => calls), isMetered: !tallies.some((one) => one.isSubscription) };
  },
};

import { namesIn, statOf } from "../../platform/files.ts";
import type { ToolEvent } from "../events.ts";
import {
  entriesOf,
  type History,
  type HistoryEvent,
  messageIn,
  sumTokens,
  type Tokens,
  transcriptAt,
  type Usage,
} from "../history.ts";
import { type Content, textOf } from "../turns.ts";
import { type Entry, eventOf, transcriptOf } from "./transcript.ts";

type FullEntry = Entry & {
  sessionId?: string;
  requestSessionId?: string;
  forkedFrom?: object;
  startTime?: number;
  totalCostUSD?: number;
  hasUnknownModelCost?: boolean;
  message?: {
    id?: string;
    usage?: {
      input_tokens?: number;
      cache_read_input_tokens?: number;
      cache_creation_input_tokens?: number;
      output_tokens?: number;
    };
  };
};

interface Block {
  type?: string;
  id?: string;
  name?: string;
  input?: unknown;
  tool_use_id?: string;
  content?: Content;
  is_error?: boolean;
}

export function toolEventsOf({ message }: Entry): ToolEvent[] {
  const blocks: readonly Block[] = Array.isArray(message?.content) ? message.content : [];
  return blocks.flatMap(({ type, id = "", name = "", input, tool_use_id, content, is_error = false }): ToolEvent[] => {
    if (type === "tool_use") return [{ type: "tool_call", id, name, input }];
    return tool_use_id ? [{ type: "tool_result", id: tool_use_id, output: textOf(content), isError: is_error }] : [];
  });
}

/** A fork starts with a copy of its parent's transcript. `/branch` marks each line, `--fork-session` only the replies. */
function isCopied(entry: FullEntry, conversation: string): boolean {
  const { forkedFrom, requestSessionId, sessionId } = entry;
  return forkedFrom !== undefined || (requestSessionId ?? sessionId ?? conversation) !== conversation;
}

function transcriptsUnder(folder: string): string[] {
  return namesIn(folder).map((name) => `${folder}/${name}`).flatMap((path) => {
    if (statOf(path)?.isDirectory) return transcriptsUnder(path);
    return path.endsWith(".jsonl") ? path : [];
  });
}

/** One transcript's replies by id, and the cost that it records. */
function readUsage(
  path: string | undefined,
  conversation: string,
): Pick<Usage, "cost" | "isCostPartial"> & { replies: Map<string, Partial<Tokens>> } {
  // A reply has a line for each of its blocks, and the last has the final counts.
  const replies = new Map<string, Partial<Tokens>>();
  let cost: number | undefined;
  let isCostPartial = false;
  let copiedUntil = 0;
  for (const [entry, line] of entriesOf<FullEntry>(path)) {
    const usage = entry.type === "assistant" && !entry.isApiErrorMessage && entry.message?.usage;
    const id = entry.message?.id ?? `${path}:${line}`;
    if (isCopied(entry, conversation)) {
      copiedUntil = Date.parse(entry.timestamp ?? "") || copiedUntil;
      // It is the parent's, also where a side chain of the fork repeats it.
      if (usage) replies.set(id, {});
    } else if (usage) {
      replies.set(id, {
        input: usage.input_tokens,
        cacheRead: usage.cache_read_input_tokens,
        cacheWrite: usage.cache_creation_input_tokens,
        output: usage.output_tokens,
      });
      isCostPartial = true;
    } else if (entry.type === "cost-state" && (entry.startTime ?? 0) >= copiedUntil) {
      // A running total, written as Claude Code leaves the conversation. One begun before a fork has the parent's in it.
      cost = entry.totalCostUSD;
      isCostPartial = entry.hasUnknownModelCost ?? false;
    }
  }
  return { replies, cost, isCostPartial };
}

export const history: History = {
  find: (place, conversation) => transcriptAt(transcriptOf(place, conversation)),

  events(place, conversation, { withTools }) {
    let events: HistoryEvent[] = [];
    for (const [entry, line] of entriesOf<FullEntry>(transcriptOf(place, conversation))) {
      if (entry.type === "assistant" && isCopied(entry, conversation)) events = [];
      else if (!entry.forkedFrom && !entry.isSidechain) {
        const message = messageIn(eventOf(entry), line);
        if (message) events.push(message);
        if (withTools) events.push(...toolEventsOf(entry).map((event) => ({ ...event, line })));
      }
    }
    return events;
  },

  usage(place, conversation) {
    const path = transcriptOf(place, conversation);
    const { replies, ...cost } = readUsage(path, conversation);
    const subAgents = path ? transcriptsUnder(path.replace(/\.jsonl$/, "/subagents")) : [];
    // A side chain repeats the replies that it starts from. The conversation's own record of one counts, or the fullest.
    const others = subAgents.flatMap((path) => [...readUsage(path, conversation).replies])
      .sort(([, a], [, b]) => (a.output ?? 0) - (b.output ?? 0));
    return { ...cost, ...sumTokens(new Map([...others, ...replies]).values()) };
  },
};

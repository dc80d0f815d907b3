import { namesIn } from "../../platform/files.ts";
import { dirname } from "../../platform/paths.ts";
import type { ToolEvent } from "../events.ts";
import {
  entriesOf,
  type History,
  type HistoryEvent,
  messageIn,
  sumTokens,
  type Tokens,
  transcriptAt,
} from "../history.ts";
import { chatOf, type Entry, eventOf, SUMMARY_RECEIPT } from "./chats.ts";

interface FullEntry extends Entry {
  /** `input` includes `cached`. `output` leaves out `thoughts`, and `tool` is further input. */
  tokens?: { input?: number; cached?: number; tool?: number; output?: number; thoughts?: number } | null;
}

function tokensIn(path: string): Tokens {
  const replies = new Map<unknown, Partial<Tokens>>();
  for (const [{ id, tokens }, line] of entriesOf<FullEntry>(path)) {
    if (!tokens) continue;
    const { input = 0, cached = 0, tool = 0, output = 0, thoughts = 0 } = tokens;
    replies.set(id ?? line, { input: input - cached + tool, cacheRead: cached, output: output + thoughts });
  }
  return sumTokens(replies.values());
}

const ENDED = ["success", "error", "cancelled"];

export function toolEventsOf({ toolCalls = [] }: Entry): ToolEvent[] {
  return toolCalls.flatMap(({ id = "", name = "", args: input, status = "", result }): ToolEvent[] => {
    const call = { type: "tool_call", id, name, input } as const;
    if (!ENDED.includes(status)) return [call];
    const { output = "", error } = result?.[0]?.functionResponse?.response ?? {};
    return [call, { type: "tool_result", id, output: error ?? output, isError: status !== "success" }];
  });
}

export const history: History = {
  find: (place, conversation) => transcriptAt(chatOf(place, conversation)),

  events(place, conversation, { withTools }) {
    const byId = new Map<unknown, HistoryEvent[]>();
    for (const [entry, line] of entriesOf<FullEntry>(chatOf(place, conversation))) {
      const tools = withTools ? toolEventsOf(entry).map((event) => ({ ...event, line })) : [];
      const events = [messageIn(eventOf(entry), line) ?? [], tools].flat();
      if (events.length > 0) byId.set(entry.id ?? line, events);
    }
    const isReceipt = (event: HistoryEvent | undefined): boolean =>
      event?.type === "text" && event.text === SUMMARY_RECEIPT;
    return [...byId.values()].flat().filter((event, index, all) => !isReceipt(event) && !isReceipt(all[index + 1]));
  },

  usage(place, conversation) {
    const chat = chatOf(place, conversation);
    if (!chat) return sumTokens([]);
    const folder = `${dirname(chat)}/${conversation}`;
    const subAgents = namesIn(folder).filter((name) => name.endsWith(".jsonl")).map((name) => `${folder}/${name}`);
    return sumTokens([chat, ...subAgents].map(tokensIn));
  },
};

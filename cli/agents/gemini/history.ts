import { namesIn, readText, unlessUnreadable } from "../../platform/files.ts";
import { dirname } from "../../platform/paths.ts";
import type { ToolEvent } from "../events.ts";
import { entriesOf, type History, type HistoryEvent, messageIn, type ModelCall, transcriptAt } from "../history.ts";
import type { Place } from "../probe.ts";
import { TranscriptFold } from "../transcript_fold.ts";
import { chatOf, type Entry, eventOf, SUMMARY_RECEIPT } from "./chats.ts";
import { geminiFolder } from "./home.ts";

interface FullEntry extends Entry {
  model?: string;
  /** `input` includes `cached`. `output` leaves out `thoughts`, and `tool` is further input. */
  tokens?: { input?: number; cached?: number; tool?: number; output?: number; thoughts?: number } | null;
}

/** A reply is written again whenever it changes. */
const REPLIES = new TranscriptFold<Map<unknown, ModelCall>, FullEntry>();

function callsIn(path: string): ModelCall[] {
  const replies = REPLIES.read(path, new Map(), (replies, { id, tokens, model, timestamp = "" }) => {
    if (!tokens) return;
    const { input = 0, cached = 0, tool = 0, output = 0, thoughts = 0 } = tokens;
    const counts = { input: input - cached + tool, cacheRead: cached, cacheWrite: 0, output: output + thoughts };
    replies.set(id ?? Symbol(), { ...counts, model, at: Date.parse(timestamp) });
  });
  return [...replies.values()];
}

function isMetered(place: Place): boolean {
  const settings = unlessUnreadable(() => readText(`${geminiFolder(place)}/settings.json`));
  return /"selectedType"\s*:\s*"(gemini-api-key|vertex-ai)"/.test(settings ?? "");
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
    if (!chat) return { calls: [], isMetered: false };
    const folder = `${dirname(chat)}/${conversation}`;
    const subAgents = namesIn(folder).filter((name) => name.endsWith(".jsonl")).map((name) => `${folder}/${name}`);
    return { calls: [chat, ...subAgents].flatMap(callsIn), isMetered: isMetered(place) };
  },
};

import { modifiedAt, namesIn, readText, unlessUnreadable } from "../../platform/files.ts";
import { dirname, isWithin } from "../../platform/paths.ts";
import type { ToolEvent } from "../events.ts";
import { entriesOf, type History, type HistoryEvent, messageIn, type ModelCall, transcriptAt } from "../history.ts";
import type { Place } from "../probe.ts";
import { entriesFrom, TranscriptFold } from "../transcript_fold.ts";
import { chatOf, chatsFolders, chatsIn, type Entry, eventOf, hasTurns, idOf, SUMMARY_RECEIPT } from "./chats.ts";
import { geminiFolder } from "./home.ts";

interface FullEntry extends Entry {
  model?: string;
  /** `input` includes `cached`. `output` leaves out `thoughts`, and `tool` is further input. */
  tokens?: { input?: number; cached?: number; tool?: number; output?: number; thoughts?: number } | null;
}

const IMPORT_BYTES = 64 * 1024;

/** A reply is written again whenever it changes. */
const REPLIES = new TranscriptFold<Map<unknown, ModelCall>, FullEntry>();

/** When a fork was made. It begins with a note of the import, and what it has copied keeps its earlier time. */
function importedAt(path: string | undefined): number {
  const [first] = entriesOf<Entry>(path, { to: IMPORT_BYTES }).find(([{ id }]) => id) ?? [];
  return first?.id?.startsWith("import-") ? Date.parse(first.timestamp ?? "") : 0;
}

function callsIn(path: string): ModelCall[] {
  const replies = REPLIES.read(path, new Map(), (replies, { id, tokens, model, timestamp = "" }) => {
    if (!tokens) return;
    const { input = 0, cached = 0, tool = 0, output = 0, thoughts = 0 } = tokens;
    const counts = { input: input - cached + tool, cacheRead: cached, cacheWrite: 0, output: output + thoughts };
    replies.set(id ?? Symbol(), { ...counts, model, at: Date.parse(timestamp) });
  });
  const since = importedAt(path);
  return [...replies.values()].filter(({ at = since }) => !(at < since));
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

  list: (place) =>
    [...chatsFolders(place)].filter(([cwd]) => isWithin(cwd, place.cwd)).flatMap(([cwd, folder]) =>
      chatsIn(folder).flatMap(({ path }) => {
        const id = idOf(path);
        return id && hasTurns(path) ? { id, cwd, updatedAt: modifiedAt(path) } : [];
      })
    ),

  folderOf: (place, conversation) =>
    [...chatsFolders(place)].find(([, folder]) =>
      chatsIn(folder).some(({ path, shortId }) => conversation.startsWith(shortId) && idOf(path) === conversation)
    )?.[0],

  events(place, conversation, { withTools, withCopied, isFollowed }) {
    const path = chatOf(place, conversation);
    const since = withCopied ? 0 : importedAt(path);
    const byId = new Map<unknown, HistoryEvent[]>();
    for (const [entry, line] of entriesFrom<FullEntry>(path, isFollowed)) {
      if (Date.parse(entry.timestamp ?? "") < since) continue;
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

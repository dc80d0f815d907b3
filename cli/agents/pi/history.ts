import { modifiedAt, unlessUnreadable } from "../../platform/files.ts";
import { isWithin } from "../../platform/paths.ts";
import type { ToolEvent } from "../events.ts";
import { entriesOf, type History, type HistoryEvent, messageIn, type ModelCall, transcriptAt } from "../history.ts";
import { entriesFrom, TranscriptFold } from "../transcript_fold.ts";
import { textOf } from "../turns.ts";
import { allSessionsFolders, type Entry, eventOf, sessionOf, sessionsIn } from "./sessions.ts";

const HEADER_BYTES = 16_384;

interface Header {
  type?: string;
  timestamp?: string;
  cwd?: string;
  parentSession?: string;
}

/** A reply has these, and so has an entry for a summary or for keeping the cache warm. */
interface Billed {
  model?: string;
  provider?: string;
  usage?: {
    input?: number;
    output?: number;
    cacheRead?: number;
    cacheWrite?: number;
    cacheWrite1h?: number;
    cost?: { total?: number };
  };
}

interface ToolMessage {
  role?: string;
  toolCallId?: string;
  isError?: boolean;
  content?: string | { type?: string; text?: string; id?: string; name?: string; arguments?: unknown }[];
}

function headerOf(path: string | undefined): Header | undefined {
  const [first] = unlessUnreadable(() => [...entriesOf<Header>(path, { to: HEADER_BYTES })]) ?? [];
  return first?.[0].type === "session" ? first[0] : undefined;
}

/** What a fork has copied keeps its time, which is before the fork's own. */
function copiedUntil(header: Header | undefined): string {
  return header?.parentSession && header.timestamp || "";
}

export function toolEventsOf(entry: Entry): ToolEvent[] {
  const { role, toolCallId = "", isError = false, content } = entry.message as ToolMessage | undefined ?? {};
  if (role === "toolResult") return [{ type: "tool_result", id: toolCallId, output: textOf(content), isError }];
  return (Array.isArray(content) ? content : []).filter(({ type }) => type === "toolCall")
    .map(({ id = "", name = "", arguments: input }) => ({ type: "tool_call", id, name, input }));
}

const CALLS = new TranscriptFold<{ calls: ModelCall[]; from: string }, Header & Billed & { message?: Billed }>();

function callsIn(path: string): ModelCall[] {
  return CALLS.read(path, { calls: [], from: "" }, (state, entry) => {
    if (entry.type === "session") state.from = copiedUntil(entry);
    const { usage, model = state.calls.at(-1)?.model, provider } = entry.message ?? entry;
    const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0, cacheWrite1h, cost } = usage ?? {};
    const { timestamp = "" } = entry;
    if (timestamp < state.from || input + output + cacheRead + cacheWrite === 0) return;
    const tokens = { input, output, cacheRead, cacheWrite, cacheWriteForHour: cacheWrite1h };
    // A model whose prices it has not been told costs 0 there.
    state.calls.push({ ...tokens, model, provider, at: Date.parse(timestamp), cost: cost?.total || undefined });
  }).calls;
}

export const history: History = {
  find: (place, conversation) => transcriptAt(sessionOf(place, conversation)),

  list: (place) =>
    allSessionsFolders(place).flatMap(sessionsIn).flatMap(({ id, path }) => {
      const cwd = headerOf(path)?.cwd;
      return cwd && isWithin(cwd, place.cwd) ? { id, cwd, updatedAt: modifiedAt(path) } : [];
    }),

  folderOf: (place, conversation) => headerOf(sessionOf(place, conversation))?.cwd,

  events(place, conversation, { withTools, withCopied, isFollowed }) {
    const path = sessionOf(place, conversation);
    const from = withCopied ? "" : copiedUntil(headerOf(path));
    return entriesFrom<Entry>(path, isFollowed).filter(([{ timestamp = "" }]) => timestamp >= from)
      .flatMap(([entry, line]): HistoryEvent[] => {
        const tools = withTools ? toolEventsOf(entry).map((event) => ({ ...event, line })) : [];
        return [messageIn(eventOf(entry), line) ?? [], tools].flat();
      }).toArray();
  },

  usage(place, conversation) {
    const path = sessionOf(place, conversation);
    return { calls: path ? [...callsIn(path)] : [], isMetered: false };
  },
};

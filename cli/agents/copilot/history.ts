import { modifiedAt, namesIn } from "../../platform/files.ts";
import { isWithin } from "../../platform/paths.ts";
import type { ToolEvent } from "../events.ts";
import { type History, type HistoryEvent, messageIn, type ModelCall, transcriptAt } from "../history.ts";
import { entriesFrom, TranscriptFold } from "../transcript_fold.ts";
import { type Entry, eventOf, sessionFolder, sessionsFolder, transcriptOf, workspaceValue } from "./transcript.ts";

interface Counts {
  model?: string;
  /** Includes the tokens that were read from the cache or written to it. */
  inputTokens?: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  outputTokens?: number;
  isByok?: boolean;
}

type FullEntry = Entry & {
  data?: {
    toolCallId?: string;
    success?: boolean;
    result?: { content?: string; kind?: string };
    error?: { message?: string };
    usage?: Counts;
  };
};

export function toolEventsOf({ type, data = {} }: FullEntry): ToolEvent[] {
  const { toolRequests = [], toolCallId: id = "", success, result, error } = data;
  if (type === "tool.execution_complete") {
    return [{ type: "tool_result", id, output: result?.content ?? error?.message ?? "", isError: !success }];
  }
  // A call whose dialog is closed with Escape gets no other result.
  if (type === "permission.completed" && result?.kind === "cancelled") {
    return [{ type: "tool_result", id, output: "Cancelled by the user", isError: true }];
  }
  return toolRequests.map(({ toolCallId: id = "", name = "", arguments: input }) => ({
    type: "tool_call",
    id,
    name,
    input,
  }));
}

interface Calls {
  /** A fork's first event is dated at the fork, and so what it copied is older than that. */
  startedAt: number;
  calls: ModelCall[];
  /** With a key of the user's own. Otherwise a subscription pays. */
  isMetered: boolean;
}

const CALLS = new TranscriptFold<Calls, FullEntry>();

function addCall(state: Calls, { type, timestamp = "", data }: FullEntry): void {
  const at = Date.parse(timestamp);
  if (type === "session.start") state.startedAt = at;
  if (type !== "session.usage_record" || !data?.usage || at < state.startedAt) return;
  const { model, inputTokens = 0, cacheReadTokens: cacheRead = 0, cacheWriteTokens: cacheWrite = 0 } = data.usage;
  const input = Math.max(0, inputTokens - cacheRead - cacheWrite);
  state.calls.push({ model, at, input, cacheRead, cacheWrite, output: data.usage.outputTokens ?? 0 });
  state.isMetered = data.usage.isByok === true;
}

export const history: History = {
  find: (place, conversation) => transcriptAt(transcriptOf(place, conversation)),

  list: (place) =>
    namesIn(sessionsFolder(place)).flatMap((id) => {
      const path = !id.startsWith(".") && transcriptOf(place, id);
      const cwd = path && workspaceValue(place, id, "cwd");
      return path && cwd && isWithin(cwd, place.cwd) ? { id, cwd, updatedAt: modifiedAt(path) } : [];
    }),

  folderOf: (place, conversation) => transcriptOf(place, conversation) && workspaceValue(place, conversation, "cwd"),

  events(place, conversation, { withTools, withCopied, isFollowed }) {
    const events: HistoryEvent[] = [];
    let startedAt = 0;
    for (const [entry, line] of entriesFrom<FullEntry>(transcriptOf(place, conversation), isFollowed)) {
      const at = Date.parse(entry.timestamp ?? "");
      if (entry.type === "session.start" && !withCopied) startedAt = at;
      if (entry.agentId || at < startedAt) continue;
      const message = messageIn(eventOf(entry, sessionFolder(place, conversation)), line);
      if (message) events.push(message);
      if (withTools) events.push(...toolEventsOf(entry).map((event) => ({ ...event, line })));
    }
    return events;
  },

  usage(place, conversation) {
    const path = transcriptOf(place, conversation);
    const none = { startedAt: 0, calls: [], isMetered: false };
    const { calls, isMetered } = path ? CALLS.read(path, none, addCall) : none;
    return { calls: [...calls], isMetered };
  },
};

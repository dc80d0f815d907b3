import { modifiedAt, namesIn } from "../../platform/files.ts";
import { isWithin } from "../../platform/paths.ts";
import type { ToolEvent } from "../events.ts";
import { type History, type HistoryEvent, messageIn, type ModelCall, transcriptAt } from "../history.ts";
import type { Place } from "../probe.ts";
import {
  blocksOf,
  conversationIds,
  manifestOf,
  type Message,
  messagesAt,
  messagesOf,
  messagesPath,
  sessionsFolder,
} from "./sessions.ts";
import { eventOf } from "./turns.ts";

/** A tool that takes several commands or files gives a result for each. */
function resultsIn(content: unknown): { output: string; hasFailed: boolean } {
  const results: { result?: unknown; text?: string; error?: string; success?: boolean }[] = Array.isArray(content)
    ? content
    : [{ result: content }];
  const texts = results.flatMap(({ result, text, error }) => [result ?? text, error]).filter(Boolean);
  return {
    output: texts.map((text) => typeof text === "string" ? text : JSON.stringify(text)).join("\n"),
    hasFailed: results.some(({ success }) => success === false),
  };
}

export function toolEventsOf(message: Message): ToolEvent[] {
  return blocksOf(message).flatMap(
    ({ type, id = "", name = "", input, tool_use_id, content, is_error }): ToolEvent[] => {
      if (type === "tool_use") return [{ type: "tool_call", id, name, input }];
      if (!tool_use_id) return [];
      const { output, hasFailed } = resultsIn(content);
      return [{ type: "tool_result", id: tool_use_id, output, isError: is_error === true || hasFailed }];
    },
  );
}

/** The conversation's own messages, and those of each of its sub-agents. */
export function transcriptsOf(place: Place, conversation: string): string[] {
  const folder = `${sessionsFolder(place)}/${conversation}`;
  return namesIn(folder).filter((name) => name.endsWith(".messages.json")).map((name) => `${folder}/${name}`);
}

/** What a fork copied is older than this. */
function forkedAt(place: Place, conversation: string): number {
  return Date.parse(manifestOf(place, conversation)?.metadata?.fork?.forkedAt ?? "") || 0;
}

function callOf({ ts, modelInfo, metrics }: Message): ModelCall[] {
  if (!metrics) return [];
  const { inputTokens = 0, cacheReadTokens: cacheRead = 0, cacheWriteTokens: cacheWrite = 0, cost } = metrics;
  return [{
    model: modelInfo?.id,
    provider: modelInfo?.provider,
    at: ts,
    input: Math.max(0, inputTokens - cacheRead - cacheWrite),
    cacheRead,
    cacheWrite,
    output: metrics.outputTokens ?? 0,
    cost: cost || undefined,
  }];
}

export const history: History = {
  find: (place, conversation) => transcriptAt(messagesPath(place, conversation)),

  list: (place) =>
    conversationIds(place).flatMap((id) => {
      const [cwd, updatedAt] = [manifestOf(place, id)?.cwd, modifiedAt(messagesPath(place, id))];
      return cwd && updatedAt && isWithin(cwd, place.cwd) ? { id, cwd, updatedAt } : [];
    }),

  folderOf: (place, conversation) => manifestOf(place, conversation)?.cwd,

  events(place, conversation, { withTools, withCopied }) {
    const since = withCopied ? 0 : forkedAt(place, conversation);
    return messagesOf(place, conversation).flatMap((message, at): HistoryEvent[] => {
      if ((message.ts ?? 0) < since) return [];
      const line = at + 1;
      const said = messageIn(eventOf(message), line);
      const tools = withTools ? toolEventsOf(message).map((event) => ({ ...event, line })) : [];
      return [...said ? [said] : [], ...tools];
    });
  },

  usage(place, conversation) {
    const since = forkedAt(place, conversation);
    const calls = transcriptsOf(place, conversation).flatMap((path) => messagesAt(path))
      .filter(({ ts = 0 }) => ts >= since).flatMap(callOf);
    return { calls, isMetered: false };
  },
};

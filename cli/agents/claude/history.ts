import { modifiedAt, namesIn, readText, statOf, unlessUnreadable } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { basename, dirname, isWithin } from "../../platform/paths.ts";
import type { ToolEvent } from "../events.ts";
import {
  entriesOf,
  type History,
  type HistoryEvent,
  type ListedConversation,
  messageIn,
  type ModelCall,
  sumTokens,
  transcriptAt,
  type Usage,
} from "../history.ts";
import type { Place } from "../probe.ts";
import { entriesFrom, TranscriptFold } from "../transcript_fold.ts";
import { type Content, textOf } from "../turns.ts";
import { configFolder } from "./session_file.ts";
import { type Entry, eventOf, transcriptFolder, transcriptOf } from "./transcript.ts";

interface Counts {
  input_tokens?: number;
  cache_read_input_tokens?: number;
  cache_creation_input_tokens?: number;
  cache_creation?: { ephemeral_1h_input_tokens?: number } | null;
  output_tokens?: number;
  server_tool_use?: { web_search_requests?: number } | null;
  speed?: string | null;
}

type FullEntry = Entry & {
  sessionId?: string;
  requestSessionId?: string;
  forkedFrom?: object;
  startTime?: number;
  totalCostUSD?: number;
  hasUnknownModelCost?: boolean;
  message?: { id?: string; model?: string; usage?: Counts };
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

interface Replies extends Pick<Usage, "recorded"> {
  /** A reply has a line for each of its blocks, and the last has the final counts. */
  byId: Map<unknown, ModelCall>;
  copiedUntil: number;
}

const REPLIES = new TranscriptFold<Replies, FullEntry>();

function callOf({ message, timestamp = "" }: FullEntry, counts: Counts): ModelCall {
  return {
    model: message?.model,
    at: Date.parse(timestamp),
    tier: counts.speed ?? undefined,
    input: counts.input_tokens ?? 0,
    cacheRead: counts.cache_read_input_tokens ?? 0,
    cacheWrite: counts.cache_creation_input_tokens ?? 0,
    cacheWriteForHour: counts.cache_creation?.ephemeral_1h_input_tokens,
    output: counts.output_tokens ?? 0,
    webSearches: counts.server_tool_use?.web_search_requests,
  };
}

function repliesIn(path: string, conversation: string): Replies {
  return REPLIES.read(path, { byId: new Map(), copiedUntil: 0 }, (replies, entry) => {
    const counts = entry.type === "assistant" && !entry.isApiErrorMessage && entry.message?.usage;
    const id = entry.message?.id ?? Symbol();
    if (isCopied(entry, conversation)) {
      replies.copiedUntil = Date.parse(entry.timestamp ?? "") || replies.copiedUntil;
      // It is the parent's, also where a side chain of the fork repeats it.
      if (counts) replies.byId.set(id, sumTokens([]));
    } else if (counts) {
      replies.byId.set(id, callOf(entry, counts));
      if (replies.recorded) replies.recorded = { ...replies.recorded, isBehind: true };
    } else if (entry.type === "cost-state" && (entry.startTime ?? 0) >= replies.copiedUntil) {
      // A running total, written as Claude Code leaves the conversation. One begun before a fork has the parent's in it.
      // For a model that it does not know, it guesses a price.
      const cost = !entry.hasUnknownModelCost && entry.totalCostUSD;
      if (cost) replies.recorded = { cost, isBehind: false };
    }
  });
}

/** A transcript does not say how it is paid for. It is by the token if Claude Code knows of a key, and of no account. */
function isMetered(place: Place): boolean {
  type State = { oauthAccount?: object; primaryApiKey?: string; customApiKeyResponses?: { approved?: string[] } };
  const folder = place.settings.CLAUDE_CONFIG_DIR ? configFolder(place) : place.settings.HOME;
  const state = parseObject<State>(unlessUnreadable(() => readText(`${folder}/.claude.json`)));
  return !state?.oauthAccount && Boolean(state?.primaryApiKey || state?.customApiKeyResponses?.approved?.length);
}

function folderIn(path: string | undefined): string | undefined {
  return entriesOf<{ cwd?: string }>(path).find(([{ cwd }]) => cwd)?.[0].cwd;
}

/** A folder of transcripts is named after the folder that they were held in, with a dash for each other character. */
function list(place: Place): ListedConversation[] {
  const own = transcriptFolder(place);
  const folders = namesIn(dirname(own)).map((name) => `${dirname(own)}/${name}`).filter((path) => path.startsWith(own));
  return folders.flatMap((folder) => {
    const paths = namesIn(folder).filter((name) => name.endsWith(".jsonl")).map((name) => `${folder}/${name}`);
    // A fork begins with the lines of its parent, which may have been elsewhere.
    const cwd = paths.values().map(folderIn).find((cwd) => cwd && transcriptFolder({ ...place, cwd }) === folder) ??
      (folder === own ? place.cwd : undefined);
    if (!cwd || !isWithin(cwd, place.cwd)) return [];
    return paths.map((path) => ({ id: basename(path).slice(0, -".jsonl".length), cwd, updatedAt: modifiedAt(path) }));
  });
}

export const history: History = {
  find: (place, conversation) => transcriptAt(transcriptOf(place, conversation)),
  list,

  folderOf(place, conversation) {
    const path = transcriptOf(place, conversation);
    const isOwn = (cwd: string | undefined): boolean =>
      cwd !== undefined && transcriptFolder({ ...place, cwd }) === dirname(path ?? "");
    return entriesOf<{ cwd?: string }>(path).map(([{ cwd }]) => cwd).find(isOwn) ?? folderIn(path);
  },

  events(place, conversation, { withTools, withCopied, isFollowed }) {
    let events: HistoryEvent[] = [];
    for (const [entry, line] of entriesFrom<FullEntry>(transcriptOf(place, conversation), isFollowed)) {
      if (!withCopied && entry.type === "assistant" && isCopied(entry, conversation)) events = [];
      else if ((withCopied || !entry.forkedFrom) && !entry.isSidechain) {
        const message = messageIn(eventOf(entry), line);
        if (message) events.push(message);
        if (withTools) events.push(...toolEventsOf(entry).map((event) => ({ ...event, line })));
      }
    }
    return events;
  },

  usage(place, conversation) {
    const path = transcriptOf(place, conversation);
    if (!path) return { calls: [], isMetered: false };
    const { byId, recorded } = repliesIn(path, conversation);
    // A side chain repeats the replies that it starts from. The conversation's own record of one counts, or the fullest.
    const others = transcriptsUnder(path.replace(/\.jsonl$/, "/subagents"))
      .flatMap((path) => [...repliesIn(path, conversation).byId]).sort(([, a], [, b]) => a.output - b.output);
    return { calls: [...new Map([...others, ...byId]).values()], recorded, isMetered: isMetered(place) };
  },
};

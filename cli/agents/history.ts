import { statOf } from "../platform/files.ts";
import { parseObject } from "../platform/json_lines.ts";
import type { AgentEvent } from "./events.ts";
import type { Place } from "./probe.ts";

const READ_BYTES = 1024 * 1024;

export interface Transcript {
  path: string;
  /** Changes whenever the conversation does. */
  stamp: string;
}

export type HistoryEvent = (AgentEvent | { type: "prompt"; text: string }) & {
  /** Its line in the transcript or, in a database or in several files, a number for its place in the conversation. */
  line: number;
};

export type Message = Extract<HistoryEvent, { text: string }>;

/** Tokens of four kinds that do not overlap. Reasoning counts as output, which is how vendors bill it. */
export interface Tokens {
  input: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
}

/** One request to a model. */
export interface ModelCall extends Tokens {
  model?: string | undefined;
  /** Who served the model, for an agent that can use many. */
  provider?: string | undefined;
  at?: number | undefined;
  /** The service tier or speed, by the vendor's name for it. */
  tier?: string | undefined;
  /** The part of `cacheWrite` that is kept for an hour, which costs more. */
  cacheWriteForHour?: number | undefined;
  webSearches?: number | undefined;
  /** In US dollars, where the agent itself has recorded one. */
  cost?: number | undefined;
}

export interface Usage {
  calls: ModelCall[];
  /** The agent's own total in US dollars. It `isBehind` if calls have been made since it was written. */
  recorded?: { cost: number; isBehind: boolean } | undefined;
  /** The login is known to pay by the token. */
  isMetered: boolean;
}

export interface ListedConversation {
  id: string;
  cwd: string;
  /** In epoch milliseconds. */
  updatedAt: number;
  /** The id under which its vendor's own files have it too. */
  alias?: string;
}

export interface EventOptions {
  /** Tool output can be huge, so without this tools may be left out. */
  withTools: boolean;
  /** A fork's events begin with those that it copied from its parent. */
  withCopied?: boolean;
  /** It is asked for at each change, so what was parsed is kept for a while. `line` then skips lines that are no JSON. */
  isFollowed?: boolean;
}

/** Whole conversations of one agent CLI. What a fork copied from its parent is no part of the fork. */
export interface History {
  find(place: Place, conversation: string): Transcript | undefined;
  /** The conversations that were held in the place's folder or below it, in any order, and none of a sub-agent. */
  list(place: Place): ListedConversation[];
  /** The folder that a conversation was held in, whichever `place` names. */
  folderOf(place: Place, conversation: string): string | undefined;
  /** Oldest first, with no thoughts or sub-agents. */
  events(place: Place, conversation: string, options: EventOptions): HistoryEvent[];
  /** Sub-agents included. It is quick to call again. */
  usage(place: Place, conversation: string): Usage;
}

export function sumTokens(all: Iterable<Partial<Tokens>>): Tokens {
  const sum = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 };
  for (const tokens of all) {
    for (const kind of ["input", "cacheRead", "cacheWrite", "output"] as const) sum[kind] += tokens[kind] ?? 0;
  }
  return sum;
}

export function transcriptAt(path: string | undefined): Transcript | undefined {
  const info = path && statOf(path);
  return info ? { path, stamp: `${info.size} ${info.mtime?.getTime()}` } : undefined;
}

/** The entries of a JSON Lines transcript, or of a range of its bytes, with line numbers. It is never in memory whole. */
export function* entriesOf<Entry extends object>(
  path: string | undefined,
  { from = 0, to = Infinity } = {},
): Generator<[Entry, number]> {
  if (!path) return;
  using file = Deno.openSync(path);
  let left = to - file.seekSync(from, Deno.SeekMode.Start);
  const bytes = new Uint8Array(Math.min(READ_BYTES, left));
  const decoder = new TextDecoder();
  let unfinished = "";
  for (let count: number | null = 0, number = 0; count !== null;) {
    count = left > 0 ? file.readSync(bytes.subarray(0, left)) : null;
    left -= count ?? 0;
    const lines = (count === null ? "\n" : decoder.decode(bytes.subarray(0, count), { stream: true })).split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      const entry = parseObject<Entry>(line);
      number++;
      if (entry) yield [entry, number];
    }
  }
}

/** The message, if any, that an event of a turn holds. */
export function messageIn(event: { prompt?: string; reply?: string } | undefined, line: number): Message | undefined {
  if (event?.prompt) return { type: "prompt", line, text: event.prompt };
  return event?.reply ? { type: "text", line, text: event.reply } : undefined;
}

import { readLastLines } from "../platform/json_lines.ts";

/** `limit` is a quota, a rate limit or an overload. `api` is any error of the service but those and a failed login. */
export type Cause = "limit" | "login" | "api";

/** A prompt and what came of it, as far as the transcript tells. */
export interface Turn {
  /** Undefined if the turn began further back than was read. */
  prompt: string | undefined;
  startedAt: number;
  updatedAt: number;
  /** How it ended, should the agent now be at rest. While the agent works this can still change. */
  outcome: "open" | "completed" | "failed" | "interrupted";
  /** The agent's last message. */
  reply?: string | undefined;
  error?: string | undefined;
  /** Set if it was the model's service that failed it. */
  cause?: Cause | undefined;
  retryAt?: number | undefined;
}

/** What one transcript entry means. A `prompt` begins a turn; anything else updates the current one. */
export type TurnEvent = { at: number } & Partial<Omit<Turn, "startedAt" | "updatedAt">>;

export function foldTurns(events: readonly TurnEvent[]): Turn[] {
  const turns: Turn[] = [];
  for (const { at, ...change } of events) {
    const current = turns.at(-1);
    // Some transcripts write a message again to update it.
    if (change.prompt !== undefined && current && at <= current.startedAt && current.prompt !== undefined) continue;
    if (current && change.prompt === undefined) Object.assign(current, change, { updatedAt: at });
    else turns.push({ prompt: undefined, startedAt: at, updatedAt: at, outcome: "open", ...change });
  }
  return turns;
}

/** Reads a JSON Lines transcript from its end, back to an entry older than `since`. */
export function readTranscript<Entry extends object>(
  path: string | undefined,
  since: number,
  eventOf: (entry: Entry, before: Entry | undefined) => TurnEvent | undefined,
): Turn[] {
  if (!path) return [];
  const eventsOf = (entries: Entry[]): TurnEvent[] =>
    entries.flatMap((entry, at) => eventOf(entry, entries[at - 1]) ?? []);
  return foldTurns(eventsOf(readLastLines<Entry>(path, (entries) => eventsOf(entries).some(({ at }) => at < since))));
}

export type Content = string | readonly { type?: string; text?: string; thought?: boolean }[] | undefined;

/** The words of a message, which vendors store as a string or as a list of parts. */
export function textOf(content: Content): string {
  if (typeof content === "string") return content;
  return Array.isArray(content) ? content.flatMap((part) => (!part.thought && part.text) || []).join("\n") : "";
}

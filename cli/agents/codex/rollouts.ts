// A rollout is Codex's transcript file. Editing an earlier prompt starts another one for the same thread.
import { namesIn, readRange } from "../../platform/files.ts";
import { parseObject, readLastLines } from "../../platform/json_lines.ts";
import { absolute } from "../../platform/paths.ts";
import { causeOfStatus } from "../faults.ts";
import { entriesOf } from "../history.ts";
import type { Place } from "../probe.ts";
import { type Cause, type Content, foldTurns, textOf, type Turn, type TurnEvent } from "../turns.ts";

interface TurnError {
  message?: string;
  /** A word, or an object whose one key is the word. */
  codex_error_info?: string | Record<string, { http_status_code?: number }>;
}

interface Window {
  used_percent?: number;
  resets_at?: number;
}

export interface Entry {
  type?: string;
  timestamp?: string;
  /** Its place in the conversation, which runs on from one rollout to the next. */
  ordinal?: number;
  payload?: {
    type?: string;
    item?: { type?: string; content?: Content };
    message?: string;
    call_id?: string;
    name?: string;
    namespace?: string;
    arguments?: string;
    input?: string;
    output?: Content;
    last_agent_message?: string | null;
    error?: TurnError | null;
    rate_limits?: { primary?: Window | null; secondary?: Window | null } | null;
  };
}

export interface Rollout {
  path: string;
  thread: string;
  /** The thread's own id, for its first rollout. */
  id: string;
}

/** The part of a rollout that belongs to a conversation: the entries before the ordinal `end`. */
export interface Segment extends Rollout {
  end: number;
}

export const DAY_MS = 86_400_000;
const NAME = /([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(?:_([\da-f-]{36}))?\.jsonl(?:\.zst)?$/;

export function codexFolder({ settings, cwd, headlessFolder }: Place): string {
  if (headlessFolder) return `${headlessFolder}/codex`;
  return absolute(settings.CODEX_HOME || `${settings.HOME}/.codex`, cwd);
}

/** An id is a version 7 UUID, which starts with the time at which it was made. */
export function createdAt(id: string): number {
  return parseInt(id.replace("-", "").slice(0, 12), 16) || 0;
}

function rolloutsIn(folder: string): Rollout[] {
  const names = new Set(namesIn(folder));
  return [...names].flatMap((name) => {
    const [, thread, id = thread] = NAME.exec(name) ?? [];
    // While Codex compresses or expands one there are both, and the plain one counts.
    const isTwin = name.endsWith(".zst") && names.has(name.slice(0, -".zst".length));
    return thread && id && !isTwin ? { path: `${folder}/${name}`, thread, id } : [];
  });
}

/** Those begun since a time, and some more: they are filed by local date, and a day covers any time zone. */
export function rolloutsSince(place: Place, time: number): Rollout[] {
  const root = `${codexFolder(place)}/sessions`;
  const first = `${root}/${new Date(time - DAY_MS).toISOString().slice(0, 10).replaceAll("-", "/")}`;
  const laterIn = (folder: string): string[] =>
    namesIn(folder).filter((name) => /^\d+$/.test(name)).map((name) => `${folder}/${name}`)
      .filter((path) => path >= first.slice(0, path.length));
  return laterIn(root).flatMap(laterIn).flatMap(laterIn).flatMap(rolloutsIn);
}

function archivedRollouts(place: Place): Rollout[] {
  return rolloutsIn(`${codexFolder(place)}/archived_sessions`);
}

export function newestOf(rollouts: readonly Rollout[], thread: string): Rollout | undefined {
  return rollouts.filter((rollout) => rollout.thread === thread).sort((a, b) => createdAt(b.id) - createdAt(a.id))[0];
}

/** Every rollout that could be of a thread, or of one begun after it. */
export function rolloutsFrom(place: Place, thread: string): Rollout[] {
  return [...rolloutsSince(place, createdAt(thread)), ...archivedRollouts(place)];
}

/** The one in which a thread goes on. */
export function currentRollout(place: Place, thread: string): Rollout | undefined {
  return newestOf(rolloutsSince(place, createdAt(thread)), thread) ?? newestOf(archivedRollouts(place), thread);
}

export function isCompressed({ path }: Rollout): boolean {
  return path.endsWith(".zst");
}

/** Its entries, each with its line number. */
export function* entriesIn<T extends object>(rollout: Rollout): Generator<[T, number]> {
  if (!isCompressed(rollout)) return yield* entriesOf<T>(rollout.path);
  // An import would add its cost to every command.
  const bytes = process.getBuiltinModule("node:zlib").zstdDecompressSync(Deno.readFileSync(rollout.path));
  for (let start = 0, number = 1; start < bytes.length; number++) {
    const end = bytes.indexOf("\n", start) + 1 || bytes.length;
    const entry = parseObject<T>(bytes.toString("utf8", start, end));
    if (entry) yield [entry, number];
    start = end;
  }
}

export function lastEntries<T extends object>(rollout: Rollout, isEnough: (entries: T[]) => boolean): T[] {
  if (isCompressed(rollout)) return Array.from(entriesIn<T>(rollout), ([entry]) => entry);
  return readLastLines(rollout.path, isEnough);
}

/** The text at the start of a rollout that is in use, and so not compressed. */
export function startOf({ path }: Rollout, bytes = 4096): string {
  return new TextDecoder().decode(readRange(path, 0, bytes));
}

/** A rollout and then those that it goes on from, which an edit or a fork names rather than copies. */
export function* lineageOf(place: Place, rollout: Rollout | undefined): Generator<Segment> {
  type Header = { payload?: { history_base?: { thread_id?: string; end_ordinal_exclusive?: number } | null } };
  const seen = new Set<string>();
  for (let end = Infinity; rollout && !seen.has(rollout.id);) {
    seen.add(rollout.id);
    yield { ...rollout, end };
    const [first] = entriesIn<Header>(rollout);
    const { thread_id: base, end_ordinal_exclusive: baseEnd = 0 } = first?.[0].payload?.history_base ?? {};
    rollout = base ? rolloutsFrom(place, base).find(({ id }) => id === base) : undefined;
    end = Math.min(end, baseEnd);
  }
}

export function readTurns(place: Place, conversation: string, since: number): Turn[] {
  const isEnough = (events: readonly TurnEvent[]): boolean => events.some(({ at }) => at < since);
  let events: TurnEvent[] = [];
  for (const segment of lineageOf(place, currentRollout(place, conversation))) {
    const eventsOf = (entries: Entry[]): TurnEvent[] =>
      entries.flatMap((entry) => ((entry.ordinal ?? 0) < segment.end && eventOf(entry)) || []);
    events = [...eventsOf(lastEntries<Entry>(segment, (entries) => isEnough(eventsOf(entries)))), ...events];
    if (isEnough(events)) break;
  }
  return foldTurns(events);
}

function causeOf({ message = "", codex_error_info: info = "" }: TurnError): Cause {
  if (typeof info !== "string") return causeOfStatus(Object.values(info ?? {})[0]?.http_status_code);
  if (/^(usage_limit_exceeded|rate_limit_exceeded|server_overloaded)$/.test(info)) return "limit";
  return info === "unauthorized" || message.startsWith("Missing environment variable") ? "login" : "api";
}

export function eventOf({ type, timestamp, payload }: Entry): TurnEvent | undefined {
  if (type !== "event_msg" || !payload) return undefined;
  const at = Date.parse(timestamp ?? "");
  switch (payload.type) {
    case "item_completed":
      return payload.item?.type === "UserMessage" ? { at, prompt: textOf(payload.item.content) } : undefined;
    case "user_message":
      return { at, prompt: payload.message ?? "" };
    case "turn_aborted":
      return { at, outcome: "interrupted" };
    case "token_count": {
      const { primary, secondary } = payload.rate_limits ?? {};
      const resets = [primary, secondary].map((window) => (window?.used_percent ?? 0) >= 100 && window?.resets_at || 0);
      return resets.some(Boolean) ? { at, retryAt: Math.max(...resets) * 1000 } : undefined;
    }
    case "task_complete":
      if (payload.error) return { at, outcome: "failed", error: payload.error.message, cause: causeOf(payload.error) };
      return { at, outcome: "completed", ...(payload.last_agent_message && { reply: payload.last_agent_message }) };
  }
}

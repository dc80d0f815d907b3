// Each conversation is a folder with two JSON files: a manifest, and the messages. Both are rewritten whole.
import { namesIn, readText } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { absolute } from "../../platform/paths.ts";
import { transcriptAt } from "../history.ts";
import type { Place } from "../probe.ts";

export interface Manifest {
  session_id?: string;
  pid?: number;
  status?: string;
  cwd?: string;
  metadata?: { fork?: { forkedAt?: string } };
}

export interface Block {
  type?: string;
  text?: string;
  id?: string;
  name?: string;
  input?: unknown;
  tool_use_id?: string;
  content?: unknown;
  is_error?: boolean;
}

export interface Message {
  role?: string;
  content?: string | Block[];
  ts?: number;
  metadata?: { displayRole?: string };
  modelInfo?: { id?: string; provider?: string };
  metrics?: {
    /** Includes the tokens that were read from the cache or written to it. */
    inputTokens?: number;
    cacheReadTokens?: number;
    cacheWriteTokens?: number;
    outputTokens?: number;
    cost?: number;
  };
}

/** The watcher reads the same few files again and again. */
const KEPT_FILES = 32;
const parsed = new Map<string, { stamp: string; messages: readonly Message[] }>();

/** In what Cline calls its sandbox mode, one variable moves all of its data, and it uses no hub. */
function isSelfContained({ settings }: Place): boolean {
  return settings.CLINE_SANDBOX === "1";
}

export function clineFolder({ settings, cwd }: Place): string {
  return absolute(settings.CLINE_DIR || `${settings.HOME}/.cline`, cwd);
}

export function dataFolder(place: Place): string {
  const { CLINE_SANDBOX_DATA_DIR: own = "/tmp/cline-sandbox", CLINE_DATA_DIR: usual } = place.settings;
  return absolute(isSelfContained(place) ? own : usual || `${clineFolder(place)}/data`, place.cwd);
}

export function sessionsFolder(place: Place): string {
  const moved = !isSelfContained(place) && place.settings.CLINE_SESSION_DATA_DIR;
  return moved ? absolute(moved, place.cwd) : `${dataFolder(place)}/sessions`;
}

export function manifestPath(place: Place, conversation: string): string {
  return `${sessionsFolder(place)}/${conversation}/${conversation}.json`;
}

export function messagesPath(place: Place, conversation: string): string {
  return `${sessionsFolder(place)}/${conversation}/${conversation}.messages.json`;
}

export function manifestOf(place: Place, conversation: string): Manifest | undefined {
  return parseObject<Manifest>(readText(manifestPath(place, conversation)));
}

/** Newest first: an id starts with the time at which it was made. */
export function conversationIds(place: Place): string[] {
  return namesIn(sessionsFolder(place)).filter((name) => /^\w[\w-]*$/.test(name)).sort().reverse();
}

export function messagesAt(path: string): readonly Message[] {
  const stamp = transcriptAt(path)?.stamp;
  const known = parsed.get(path);
  if (!stamp || known?.stamp === stamp) return stamp && known ? known.messages : [];
  const messages = parseObject<{ messages?: Message[] }>(readText(path))?.messages;
  // It is written in place, so it can be caught half-written.
  if (!Array.isArray(messages)) return known?.messages ?? [];
  if (parsed.size >= KEPT_FILES) parsed.clear();
  parsed.set(path, { stamp, messages });
  return messages;
}

export function messagesOf(place: Place, conversation: string): readonly Message[] {
  return messagesAt(messagesPath(place, conversation));
}

export function blocksOf({ content }: Message): Block[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content ?? [];
}

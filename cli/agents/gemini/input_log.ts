// Gemini gives no sign of `/clear` or `/resume`. It does log each line that is submitted, under the id that it started with.
import { readText } from "../../platform/files.ts";
import { parseLines, parseObject } from "../../platform/json_lines.ts";
import { dirname } from "../../platform/paths.ts";
import type { Place } from "../probe.ts";
import { isSamePrompt } from "../text_match.ts";
import { chatOf, chatsFolder, conversationsSince, readTurns } from "./chats.ts";

const CLEAR = /^\/(clear|new)\b/;
const PICK = /^\/(resume|chat)\b/;
/** A prompt is in the log this long before it is in the chat, at most. */
const LOGGED_AHEAD_MS = 30_000;

interface Input {
  sessionId: string;
  message: string;
  at: number;
}

function inputsIn(place: Place): Input[] {
  const folder = chatsFolder(place);
  const text = (folder && readText(`${dirname(folder)}/logs.json`)) || "[]";
  const { list = [] } = parseObject<{ list?: (Input & { timestamp: string })[] }>(`{"list":${text}}`) ?? {};
  return list.map((input) => ({ ...input, at: Date.parse(input.timestamp) }));
}

/** Resuming a chat writes its id into it again, and then the time. */
function resumedAt(place: Place, conversation: string): number {
  const path = chatOf(place, conversation);
  const entries = parseLines<{ $set?: { sessionId?: string; lastUpdated?: string } }>((path && readText(path)) || "");
  const at = entries.findLastIndex(({ $set }) => $set?.sessionId);
  const dated = at < 0 ? undefined : entries.slice(at).find(({ $set }) => $set?.lastUpdated);
  return Date.parse(dated?.$set?.lastUpdated ?? "") || 0;
}

export function leftFor(place: Place, conversation: string, since: number): { picked: string[]; isCleared: boolean } {
  const inputs = inputsIn(place);
  const turn = readTurns(place, conversation, Infinity).findLast(({ prompt }) => prompt !== undefined);
  const isLastPrompt = ({ at, message }: Input): boolean =>
    turn !== undefined && at >= since && at <= turn.startedAt && turn.startedAt - at < LOGGED_AHEAD_MS &&
    isSamePrompt(turn.prompt, message);
  const prompts = inputs.filter(isLastPrompt);
  // After a `/clear` the log's id is no longer the conversation's, so the last prompt has to tell whose lines these are.
  // A broadcast goes into one Gemini after another, so of the same words the nearest are its own.
  const author = (prompts.find(({ sessionId }) => sessionId === conversation) ?? prompts.at(-1))?.sessionId ??
    conversation;
  const from = Math.max(since, turn?.startedAt ?? 0, resumedAt(place, conversation));
  const later = inputs.filter(({ sessionId, at }) => sessionId === author && at > from);

  const clearedAt = later.findLast(({ message }) => CLEAR.test(message))?.at ?? 0;
  const listedAt = later.find(({ message, at }) => at > clearedAt && PICK.test(message))?.at;
  const picked = listedAt === undefined
    ? []
    : [...new Set(conversationsSince(place, listedAt))].filter((id) => resumedAt(place, id) > listedAt);
  return { picked, isCleared: clearedAt > 0 };
}

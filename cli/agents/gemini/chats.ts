import { modifiedAt, namesIn, readRange, readText } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import type { Place } from "../adapter.ts";
import { type Content, readTranscript, textOf, type Turn, type TurnEvent } from "../turns.ts";
import { geminiFolder } from "./home.ts";

export interface Entry {
  type?: string;
  timestamp?: string;
  content?: Content;
  displayContent?: Content;
  toolCalls?: { status?: string }[];
}

/** A chat's file name ends in the first eight characters of its id. */
const SHORT_ID = /^session-.*-(\w{8})\.jsonl$/;

function chatsOf(place: Place): { path: string; shortId: string }[] {
  const folder = geminiFolder(place);
  const slug = parseObject<{ projects?: Record<string, string> }>(readText(`${folder}/projects.json`))
    ?.projects?.[place.cwd];
  if (!slug) return [];
  const chats = `${folder}/tmp/${slug}/chats`;
  return namesIn(chats).flatMap((name) => {
    const shortId = SHORT_ID.exec(name)?.[1];
    return shortId ? { path: `${chats}/${name}`, shortId } : [];
  });
}

export function conversationsSince(place: Place, since: number): string[] {
  return chatsOf(place).filter(({ path }) => modifiedAt(path) >= since).flatMap(({ path }) => {
    const header = new TextDecoder().decode(readRange(path, 0, 200));
    return /^\{"sessionId":"([\w-]+)"/.exec(header)?.[1] ?? [];
  });
}

export function chatOf(place: Place, conversation: string): string | undefined {
  return chatsOf(place).filter(({ shortId }) => conversation.startsWith(shortId))
    .map(({ path }) => path).sort((a, b) => modifiedAt(b) - modifiedAt(a))[0];
}

export function readTurns(place: Place, conversation: string, since: number): Turn[] {
  return readTranscript(chatOf(place, conversation), since, eventOf);
}

export function eventOf(entry: Entry): TurnEvent | undefined {
  const at = Date.parse(entry.timestamp ?? "");
  const text = textOf(entry.displayContent ?? entry.content);
  switch (entry.type) {
    case "user":
      if (text.startsWith("<session_context>")) return undefined;
      return text ? { at, prompt: text } : { at, outcome: "open" };
    case "gemini": {
      const calls = entry.toolCalls ?? [];
      if (calls.length > 0 && calls.every((call) => call.status === "cancelled")) return { at, outcome: "interrupted" };
      return { at, outcome: text && calls.length === 0 ? "completed" : "open", ...(text && { reply: text }) };
    }
    case "error":
      return text.startsWith("[API Error") ? { at, outcome: "failed", error: text } : undefined;
    case "info":
      return text.startsWith("Request cancelled") ? { at, outcome: "interrupted" } : undefined;
  }
}

import { modifiedAt, namesIn, readRange, readText, unlessMissing } from "../../platform/files.ts";
import { parseObject, readLastLines } from "../../platform/json_lines.ts";
import type { Place } from "../probe.ts";
import { type Content, readTranscript, textOf, type Turn, type TurnEvent } from "../turns.ts";
import { geminiFolder } from "./home.ts";
import { causeOfError } from "./limits.ts";

export interface Entry {
  /** An entry is written again, under the same id, to update it. */
  id?: string;
  /** Takes back the entry of this id, and all after it. */
  $rewindTo?: string;
  type?: string;
  timestamp?: string;
  content?: Content;
  displayContent?: Content;
  toolCalls?: {
    id?: string;
    name?: string;
    args?: unknown;
    status?: string;
    result?: { functionResponse?: { response?: { output?: string; error?: string } } }[] | null;
  }[];
}

/** Compression files its summary as a prompt, with this for the reply. */
export const SUMMARY_RECEIPT = "Got it. Thanks for the additional context!";

/** A chat's file name ends in the first eight characters of its id. */
const SHORT_ID = /^session-.*-(\w{8})\.jsonl$/;

/** Where the chats are of each folder that Gemini has been started in. */
export function chatsFolders(place: Place): Map<string, string> {
  const folder = geminiFolder(place);
  const { projects = {} } = parseObject<{ projects?: Record<string, string> }>(readText(`${folder}/projects.json`)) ??
    {};
  return new Map(Object.entries(projects).map(([cwd, slug]) => [cwd, `${folder}/tmp/${slug}/chats`]));
}

export function chatsFolder(place: Place): string | undefined {
  return chatsFolders(place).get(place.cwd);
}

export interface Chat {
  path: string;
  shortId: string;
}

export function chatsIn(folder: string | undefined): Chat[] {
  return (folder ? namesIn(folder) : []).flatMap((name) => {
    const shortId = SHORT_ID.exec(name)?.[1];
    return shortId ? { path: `${folder}/${name}`, shortId } : [];
  });
}

function chatsOf(place: Place): Chat[] {
  if (!place.headlessFolder) return chatsIn(chatsFolder(place));
  const projects = `${place.headlessFolder}/gemini`;
  return namesIn(projects).flatMap((slug) => chatsIn(`${projects}/${slug}/chats`));
}

/** The id in a chat's header. That is its first line, unless we had to add it. */
export function idOf(path: string): string | undefined {
  const header = /^\{"sessionId":"([\w-]+)"/m;
  const start = new TextDecoder().decode(unlessMissing(() => readRange(path, 0, 200)));
  return (header.exec(start) ?? header.exec(readText(path) ?? ""))?.[1];
}

export function conversationsSince(place: Place, since: number): string[] {
  return chatsOf(place).flatMap(({ path }) => (modifiedAt(path) >= since && idOf(path)) || []);
}

/** A resumed conversation leaves a second file of its name, with no turn in it. */
export function chatOf(place: Place, conversation: string): string | undefined {
  const paths = chatsOf(place).filter(({ shortId }) => conversation.startsWith(shortId)).map(({ path }) => path);
  return paths.length > 1 ? paths.sort((a, b) => modifiedAt(b) - modifiedAt(a)).find(hasTurns) : paths[0];
}

export function hasTurns(path: string): boolean {
  return readTranscript(path, Infinity, eventOf).length > 0;
}

/** It takes back a turn that is cancelled or fails, and cannot resume a chat that this has left with no prompt. */
export function isResumable(place: Place, conversation: string): boolean {
  const path = chatOf(place, conversation);
  let kept: Entry[] = [];
  for (const entry of path ? readLastLines<Entry>(path, () => false) : []) {
    const rewound = entry.$rewindTo ? kept.findIndex(({ id }) => id === entry.$rewindTo) : -1;
    if (rewound >= 0) kept = kept.slice(0, rewound);
    else kept.push(entry);
  }
  return kept.some((entry) => entry.type === "gemini" || eventOf(entry)?.prompt !== undefined);
}

export function readTurns(place: Place, conversation: string, since: number): Turn[] {
  return readTranscript(chatOf(place, conversation), since, eventOf)
    .map((turn) => turn.reply === SUMMARY_RECEIPT ? { ...turn, prompt: undefined, reply: undefined } : turn);
}

export function eventOf(entry: Entry): TurnEvent | undefined {
  const at = Date.parse(entry.timestamp ?? "");
  const text = textOf(entry.displayContent ?? entry.content);
  switch (entry.type) {
    case "user":
      // On resuming it makes up a result for a tool call that was left open. That is no step of the turn.
      if (text.startsWith("<session_context>") || entry.id?.endsWith("_response")) return undefined;
      return text ? { at, prompt: text } : { at, outcome: "open" };
    case "gemini": {
      const calls = entry.toolCalls ?? [];
      if (calls.length > 0 && calls.every((call) => call.status === "cancelled")) return { at, outcome: "interrupted" };
      return { at, outcome: text && calls.length === 0 ? "completed" : "open", ...(text && { reply: text }) };
    }
    case "error":
      return text.startsWith("[API Error")
        ? { at, outcome: "failed", error: text, cause: causeOfError(text) }
        : undefined;
    case "info":
      return text.startsWith("Request cancelled") ? { at, outcome: "interrupted" } : undefined;
  }
}

// Pi keeps a conversation in TIME_ID.jsonl, or in a file that it was given. Its id here is the one in the file's name.
import { makeFolder, modifiedAt, namesIn, statOf, typedPath } from "../../platform/files.ts";
import { basename } from "../../platform/paths.ts";
import type { Safeguard } from "../adapter.ts";
import { isConversationId } from "../arguments.ts";
import { causeOfStatus } from "../faults.ts";
import type { Place } from "../probe.ts";
import { type Content, readTranscript, textOf, type Turn, type TurnEvent } from "../turns.ts";
import { piFolder, readJson } from "./home.ts";

export interface Entry {
  type?: string;
  timestamp?: string;
  message?: { role?: string; content?: Content; stopReason?: string; errorMessage?: string };
}

export function idOf(path: string | undefined): string | undefined {
  const id = /^(?:\d{4}-[\d-]+T[\d-]+Z_)?(.*)\.jsonl$/.exec(basename(path ?? ""))?.[1];
  return isConversationId(id) ? id : undefined;
}

/** The one folder for the sessions of every project, if the user has chosen one. */
function chosenFolder(place: Place): string | undefined {
  const settingIn = (folder: string): string | undefined =>
    readJson<{ sessionDir: string }>(`${folder}/settings.json`).sessionDir;
  const chosen = place.settings.PI_CODING_AGENT_SESSION_DIR || settingIn(`${place.cwd}/.pi`) ||
    settingIn(piFolder(place));
  return typeof chosen === "string" && chosen ? typedPath(chosen, place.cwd, place.settings.HOME) : undefined;
}

export function sessionsFolder(place: Place): string {
  return chosenFolder(place) ?? `${piFolder(place)}/sessions/--${place.cwd.slice(1).replace(/[/\\:]/g, "-")}--`;
}

export function allSessionsFolders(place: Place): string[] {
  const root = `${piFolder(place)}/sessions`;
  const usual = namesIn(root).filter((name) => name.startsWith("--")).map((name) => `${root}/${name}`);
  return [...new Set([sessionsFolder(place), ...usual])];
}

export function sessionsIn(folder: string): { id: string; path: string }[] {
  return namesIn(folder).flatMap((name) => {
    const id = idOf(name);
    return id ? { id, path: `${folder}/${name}` } : [];
  });
}

/** Its list of sessions offers those of other folders too. */
export function sessionOf(place: Place, conversation: string): string | undefined {
  const pathIn = (folder: string): string | undefined =>
    sessionsIn(folder).find(({ id, path }) => id === conversation && statOf(path))?.path;
  return pathIn(sessionsFolder(place)) ?? allSessionsFolders(place).values().map(pathIn).find(Boolean);
}

export function conversationsSince(place: Place, since: number): string[] {
  return sessionsIn(sessionsFolder(place)).filter(({ path }) => modifiedAt(path) >= since).map(({ id }) => id);
}

/** Run by its declaration, Pi keeps a session in our own folder. A link puts that among its others. */
export const safeguard: Safeguard = {
  recover(place, conversation, kept) {
    const [path, folder] = [`${kept}/${conversation}.jsonl`, sessionsFolder(place)];
    if (statOf(path) && !sessionOf(place, conversation)) {
      makeFolder(folder);
      Deno.symlinkSync(path, `${folder}/${conversation}.jsonl`);
    }
    return conversation;
  },
};

/** An error is a status and the service's own JSON or, from a subscription, a sentence. */
function failureOf(text: string, at: number): Pick<Turn, "error" | "cause" | "retryAt"> {
  const status = /^(?:[\w ]*error \(?)?([45]\d\d)\b/i.exec(text)?.[1] ?? /"code": ?([45]\d\d)\b/.exec(text)?.[1];
  const cause = /API_KEY_INVALID|^No API key|^Authentication failed|OAuth refresh failed/i.test(text)
    ? "login"
    : /usage limit|credit balance is too low|overloaded_error|rate_limit_error/i.test(text)
    ? "limit"
    : causeOfStatus(Number(status));
  const [, seconds] = /"resets_at": ?(\d+)/.exec(text) ?? [];
  const [, minutes] = /Try again in ~(\d+) min/.exec(text) ?? [];
  const retryAt = seconds ? Number(seconds) * 1000 : minutes ? at + Number(minutes) * 60_000 : undefined;
  const message = /"message": ?"((?:[^"\\]|\\.)+)"/.exec(text)?.[1];
  return { error: status && message ? `${status} ${message}` : text, cause, retryAt };
}

export function eventOf({ type, timestamp = "", message }: Entry): TurnEvent | undefined {
  if (type !== "message" || !message) return undefined;
  const [at, text] = [Date.parse(timestamp), textOf(message.content)];
  const { role, stopReason, errorMessage = "the turn failed" } = message;
  if (role === "user") return { at, prompt: text };
  if (role === "toolResult") return { at, outcome: "open" };
  if (role !== "assistant") return undefined;
  if (stopReason === "error") return { at, outcome: "failed", ...failureOf(errorMessage, at) };
  const outcome = stopReason === "aborted" ? "interrupted" : stopReason === "toolUse" ? "open" : "completed";
  return { at, outcome, ...(text && { reply: text }) };
}

export function readTurns(place: Place, conversation: string, since: number): Turn[] {
  return readTranscript(sessionOf(place, conversation), since, eventOf);
}

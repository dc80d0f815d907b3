import { namesIn, statOf } from "../../platform/files.ts";
import { readLastLines } from "../../platform/json_lines.ts";
import { causeOfStatus } from "../faults.ts";
import type { Place } from "../probe.ts";
import { type Cause, type Content, readTranscript, textOf, type Turn, type TurnEvent } from "../turns.ts";
import { configFolder } from "./session_file.ts";

export interface Entry {
  type?: string;
  timestamp?: string;
  isSidechain?: boolean;
  isMeta?: boolean;
  isCompactSummary?: boolean;
  isApiErrorMessage?: boolean;
  /** It starts no work, such as the news on resuming that a background job did not finish. */
  queueTranscriptOnly?: boolean;
  /** The kind of an API error. */
  error?: string;
  apiErrorStatus?: number;
  quotaLimits?: { resetsAt?: number };
  message?: { content?: Content; stop_reason?: string | null };
}

/** Lines that Claude Code writes in the user's name around its own commands. */
const LOCAL_OUTPUT = /^\s*<(local-command-|command-name>|bash-)/;

const CAUSES: Readonly<Record<string, Cause>> = {
  rate_limit: "limit",
  overloaded: "limit",
  billing_error: "limit",
  authentication_failed: "login",
  oauth_org_not_allowed: "login",
};

export function transcriptFolder(place: Place): string {
  return `${configFolder(place)}/projects/${place.cwd.replace(/[^a-zA-Z0-9]/g, "-")}`;
}

export function transcriptOf(place: Place, conversation: string): string | undefined {
  const projects = `${configFolder(place)}/projects`;
  const pathIn = (project: string): string => `${projects}/${project}/${conversation}.jsonl`;
  const usual = `${transcriptFolder(place)}/${conversation}.jsonl`;
  // A conversation resumed in another folder goes on in its first transcript.
  return statOf(usual) ? usual : namesIn(projects).map(pathIn).find(statOf);
}

export function readTurns(place: Place, conversation: string, since: number): Turn[] {
  return readTranscript(transcriptOf(place, conversation), since, eventOf);
}

/** Its `/loop` and reminders live in its process. */
export function hasTimers(place: Place, conversation: string, since: number): boolean {
  type Call = { type?: string; name?: string };
  const path = transcriptOf(place, conversation);
  const isOlder = ({ timestamp = "" }: Entry): boolean => Date.parse(timestamp) < since;
  const entries = path ? readLastLines<Entry>(path, (entries) => entries.some(isOlder)) : [];
  const names = entries.filter((entry) => !isOlder(entry)).flatMap(({ message }) =>
    Array.isArray(message?.content) ? (message.content as Call[]).flatMap(({ name }) => name ?? []) : []
  );
  const count = (tool: string): number => names.filter((name) => name === tool).length;
  return count("CronCreate") > count("CronDelete") || names.at(-1) === "ScheduleWakeup";
}

function causeOf({ error = "", apiErrorStatus, quotaLimits }: Entry): Pick<Turn, "cause" | "retryAt"> {
  const retryAt = quotaLimits?.resetsAt && quotaLimits.resetsAt * 1000;
  return { cause: CAUSES[error] ?? causeOfStatus(apiErrorStatus), retryAt };
}

export function eventOf(entry: Entry): TurnEvent | undefined {
  if (!entry.message || entry.isSidechain || entry.isMeta || entry.isCompactSummary) return undefined;
  const at = Date.parse(entry.timestamp ?? "");
  const text = textOf(entry.message.content);
  if (entry.type === "assistant") {
    if (entry.isApiErrorMessage) return { at, outcome: "failed", error: text, ...causeOf(entry) };
    const { stop_reason: stop } = entry.message;
    return { at, outcome: stop && stop !== "tool_use" ? "completed" : "open", ...(text && { reply: text }) };
  }
  if (entry.type !== "user" || LOCAL_OUTPUT.test(text)) return undefined;
  if (text.startsWith("[Request interrupted by user")) return { at, outcome: "interrupted" };
  // A tool's result, or news from a sub-agent, carries the turn on.
  if (!text || text.startsWith("<task-notification>")) {
    return entry.queueTranscriptOnly ? undefined : { at, outcome: "open" };
  }
  return { at, prompt: text.replace(/\n*<pasted_content id="\w+">\n?|\n?<\/pasted_content id="\w+">\n*/g, "") };
}

// Each conversation is a folder, whose events.jsonl also holds the events of its sub-agents.
import { readText, statOf } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { absolute, basename } from "../../platform/paths.ts";
import { causeOfStatus } from "../faults.ts";
import type { Place } from "../probe.ts";
import { type Cause, readTranscript, type Turn, type TurnEvent } from "../turns.ts";

export interface Entry {
  type?: string;
  id?: string;
  timestamp?: string;
  /** Set on the events of a sub-agent. */
  agentId?: string;
  data?: {
    content?: string;
    /** Who sent a message in the user's name. */
    source?: string;
    isAutopilotContinuation?: boolean;
    toolRequests?: { toolCallId?: string; name?: string; arguments?: unknown }[];
    summary?: string;
    message?: string;
    errorType?: string;
    statusCode?: number;
    hookType?: string;
    input?: { error?: { message?: string } };
    promptCacheBreakState?: { pendingRewriteSources?: string[] }[];
  };
}

const CAUSES: Readonly<Record<string, Cause>> = { rate_limit: "limit", quota: "limit", authentication: "login" };
/** A paste of more than 20 KB is saved to a file, which the model is told to read. */
const SAVED_PASTE = /<pasted_content file="([^"]*)"[^>]*\/>/g;

export function copilotFolder({ settings, cwd }: Place): string {
  return absolute(settings.COPILOT_HOME || `${settings.HOME}/.copilot`, cwd);
}

export function sessionsFolder(place: Place): string {
  return `${copilotFolder(place)}/session-state`;
}

export function sessionFolder(place: Place, conversation: string): string {
  return `${sessionsFolder(place)}/${conversation}`;
}

export function transcriptOf(place: Place, conversation: string): string | undefined {
  const path = `${sessionFolder(place, conversation)}/events.jsonl`;
  return statOf(path) && path;
}

/** A value of the conversation's workspace.yaml, which is a flat table. A YAML parser would slow every `status`. */
export function workspaceValue(place: Place, conversation: string, key: "cwd" | "name"): string | undefined {
  const text = readText(`${sessionFolder(place, conversation)}/workspace.yaml`) ?? "";
  const value = new RegExp(`^${key}: (.+)`, "m").exec(text)?.[1];
  if (value?.startsWith("'")) return value.slice(1, -1).replaceAll("''", "'");
  return value?.startsWith('"') ? parseObject<{ value: string }>(`{"value":${value}}`)?.value : value;
}

/** When a limit ends. Only the error that hooks are given keeps the service's own answer. */
function resetTimeOf({ data }: Entry): number | undefined {
  const seconds = parseObject<{ resets_at?: unknown }>(data?.input?.error?.message)?.resets_at;
  return typeof seconds === "number" ? seconds * 1000 : undefined;
}

/** `folder` is the conversation's, without which a saved paste is left as its reference. */
export function eventOf(entry: Entry, folder?: string): TurnEvent | undefined {
  const { type, agentId, data = {} } = entry;
  if (agentId) return undefined;
  const at = Date.parse(entry.timestamp ?? "");
  switch (type) {
    case "user.message": {
      if (data.isAutopilotContinuation || /^(system|agent-|skill)/.test(data.source ?? "")) {
        return { at, outcome: "open" };
      }
      const saved = (tag: string, path: string): string =>
        (folder && readText(`${folder}/files/${basename(path)}`)) ?? tag;
      return { at, prompt: (data.content ?? "").replace(SAVED_PASTE, saved) };
    }
    case "assistant.turn_start":
      return { at, outcome: "open" };
    case "assistant.message":
      return {
        at,
        outcome: data.toolRequests?.length ? "open" : "completed",
        ...(data.content && { reply: data.content }),
      };
    case "session.task_complete":
      return { at, outcome: "completed", ...(data.summary && { reply: data.summary }) };
    case "abort":
      return { at, outcome: "interrupted" };
    case "hook.start":
      return data.hookType === "errorOccurred" ? { at, retryAt: resetTimeOf(entry) } : undefined;
    case "session.error": {
      const cause = CAUSES[data.errorType ?? ""] ?? causeOfStatus(data.statusCode);
      return { at, outcome: "failed", error: data.message, cause };
    }
  }
}

/** Interrupted before its first word, it cuts the turn from the transcript, and leaves only this in its place. */
function isRewind({ type, data }: Entry): boolean {
  return type === "session.usage_checkpoint" &&
    Boolean(
      data?.promptCacheBreakState?.some(({ pendingRewriteSources }) => pendingRewriteSources?.includes("rewind")),
    );
}

export function readTurns(place: Place, conversation: string, since: number): Turn[] {
  const folder = sessionFolder(place, conversation);
  const turns = readTranscript<Entry>(transcriptOf(place, conversation), since, (entry) => {
    if (!isRewind(entry)) return eventOf(entry, folder);
    return { at: Date.parse(entry.timestamp ?? ""), prompt: "", outcome: "interrupted" };
  });
  // The mark is repeated until a call of the model succeeds, and so also just after one that fails.
  return turns.filter(({ prompt, startedAt }, at) => {
    const before = turns[at - 1];
    return prompt !== "" || before?.outcome !== "failed" || startedAt - before.updatedAt > 500;
  });
}

import { modifiedAt, namesIn, readRange } from "../../platform/files.ts";
import { absolute } from "../../platform/paths.ts";
import type { Place, Probe } from "../adapter.ts";
import { type Content, readTranscript, textOf, type Turn, type TurnEvent } from "../turns.ts";

export interface Entry {
  type?: string;
  timestamp?: string;
  payload?: {
    type?: string;
    item?: { type?: string; content?: Content };
    message?: string;
    last_agent_message?: string | null;
    error?: { message?: string } | null;
  };
}

const DAY_MS = 86_400_000;
const ID_IN_NAME = /([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})\.(?:jsonl|lock)$/;

export function codexFolder({ settings, cwd }: Place): string {
  return absolute(settings.CODEX_HOME || `${settings.HOME}/.codex`, cwd);
}

/** Rollouts are filed by local date. A day on each side covers any time zone. */
function rolloutsAround(place: Place, time: number): string[] {
  const home = codexFolder(place);
  return [time, time + DAY_MS, time - DAY_MS].flatMap((day) => {
    const folder = `${home}/sessions/${new Date(day).toISOString().slice(0, 10).replaceAll("-", "/")}`;
    return namesIn(folder).map((name) => `${folder}/${name}`);
  });
}

/** An id is a version 7 UUID, which starts with the time at which it was made. */
function createdAt(conversation: string): number {
  return parseInt(conversation.replace("-", "").slice(0, 12), 16) || 0;
}

export function rolloutOf(place: Place, conversation: string): string | undefined {
  return rolloutsAround(place, createdAt(conversation)).find((path) => path.endsWith(`${conversation}.jsonl`));
}

function headerOf(rollout: string): string {
  return new TextDecoder().decode(readRange(rollout, 0, 4096));
}

function isSubAgent(rollout: string): boolean {
  return /"source":\{"sub_?agent"/.test(headerOf(rollout));
}

export function folderOfThread(place: Place, conversation: string | undefined): string | undefined {
  const rollout = conversation && rolloutOf(place, conversation);
  const quoted = rollout && /"cwd":("(?:[^"\\]|\\.)*")/.exec(headerOf(rollout))?.[1];
  return quoted ? JSON.parse(quoted) : undefined;
}

/** Codex holds a lock for each conversation that it has opened, and touches it on going back. The last is the pane's. */
export function heldConversation(probe: Probe): string | undefined {
  // The npm launcher comes first, then the native program.
  const locks = probe.pids.slice(0, 3).flatMap((pid) => probe.processes.openFiles(pid))
    .filter((path) => path.includes("/thread-writer-locks/"));
  const held = locks.flatMap((lock) => {
    const id = ID_IN_NAME.exec(lock)?.[1];
    const rollout = id && rolloutOf(probe, id);
    if (!id || (rollout && isSubAgent(rollout))) return [];
    return { id, touchedAt: Math.max(modifiedAt(lock), rollout ? modifiedAt(rollout) : createdAt(id)) };
  });
  return held.sort((a, b) => b.touchedAt - a.touchedAt)[0]?.id;
}

export function conversationsSince(place: Place, since: number): string[] {
  return rolloutsAround(place, Date.now())
    .flatMap((path) => (modifiedAt(path) >= since && !isSubAgent(path) && ID_IN_NAME.exec(path)?.[1]) || []);
}

export function readTurns(place: Place, conversation: string, since: number): Turn[] {
  return readTranscript(rolloutOf(place, conversation), since, eventOf);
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
    case "task_complete":
      if (payload.error) return { at, outcome: "failed", error: payload.error.message };
      return { at, outcome: "completed", ...(payload.last_agent_message && { reply: payload.last_agent_message }) };
  }
}

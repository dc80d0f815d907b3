import { readText } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { absolute } from "../../platform/paths.ts";
import type { Reading, Signal } from "../adapter.ts";
import type { Place, Probe } from "../probe.ts";

interface SessionFile {
  sessionId?: string;
  cwd?: string;
  entrypoint?: string;
  startedAt?: number;
  status?: string;
  statusUpdatedAt?: number;
  promptedAt?: number;
  waitingFor?: string;
}

/** Some notices open just after the file first says `idle`, and would swallow a paste. */
const NOTICE_GAP_MS = 1000;

const ACTIVITIES: Readonly<Record<string, Signal["activity"]>> = {
  busy: "working",
  waiting: "blocked",
  idle: "ready",
  // The turn is over, and a background shell runs on.
  shell: "ready",
};
const REASONS: Readonly<Record<string, string>> = { "input needed": "question", "dialog open": "menu" };

export function configFolder({ settings, cwd }: Place): string {
  return absolute(settings.CLAUDE_CONFIG_DIR || `${settings.HOME}/.claude`, cwd);
}

export function sessionsFolder(place: Place): string {
  return `${configFolder(place)}/sessions`;
}

function activityOf(
  { status, statusUpdatedAt = 0, promptedAt }: SessionFile,
  now: number,
): Signal["activity"] | undefined {
  const mayOpenNotice = status === "idle" && !promptedAt && now - statusUpdatedAt < NOTICE_GAP_MS;
  return status === undefined || mayOpenNotice ? "starting" : ACTIVITIES[status];
}

/** Each interactive Claude Code keeps a status file current, named after its process. */
export function sessionFileOf(probe: Probe): { path: string; file: SessionFile } | undefined {
  for (const pid of probe.ownPids) {
    const path = `${sessionsFolder(probe)}/${pid}.json`;
    const file = parseObject<SessionFile>(readText(path));
    // A file outlives `kill -9`, so an old one may bear a reused pid. Headless runs are not the pane's agent.
    if (!file || (file.startedAt ?? Infinity) < probe.startedAt - 2000 || file.entrypoint?.startsWith("sdk")) continue;
    return { path, file };
  }
}

export function readSessionFile(probe: Probe): Reading {
  const { path, file } = sessionFileOf(probe) ?? {};
  if (!file) return {};
  const activity = activityOf(file, probe.now);
  const reason = file.waitingFor && (REASONS[file.waitingFor] ?? file.waitingFor);
  const source = `${path} says ${file.status ?? "nothing yet"}${file.waitingFor ? ` (${file.waitingFor})` : ""}`;
  return { conversation: file.sessionId, signal: activity && { activity, source, ...(reason && { reason }) } };
}

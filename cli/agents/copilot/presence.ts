// Copilot lists its open conversations in one file, and marks each with a lock that is named after its process.
import { modifiedAt, namesIn, readText } from "../../platform/files.ts";
import { parseObject, readLastLines } from "../../platform/json_lines.ts";
import type { Reading, Signal } from "../adapter.ts";
import type { Probe } from "../probe.ts";
import { isSamePrompt } from "../text_match.ts";
import {
  copilotFolder,
  type Entry,
  readTurns,
  sessionFolder,
  sessionsFolder,
  transcriptOf,
  workspaceValue,
} from "./transcript.ts";

type OpenSessions = Record<string, { working?: boolean; refreshedAt?: string } | undefined>;

interface Held {
  id: string;
  lockedAt: number;
}

/** The agent is npm's launcher or its child. Any later process may be a Copilot that it has started. */
function heldAmong(ids: readonly string[], probe: Probe): Held[] {
  for (const pid of probe.ownPids.slice(0, 3)) {
    const held = ids.map((id) => ({ id, lockedAt: modifiedAt(`${sessionFolder(probe, id)}/inuse.${pid}.lock`) }))
      // A lock outlives `kill -9`, so an old one may bear a reused pid.
      .filter(({ lockedAt }) => lockedAt > probe.startedAt - 2000);
    if (held.length > 0) return held;
  }
  return [];
}

/** After `/new` or `/resume` it holds several. The title names the one in front, or else that was used last. */
function inFront(held: readonly Held[], probe: Probe): Held | undefined {
  if (held.length < 2) return held[0];
  const title = probe.title.replace(/( - )?GitHub Copilot$/, "");
  const named = held.filter(({ id }) => {
    const name = workspaceValue(probe, id, "name") ?? "";
    return name && title ? isSamePrompt(name, title) && isSamePrompt(title, name) : name === title;
  });
  const usedAt = ({ id, lockedAt }: Held): number =>
    Math.max(lockedAt, readTurns(probe, id, Infinity).at(-1)?.startedAt ?? 0);
  const latest = (all: readonly Held[]): Held | undefined => all.toSorted((a, b) => usedAt(b) - usedAt(a))[0];
  return latest(named) ?? latest(held);
}

function asksPermission(probe: Probe, conversation: string): boolean {
  const path = transcriptOf(probe, conversation);
  const entries = path ? readLastLines<Entry & { data?: { requestId?: string } }>(path, () => true) : [];
  const open = new Set<string | undefined>();
  for (const { type, data, timestamp = "" } of entries) {
    if (type === "permission.requested" && Date.parse(timestamp) >= probe.startedAt) open.add(data?.requestId);
    else if (type === "permission.completed") open.delete(data?.requestId);
  }
  return open.size > 0;
}

function signalOf({ id, lockedAt }: Held, open: OpenSessions, probe: Probe): Signal {
  const source = `${copilotFolder(probe)}/open-sessions-state.json`;
  const { working, refreshedAt = "" } = open[id] ?? {};
  if (working && Date.parse(refreshedAt) >= lockedAt) {
    // Some requests are granted with no dialog, and those leave the box where it is.
    return !probe.box && asksPermission(probe, id)
      ? {
        activity: "blocked",
        reason: "permission prompt",
        source: "its transcript has an open request for permission",
      }
      : { activity: "working", source: `${source} says that it works` };
  }
  const isLoading = !probe.box && !transcriptOf(probe, id) && probe.now - lockedAt < 5000;
  return isLoading
    ? { activity: "starting", source: "it is opening a conversation" }
    : { activity: "ready", source: `${source} says that it is at rest` };
}

export function readPresence(probe: Probe): Reading {
  const open = parseObject<OpenSessions>(readText(`${copilotFolder(probe)}/open-sessions-state.json`)) ?? {};
  const listed = inFront(heldAmong(Object.keys(open), probe), probe);
  if (listed) return { conversation: listed.id, signal: signalOf(listed, open, probe) };
  // A release without that list is judged by its screen.
  return { conversation: probe.box && inFront(heldAmong(namesIn(sessionsFolder(probe)), probe), probe)?.id };
}

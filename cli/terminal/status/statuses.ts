import { EXIT } from "../../platform/errors.ts";
import type { Tone } from "../../platform/view.ts";

export const STATUSES = ["starting", "idle", "running", "needs-input", "done", "failed", "killed", "unknown"] as const;

export type Status = typeof STATUSES[number];

/** How each status shows on a border and in a terminal. The words carry it; colour only helps. */
export const BADGES: Readonly<Record<Status, { text: string; tone: Tone }>> = {
  "starting": { text: "… STARTING", tone: "quiet" },
  "idle": { text: "○ IDLE", tone: "quiet" },
  "running": { text: "⚡ WORKING", tone: "busy" },
  "needs-input": { text: "⏳ WAITING", tone: "attention" },
  "done": { text: "✅ DONE", tone: "good" },
  "failed": { text: "✗ FAILED", tone: "bad" },
  "killed": { text: "✗ KILLED", tone: "bad" },
  "unknown": { text: "? UNKNOWN", tone: "quiet" },
};

/** For a list that has no room for the reason. */
export function badgeOf({ status, asleep }: { status: Status; asleep?: boolean }): { text: string; tone: Tone } {
  return asleep ? { text: "☾ ASLEEP", tone: "quiet" } : BADGES[status];
}

/** A dialog that a hook or a rule answers by itself is gone sooner than this. */
export const DIALOG_SETTLED_MS = 1500;

/** A shell reports death by signal N as 128 + N. */
export const SIGNAL_CODES = { lowest: 129, highest: 159 } as const;

export function statusOfExit(code: number): { status: Status; exitCode: number } {
  if (code >= SIGNAL_CODES.lowest && code <= SIGNAL_CODES.highest) return { status: "killed", exitCode: EXIT.killed };
  return { status: code === 0 ? "done" : "failed", exitCode: code };
}

/** Between turns, so a prompt may go in. */
export function isAtRest(status: Status): boolean {
  return status === "idle" || status === "done" || status === "failed";
}

/** Whether the status can change with no event to wake the watcher, so that the pane has to be polled. */
export function needsPolling(status: Status): boolean {
  return status === "starting" || status === "running" || status === "needs-input";
}

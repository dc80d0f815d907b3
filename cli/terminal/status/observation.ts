import { lastPaste, type Pane } from "../panes/listing.ts";
import type { LiveAgent } from "./conversations.ts";
import type { DerivedStatus, Evidence } from "./derive.ts";
import type { Foreground } from "./foreground.ts";

/** A pane and its status at one moment. */
export interface PaneObservation extends DerivedStatus {
  pane: Pane;
  foreground: Foreground;
  /** Present where a known agent is alive. */
  agent?: LiveAgent;
  evidence?: Evidence;
  since: number;
}

/** An agent that never enables bracketed paste is assumed to read input after this long. */
const READING_MS = 8000;
/** Agents enable bracketed paste early, but drop what is pasted until they have finished drawing. */
const QUIET_MS = 2000;
const LONGEST_MS = 30_000;

/** Whether an agent with no screen rules may not be reading its keyboard yet, after its start or a dialog. */
export function isWarmingUp({ foreground, since, pane }: PaneObservation): boolean {
  const { record } = pane;
  if (foreground.kind !== "command" || !record.program.traits.declared) return false;
  const { marks, createdAt } = record;
  const now = Date.now();
  if (lastPaste(pane).at > since) return false;
  if (!marks?.pasteMode) return now - createdAt < READING_MS;
  return now - since < LONGEST_MS && now - Math.max(since, marks.writtenAt ?? 0) < QUIET_MS;
}

/** Whether its status comes from its screen and files, which only a watcher can follow. */
export function isFollowed({ pane, foreground }: Pick<PaneObservation, "pane" | "foreground">): boolean {
  return foreground.kind === "agent" ||
    (foreground.kind === "command" && Boolean(pane.record.program.traits.declared?.rules.length));
}

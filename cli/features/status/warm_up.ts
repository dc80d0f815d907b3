import type { Sighting } from "./observe.ts";

/** One that never asks for bracketed paste is taken to be reading after this long. */
const READING_MS = 8000;
/** Agents ask for it early, and drop what is pasted until they have finished drawing. */
const QUIET_MS = 2000;
const LONGEST_MS = 30_000;

/** Whether an agent with no screen rules may not be reading its keyboard yet. */
export function isWarmingUp({ occupant, pane: { record, published } }: Sighting): boolean {
  if (occupant.kind !== "command" || !record.program.traits.declared || published.pasted) return false;
  const { marks, createdAt } = record;
  const now = Date.now();
  if (!marks?.pasteMode) return now - createdAt < READING_MS;
  return now - createdAt < LONGEST_MS && now - (marks.writtenAt ?? 0) < QUIET_MS;
}

import type { Context } from "../../platform/context.ts";
import { ProcessTable } from "../../platform/processes/table.ts";
import { readsLines } from "./line_mode.ts";
import type { PaneObservation } from "./observation.ts";

/** These take the terminal out of line mode at their prompt, unless editing is turned off. */
const HAS_LINE_EDITOR = /^(bash|zsh|fish)$/;
/** A shell draws its prompt, and only then reads a line that was typed ahead. */
const TYPE_AHEAD_MS = 150;
/** A line that a shell has not read this long after its first prompt was consumed by its rc file. */
const FIRST_LINE_MS = 10_000;
/** A shell that has shown no line editor in this long has none. */
const EDITOR_DUE_MS = 30_000;
/** A new shell is reported idle for this long, since its rc file nearly always ends sooner. */
const USUAL_START_MS = 3000;

/** Whether a shell that has the terminal is not at its prompt: it runs its rc file, a builtin, a loop or `$(…)`. */
export async function isShellBusy(context: Context, { foreground, pane, status }: PaneObservation): Promise<boolean> {
  if (foreground.kind !== "shell" || foreground.job !== undefined || status !== "idle") return false;
  const processes = new ProcessTable();
  const shell = processes.source.info(foreground.pid);
  if (!shell || shell.isRunnable || shell.foregroundGroup !== shell.group) return true;

  const { marks, createdAt } = pane.record;
  if (marks?.pasteMode && HAS_LINE_EDITOR.test(shell.name)) {
    const isFirstLineDue = pane.published.pasted !== "" && !marks.hasLeftPasteMode;
    return Date.now() - (marks.pasteModeAt ?? 0) < (isFirstLineDue ? FIRST_LINE_MS : TYPE_AHEAD_MS);
  }
  if (HAS_LINE_EDITOR.test(shell.name) && !processes.source.argv(shell.pid).includes("--noediting")) {
    // fish leaves line mode before its first prompt, and always asks for bracketed paste there.
    if (shell.name !== "fish" && !await readsLines(context, pane)) return false;
    if (marks?.pasteModeAt !== undefined || Date.now() - createdAt < EDITOR_DUE_MS) return true;
  }
  // Its jobs have groups of their own, so a child in its group is one that it waits for.
  if (processes.childrenOf(shell.pid).some(({ group }) => group === shell.group)) return true;
  const later = processes.source.info(shell.pid);
  return !later || later.isRunnable || later.foregroundGroup !== later.group;
}

/**
 * Like `isShellBusy`, but cheap at a prompt and free of flicker, for use in a status. Only shells with a line editor
 * count.
 */
export async function isAwayFromPrompt(context: Context, observation: PaneObservation): Promise<boolean> {
  const { foreground, evidence, pane: { record: { marks, createdAt } } } = observation;
  if (foreground.kind !== "shell" || evidence?.kind !== "shell" || marks?.pasteMode) return false;
  const age = Date.now() - createdAt;
  if (marks?.pasteModeAt === undefined && (age < USUAL_START_MS || age > EDITOR_DUE_MS)) return false;
  return HAS_LINE_EDITOR.test(foreground.name ?? "") && await isShellBusy(context, observation);
}

// Reads the dialogs that waiting panes show. Few commands need this, so it is loaded on demand.
import type { Dialog } from "../../agents/dialogs/dialog.ts";
import { readPlainDialog } from "../../agents/dialogs/plain.ts";
import { readDialog } from "../../agents/dialogs/read.ts";
import type { InputRequest } from "../../agents/input_request.ts";
import { parseScreen } from "../../agents/screen.ts";
import type { Context } from "../../platform/context.ts";
import { digestOf } from "../../platform/digest.ts";
import { unlessUnreadable } from "../../platform/files.ts";
import { isInLineMode } from "../../platform/line_mode.ts";
import { delay } from "../../platform/time.ts";
import { PRINTED_BEFORE, rowFormat } from "../../platform/tmux/client.ts";
import { onPane, type Pane } from "../panes/listing.ts";
import type { LiveAgent } from "./conversations.ts";
import type { PaneObservation } from "./observation.ts";
import { observeUntil } from "./until.ts";

/** A pane option that starts with the time of the last answer. It changes with each, so no request's id outlives one. */
export const ANSWERED = "@ag_answered";
/** Codex reports a dialog at once, but draws it only a second or so after the last key. */
export const DRAWN_BY_MS = 2500;
const POLL_MS = 100;
/** How far back a plain program's question may begin. */
const SCROLLBACK_LINES = 200;

const ROW = rowFormat({
  capture: PRINTED_BEFORE,
  answered: ANSWERED,
  terminal: "pane_tty",
  showsCursor: "cursor_flag",
  column: "cursor_x",
  line: "cursor_y",
});

type Row = ReturnType<typeof ROW.parse>[number];

export interface OpenDialog {
  observation: PaneObservation;
  dialog: Dialog;
  request: InputRequest;
  /** When it can first have been drawn. An agent that goes from one dialog to the next keeps its status. */
  since: number;
  /** The screen, to tell when it changes. */
  shown: string;
  cursorColumn: number;
  /** Its terminal is in line mode. */
  readsLines: boolean;
}

/** Characters that could hide or reorder part of a command are spelled out. */
function visible(text: string): string {
  return text.replace(
    /\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

async function agentsDialog(
  agent: LiveAgent,
  reason: string | null,
  { capture, showsCursor, line }: Row,
): Promise<Dialog> {
  const styled = capture.replace(/\n$/, "").split("\n");
  const dialogs = await agent.adapter.terminal.dialogs();
  if ("read" in dialogs) return dialogs.read(agent.probe);
  const screen = parseScreen(capture, {
    height: styled.length,
    cursorRow: showsCursor === "1" ? Number(line) : undefined,
  });
  // A vendor's files can change format. The screen is then all there is, and `source` says so.
  const calls = unlessUnreadable(() => dialogs.openCalls(agent.probe, agent.conversation)) ?? [];
  return readDialog(dialogs, {
    probe: { ...agent.probe, screen, box: agent.adapter.terminal.readBox(screen) },
    styled,
    reason,
    calls,
  });
}

/** Undefined unless the pane waits at a dialog. */
export async function openDialogOf(context: Context, observation: PaneObservation): Promise<OpenDialog | undefined> {
  const { pane, pane: { record }, agent, status, reason } = observation;
  if (status !== "needs-input") return undefined;
  // A plain program's question can begin above its screen.
  const captures = agent ? [["-e"]] : [["-J"], ["-J", "-S", String(-SCROLLBACK_LINES)]];
  const commands = captures.flatMap((flags) => [
    ["capture-pane", "-p", ...flags, "-t", pane.id],
    ["display", "-p", "-t", pane.id, ROW.format],
  ]);
  const [row, longer] = ROW.parse(await context.tmux.run([onPane(pane, commands)]));
  if (!row) return undefined;
  const readsLines = !agent && await isInLineMode(row.terminal);
  const dialog = agent ? await agentsDialog(agent, reason, row) : readPlainDialog({
    lines: row.capture.trimEnd().split("\n"),
    withScrollback: (longer ?? row).capture.trimEnd().split("\n"),
    reason,
    readsLines,
    showsCursor: row.showsCursor === "1",
  });
  // A plain program can ask the same again, and says so by a new report.
  if (!agent) dialog.fingerprint += ` ${record.report?.at} ${record.marks?.report?.at}`;
  const { kind, question, tool, detail, source, choices, textSteps, takes_reason, fingerprint } = dialog;
  const request: InputRequest = {
    id: digestOf(`${record.id} ${row.answered} ${fingerprint}`).slice(0, 10),
    kind,
    question: visible(question),
    tool,
    detail: visible(detail),
    source,
    options: choices.map(({ steps: _steps, ...option }) => ({ ...option, label: visible(option.label) })),
    takes_text: textSteps !== undefined,
    takes_reason,
  };
  const since = Math.max(observation.since, Number(row.answered.split(" ")[0]) || 0);
  return { observation, dialog, request, since, shown: row.capture, cursorColumn: Number(row.column), readsLines };
}

export async function rereadDialog(context: Context, pane: Pane): Promise<OpenDialog | undefined> {
  const observation = await observeUntil(context, pane, { isReached: () => true, limitMs: 0 });
  return observation && await openDialogOf(context, observation);
}

/** An agent can signal that it waits before it has drawn its dialog or recorded its tool call. */
function isIncomplete(
  { observation: { agent }, since, dialog, request: { kind, source, options } }: OpenDialog,
): boolean {
  const isMissingParts = dialog.isHalfDrawn || options.length < 2 ||
    (kind !== "other" && (source === "screen" || agent?.probe.box));
  return Boolean(agent && isMissingParts) && Date.now() - since < DRAWN_BY_MS;
}

/** The request that a pane shows. It waits briefly for a new dialog to be complete, so that the id stays the same. */
export async function requestOf(context: Context, observation: PaneObservation): Promise<InputRequest | null> {
  let asking = await openDialogOf(context, observation);
  while (asking && isIncomplete(asking)) {
    await delay(POLL_MS);
    asking = await rereadDialog(context, observation.pane);
  }
  return asking?.request ?? null;
}

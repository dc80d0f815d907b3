// Operates a dialog one key at a time, checking after each that it still shows the same question.
import { ENTER, type Step } from "../../agents/dialogs/dialog.ts";
import { squeezed } from "../../agents/text_match.ts";
import type { Context } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { newId } from "../../platform/ids.ts";
import { lock } from "../../platform/locks.ts";
import { delay } from "../../platform/time.ts";
import { setPaneOption } from "../../platform/tmux/syntax.ts";
import { onPane, type Pane } from "../panes/listing.ts";
import type { PaneObservation } from "../status/observation.ts";
import { ANSWERED, DRAWN_BY_MS, type OpenDialog, rereadDialog } from "../status/requests.ts";
import { observeUntil } from "../status/until.ts";
import { PANE_CHANGED, paste, type PasteStyle, pressKeys } from "./keys.ts";
import { cutOffReason } from "./plain.ts";

/** How long an agent gets to react to one keystroke on screen. */
export const REACTION_MS = 1500;
/** Agents take keys that follow one another closely for a paste, in which Enter is a line break. */
export const KEY_GAP_MS = 300;
/** How long to wait for an expected change on screen, allowing for a busy machine. */
export const SHOWN_BY_MS = 10_000;
/** Agents ignore keys for a moment after a dialog opens, in case they were meant for the input box. */
const NEW_DIALOG_MS = 800;
const POLL_MS = 100;
const MAX_MOVES = 30;

export function dialogGone({ label }: Pane): AgentgridError {
  return new AgentgridError("dialog_gone", `${label} no longer asks that, so your answer was not given`, {
    hint: "See what it asks now with `agentgrid status`.",
  });
}

export function answerNotTaken({ label }: Pane, why: string): AgentgridError {
  return new AgentgridError("answer_not_taken", `${label} did not take the answer: ${why}`, {
    hint: "See what it asks now with `agentgrid status`, or answer in its pane.",
  });
}

export function refuse({ label }: Pane, why: string, hint: string): never {
  throw new AgentgridError("input_refused", `${label} ${why}`, { hint });
}

/** Without this lock, two concurrent answers would both see the question, and the second would answer the next one. */
export function lockDialog({ state, signal }: Context, { record }: Pane): Promise<Disposable> {
  return lock(`${state.agentFolder(record.id)}/answer.lock`, signal);
}

export async function markAnswered({ tmux }: Context, pane: Pane): Promise<void> {
  await tmux.run([onPane(pane, [setPaneOption(pane.id, ANSWERED, `${Date.now()} ${newId(10)}`)])]);
}

export function hasMovedOn(first: PaneObservation, { status, since }: PaneObservation): boolean {
  return status !== first.status || since > first.since + KEY_GAP_MS;
}

function isDialogDrawn({ evidence }: PaneObservation): boolean {
  return evidence?.kind !== "agent" || evidence.rule?.activity === "blocked" || !evidence.box;
}

/** Lets a dialog that has only just opened become ready for keys. */
export async function settleDialog(context: Context, first: PaneObservation): Promise<PaneObservation | undefined> {
  const limitMs = first.since + DRAWN_BY_MS - Date.now();
  if (!first.agent || first.status !== "needs-input" || limitMs <= 0) return first;
  const isGone = (now: PaneObservation): boolean => hasMovedOn(first, now);
  await observeUntil(context, first.pane, { isReached: (now) => isGone(now) || isDialogDrawn(now), limitMs });
  return await observeUntil(context, first.pane, { isReached: isGone, limitMs: NEW_DIALOG_MS });
}

/** Polls until `isReached`, the dialog closes or the time is up, and returns the dialog's last state. */
export async function watchDialog(
  context: Context,
  { observation: { pane } }: OpenDialog,
  goal: { isReached(now: OpenDialog): boolean; limitMs: number },
): Promise<OpenDialog | undefined> {
  const deadline = Date.now() + goal.limitMs;
  while (true) {
    await delay(POLL_MS);
    const now = await rereadDialog(context, pane);
    if (!now || goal.isReached(now) || Date.now() >= deadline) return now;
  }
}

export async function sendKeystroke(
  context: Context,
  observation: PaneObservation,
  stroke: { key: string } | { text: string; style?: PasteStyle },
): Promise<void> {
  const isTaken = "key" in stroke
    ? await pressKeys(context, observation, [stroke.key])
    : (await paste(context, [{ observation, id: newId(10) }], { style: "keys", ...stroke })).has(observation.pane.id);
  if (!isTaken) refuse(observation.pane, `took nothing: ${PANE_CHANGED}`, "Check it with `agentgrid status`.");
}

/** Waits for the dialog to react to a key. Throws if a different dialog has replaced it. */
async function waitForReaction(
  context: Context,
  before: OpenDialog,
  hasReacted: (now: OpenDialog) => boolean,
): Promise<OpenDialog> {
  const { dialog: { fingerprint, callId, kind }, observation: { pane } } = before;
  // A key that enlarges a permission dialog changes how much of its question shows.
  const isSame = ({ dialog }: OpenDialog): boolean =>
    dialog.fingerprint === fingerprint || (kind === "permission" && callId !== undefined && dialog.callId === callId);
  const settledAt = Date.now() + KEY_GAP_MS;
  const now = await watchDialog(context, before, {
    isReached: (now) => hasReacted(now) && isSame(now) && Date.now() >= settledAt,
    limitMs: SHOWN_BY_MS,
  });
  if (!now || !isSame(now)) throw dialogGone(pane);
  if (!hasReacted(now)) throw answerNotTaken(pane, "its pane shows no change, and may be too small");
  return now;
}

async function moveCursor(
  context: Context,
  from: OpenDialog,
  to: { moveTo: string; by?: string },
): Promise<OpenDialog> {
  let asking = from;
  for (let moves = 0; asking.dialog.cursor !== to.moveTo; moves++) {
    const { observation, dialog: { cursor } } = asking;
    if (cursor === undefined || moves === MAX_MOVES) {
      throw answerNotTaken(observation.pane, "its pane is too small to show where the cursor is");
    }
    await sendKeystroke(context, observation, { key: to.by ?? (Number(to.moveTo) < Number(cursor) ? "Up" : "Down") });
    asking = await waitForReaction(
      context,
      asking,
      ({ dialog }) => dialog.cursor !== undefined && dialog.cursor !== cursor,
    );
  }
  return asking;
}

/** Performs steps that do not submit an answer, such as moving the cursor. */
export async function prepare(context: Context, from: OpenDialog, steps: readonly Step[]): Promise<OpenDialog> {
  let asking = from;
  for (const step of steps) {
    const before = asking;
    if ("moveTo" in step) asking = await moveCursor(context, before, step);
    else {
      await sendKeystroke(context, before.observation, step);
      asking = await waitForReaction(context, before, ({ shown }) => shown !== before.shown);
    }
  }
  return asking;
}

/** Performs steps of which the last submits the answer. Returns the dialog as it was before that step. */
export async function choose(context: Context, from: OpenDialog, steps: readonly Step[]): Promise<OpenDialog> {
  const last = steps.at(-1);
  if (!last || "moveTo" in last) throw answerNotTaken(from.observation.pane, "no key chooses that option");
  const asking = await prepare(context, from, steps.slice(0, -1));
  await sendKeystroke(context, asking.observation, last);
  return asking;
}

/**
 * Fills in an agent's text field. It pastes where it can, because typed keys would choose an option if the field lacked the focus.
 */
export async function fillIn(context: Context, from: OpenDialog, text: string): Promise<OpenDialog> {
  const { observation: { agent, pane }, dialog: { textSteps = [], isTyping } } = from;
  const ready = await prepare(context, from, textSteps);
  if (!ready.dialog.isTyping) throw answerNotTaken(pane, "its pane is too small to show the text field");
  const { typedLength } = ready.dialog;
  const clearing = typedLength === undefined ? isTyping ? ["C-e", "C-u"] : [] : Array(typedLength).fill("BSpace");
  if (clearing.length > 0) await pressKeys(context, ready.observation, clearing);
  await sendKeystroke(context, ready.observation, typedLength === undefined ? { text, style: "box" } : { text });
  const plain = (shown: string): string => squeezed(shown.replace(/\x1b\[[\d;:]*m/g, ""));
  const isShown = ({ shown }: OpenDialog): boolean =>
    shown !== ready.shown &&
    (plain(shown).includes(squeezed(text).slice(-8)) ||
      shown.search(agent?.adapter.terminal.keyboard.pastePlaceholder ?? /$^/) >= 0);
  return await choose(context, await waitForReaction(context, ready, isShown), [ENTER]);
}

/** A program that reads keys may act on the first, and Enter would then answer whatever it asks next. */
export async function answerLine(context: Context, asking: OpenDialog, text: string, isOption: boolean): Promise<void> {
  const { observation } = asking;
  const cutOff = await cutOffReason(context, observation, text);
  if (cutOff) refuse(observation.pane, `took nothing: ${cutOff}`, "Give a shorter answer.");
  if (!isOption || asking.readsLines) return await sendKeystroke(context, observation, { text: `${text}\n` });
  await sendKeystroke(context, observation, { text });
  await watchDialog(context, asking, { isReached: ({ shown }) => shown !== asking.shown, limitMs: REACTION_MS });
  await delay(KEY_GAP_MS);
  const now = await rereadDialog(context, observation.pane);
  if (now && now.cursorColumn > asking.cursorColumn && squeezed(now.shown) === squeezed(asking.shown + text)) {
    await sendKeystroke(context, now.observation, { key: "Enter" });
  }
}

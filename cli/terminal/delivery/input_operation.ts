import * as z from "zod/mini";
import { isNo, isYes } from "../../agents/input_request.ts";
import { squeezed } from "../../agents/text_match.ts";
import type { Context } from "../../platform/context.ts";
import { usageError } from "../../platform/errors.ts";
import { defineOperation, optionalText } from "../../platform/operation.ts";
import { refuseSelf, requireMayApprove } from "../leads/guards.ts";
import { GRID, TARGET } from "../panes/inputs.ts";
import { listPanes } from "../panes/listing.ts";
import { selectPanes } from "../panes/targets.ts";
import { type AskingAgent, describeAsking, presentAgents, presentRequests } from "../status/describe.ts";
import type { PaneObservation } from "../status/observation.ts";
import { observeAgents, observeGrids } from "../status/observe.ts";
import { withdrawReports } from "../status/reports.ts";
import { type OpenDialog, openDialogOf, rereadDialog } from "../status/requests.ts";
import { observeUntil } from "../status/until.ts";
import answerOperation from "./answer_operation.ts";
import {
  answerLine,
  answerNotTaken,
  dialogGone,
  hasMovedOn,
  KEY_GAP_MS,
  lockDialog,
  markAnswered,
  REACTION_MS,
  refuse,
  sendKeystroke,
  settleDialog,
  watchDialog,
} from "./dialog_keys.ts";
import { checkTakesInput, checkWords, couldApprove, isDigit, isOnYes, maySearch } from "./input_guards.ts";
import { keyName, type Keystroke, parseKeystrokes } from "./keystrokes.ts";
import { cutOffReason } from "./plain.ts";

const ANSWERING_KEYS = ["Enter", "Escape", "C-c"];
const MOVING_KEYS = ["Up", "Down", "Left", "Right"];

function shown(observation: PaneObservation): string {
  return observation.agent?.probe.screen.lines.join("\n") ?? "";
}

/** One keystroke at a time, because a first one can begin a turn, or open a dialog that nobody has seen. */
async function typeIntoBox(context: Context, first: PaneObservation, strokes: readonly Keystroke[]): Promise<void> {
  let observation: PaneObservation | undefined = first;
  for (const stroke of strokes) {
    const before: PaneObservation = observation;
    await sendKeystroke(context, before, stroke);
    const settledAt = Date.now() + KEY_GAP_MS;
    observation = await observeUntil(context, before.pane, {
      isReached: (now) => now.status !== before.status || (shown(now) !== shown(before) && Date.now() >= settledAt),
      limitMs: REACTION_MS,
    });
    if (!observation?.agent || hasMovedOn(first, observation)) return;
  }
}

/**
 * Whether the typed text shows. Any change is not enough (a spinner changes too), and a narrow field shows only the
 * end.
 */
function hasAppeared(text: string, before: OpenDialog, now: OpenDialog): boolean {
  const count = ({ shown }: OpenDialog): number =>
    squeezed(shown.replace(/\x1b\[[\d;:]*m/g, "")).split(squeezed(text).slice(-8)).length;
  // A field can narrow a list that had the text in it, or hide what is typed.
  const masks = ({ shown }: OpenDialog): number => shown.split(/[*•]/).length;
  return count(now) !== count(before) || masks(now) >= masks(before) + Math.max(2, text.length / 2) ||
    now.request.options.length !== before.request.options.length;
}

/** Whether Enter after some text gives what the text meant, and not just the option that has the cursor. */
function shouldPressEnter(text: string, before: OpenDialog, now: OpenDialog): boolean {
  const { dialog: { isTyping, answeredBy }, observation: { pane, agent } } = before;
  // A command that an agent runs can ask for a password, which does not show.
  if (isTyping || (maySearch(before) && agent?.probe.box)) return true;
  const isChosen = isDigit(text) && answeredBy === "cursor" && !maySearch(before);
  const isTaken = maySearch(before) ? hasAppeared(text, before, now) : now.shown !== before.shown;
  if (isChosen ? now.dialog.cursor !== text : !isTaken) {
    throw answerNotTaken(pane, `it ignored "${text.slice(0, 40)}", so Enter was not pressed`);
  }
  return !isDigit(text) || answeredBy !== "digit";
}

/** One keystroke at a time, because a first one can answer the question that the rest were meant for. */
async function typeIntoDialog(context: Context, first: OpenDialog, strokes: readonly Keystroke[]): Promise<void> {
  const left = [...strokes];
  const isOver = (now: OpenDialog): boolean =>
    hasMovedOn(first.observation, now.observation) || now.dialog.kind !== first.dialog.kind ||
    (now.dialog.fingerprint !== first.dialog.fingerprint && !maySearch(first));
  for (let before = first; left[0];) {
    checkWords(context, before, left);
    const stroke = left.shift() as Keystroke;
    const isLine = "text" in stroke && left.length > 0;
    // Enter alone says yes. The letters could be shortcuts, or be left over for whatever comes next.
    if (isLine && isYes(stroke.text) && !before.dialog.isTyping && isOnYes(before)) continue;
    await sendKeystroke(context, before.observation, stroke);
    const settledAt = Date.now() + KEY_GAP_MS;
    const now = await watchDialog(context, before, {
      isReached: (now) => now.shown !== before.shown && Date.now() >= settledAt,
      limitMs: REACTION_MS,
    });
    if (!now || isOver(now)) return;
    if (isLine && !shouldPressEnter(stroke.text, before, now)) left.shift();
    before = now;
  }
}

async function typeIntoProgram(
  context: Context,
  observation: PaneObservation,
  strokes: readonly Keystroke[],
): Promise<void> {
  const text = strokes.map((stroke) => "text" in stroke ? stroke.text : "\n").join("");
  const cutOff = await cutOffReason(context, observation, text);
  if (cutOff) refuse(observation.pane, `took nothing: ${cutOff}`, "Send shorter lines.");
  const [only] = strokes;
  await sendKeystroke(context, observation, only && "key" in only && only.key !== "Enter" ? only : { text });
}

/** A program that reads single keys would take the `n` of `no`, and leave the rest to its next question. */
function wordForChoice({ dialog, readsLines }: OpenDialog, [first, ...rest]: readonly Keystroke[]): string | undefined {
  if (readsLines || dialog.answeredBy !== "line" || dialog.isTyping || !first || "key" in first) return undefined;
  const isLine = rest.length === 1 && rest.every((stroke) => "key" in stroke && stroke.key === "Enter");
  const effect = isYes(first.text) ? "allow" : isNo(first.text) ? "refuse" : undefined;
  const [step] = dialog.choices.find((choice) => choice.effect === effect)?.steps ?? [];
  return isLine && step && "text" in step ? step.text : undefined;
}

async function answerByKeys(
  context: Context,
  first: PaneObservation,
  { strokes, expected }: { strokes: readonly Keystroke[]; expected: string | undefined },
): Promise<void> {
  const { pane } = first;
  using _lock = await lockDialog(context, pane);
  await settleDialog(context, first);
  const asking = await rereadDialog(context, pane);
  if (expected !== undefined && asking?.request.id !== expected) throw dialogGone(pane);
  if (
    !asking || hasMovedOn(first, asking.observation) ||
    (couldApprove(asking.observation, strokes) && !couldApprove(first, strokes))
  ) {
    refuse(pane, "left its dialog by itself", "Check it with `agentgrid status`.");
  }
  checkWords(context, asking, strokes);
  if (!strokes.every((stroke) => "key" in stroke && MOVING_KEYS.includes(stroke.key))) {
    await markAnswered(context, pane);
  }
  const word = wordForChoice(asking, strokes);
  if (word) await answerLine(context, asking, word, true);
  else if (asking.dialog.answeredBy === "line") await typeIntoProgram(context, asking.observation, strokes);
  else await typeIntoDialog(context, asking, strokes);
}

async function type(
  context: Context,
  observation: PaneObservation,
  strokes: Keystroke[],
  expected?: string,
): Promise<void> {
  if (observation.status === "needs-input") await answerByKeys(context, observation, { strokes, expected });
  else await (observation.agent ? typeIntoBox : typeIntoProgram)(context, observation, strokes);
  // Until the answer is complete the dialog is open, and queued prompts must stay out of it.
  if (observation.agent || !strokes.some((stroke) => "key" in stroke && ANSWERING_KEYS.includes(stroke.key))) return;
  withdrawReports(context.store, observation.pane.record);
  context.state.notifyChange();
}

export default defineOperation({
  effect: "write",
  details: "These are raw keys; `answer` chooses an option by name. It is refused while a known agent is in a turn, " +
    "and so is text that a list of options would take for a choice. If a key answers the question, the keys after it " +
    "are not sent.",
  input: z.object({
    target: TARGET,
    text: optionalText("What to type. `\\n` is Enter, and `\\\\` a backslash"),
    key: optionalText("One key by its tmux name, such as Escape, Enter, Down, Tab or C-c"),
    expect: optionalText("Only if it still asks the request of this id, from status"),
    // Some MCP clients accept only 40 tools, so this tool also does the job of `answer`.
    option: optionalText("An option's id"),
    answer: optionalText("For a text field"),
    reason: optionalText("Refuse, and say this"),
    grid: GRID,
  }),
  commandLine: {
    arguments: ["target"],
    text: "text",
    omits: ["option", "answer", "reason"],
    examples: ["input 2 'y\\n'", "input API --key Escape"],
  },
  tool: {
    details:
      "`text` and `key` are raw keys. Prefer `option`, `answer` or `reason`, with `expect`. A permission is the " +
      "user's to answer, unless their settings allow it.",
  },

  async run(context, { option, answer, reason, ...input }): Promise<{ panes: AskingAgent[] }> {
    if ((option ?? answer ?? reason) !== undefined) {
      if (input.expect === undefined || input.text || input.key !== undefined) {
        throw usageError(
          "An answer takes `expect`, and neither `text` nor `key`",
          "grid_status gives the request's id.",
        );
      }
      return { panes: (await answerOperation.run(context, { ...input, option, reason, text: answer })).panes };
    }
    if (Boolean(input.text) === (input.key !== undefined)) {
      throw usageError("Give either text or --key", "For example: agentgrid input 2 --key Enter");
    }
    const strokes = input.key === undefined ? parseKeystrokes(input.text ?? "") : [{ key: keyName(input.key) }];
    const allPanes = await listPanes(context);
    const panes = selectPanes(context, allPanes, input);
    refuseSelf(context, panes, "type into");
    const observations = await observeGrids(context, panes, allPanes);
    for (const observation of observations) {
      if (input.expect !== undefined && observation.status !== "needs-input") throw dialogGone(observation.pane);
      checkTakesInput(context, observation);
      if (couldApprove(observation, strokes)) {
        await requireMayApprove(context, observation.pane, observation.reason ?? observation.status);
      }
      // No pane is typed into if another would refuse.
      if (observations.length > 1) checkWords(context, await openDialogOf(context, observation), strokes);
    }
    await Promise.all(observations.map((observation) => type(context, observation, strokes, input.expect)));
    const after = await observeAgents(context, observations.map(({ pane }) => pane.record.id));
    return { panes: await describeAsking(context, after) };
  },
  present: ({ panes }) => [...presentAgents(panes), ...presentRequests(panes)],
});

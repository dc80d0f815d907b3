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
import type { Sighting } from "../status/observation.ts";
import { survey, surveyAgents } from "../status/observe.ts";
import { withdrawReports } from "../status/reports.ts";
import { type Asking, askingOf, lookAgain } from "../status/requests.ts";
import { observeUntil } from "../status/until.ts";
import answerOperation from "./answer_operation.ts";
import {
  answerLine,
  dialogGone,
  hasMovedOn,
  KEY_GAP_MS,
  markAnswered,
  notTaken,
  REACTION_MS,
  refuse,
  settleDialog,
  strike,
  takeTurnAtDialog,
  watchDialog,
} from "./dialog_keys.ts";
import { checkTakesInput, checkWords, couldApprove, isDigit, isOnYes, maySearch } from "./input_guards.ts";
import { keyName, type Keystroke, parseKeystrokes } from "./keystrokes.ts";
import { cutOffReason } from "./plain.ts";

const ANSWERING_KEYS = ["Enter", "Escape", "C-c"];
const MOVING_KEYS = ["Up", "Down", "Left", "Right"];

function shown(sighting: Sighting): string {
  return sighting.agent?.probe.screen.lines.join("\n") ?? "";
}

/** One keystroke at a time, because a first one can begin a turn, or open a dialog that nobody has seen. */
async function typeIntoBox(context: Context, first: Sighting, strokes: readonly Keystroke[]): Promise<void> {
  let sighting: Sighting | undefined = first;
  for (const stroke of strokes) {
    const before: Sighting = sighting;
    await strike(context, before, stroke);
    const settledAt = Date.now() + KEY_GAP_MS;
    sighting = await observeUntil(context, before.pane, {
      isReached: (now) => now.status !== before.status || (shown(now) !== shown(before) && Date.now() >= settledAt),
      limitMs: REACTION_MS,
    });
    if (!sighting?.agent || hasMovedOn(first, sighting)) return;
  }
}

/** A clock or a spinner changes the screen too. A narrow field shows only the end of a text. */
function hasAppeared(text: string, before: Asking, now: Asking): boolean {
  const count = ({ shown }: Asking): number =>
    squeezed(shown.replace(/\x1b\[[\d;:]*m/g, "")).split(squeezed(text).slice(-8)).length;
  // A field can narrow a list that had the text in it, or hide what is typed.
  const masks = ({ shown }: Asking): number => shown.split(/[*•]/).length;
  return count(now) !== count(before) || masks(now) >= masks(before) + Math.max(2, text.length / 2) ||
    now.request.options.length !== before.request.options.length;
}

/** Whether Enter after some text gives what the text meant, and not just the option that has the cursor. */
function isEnterDue(text: string, before: Asking, now: Asking): boolean {
  const { dialog: { isTyping, answeredBy }, sighting: { pane, agent } } = before;
  // A command that an agent runs can ask for a password, which does not show.
  if (isTyping || (maySearch(before) && agent?.probe.box)) return true;
  const isChosen = isDigit(text) && answeredBy === "cursor" && !maySearch(before);
  const isTaken = maySearch(before) ? hasAppeared(text, before, now) : now.shown !== before.shown;
  if (isChosen ? now.dialog.cursor !== text : !isTaken) {
    throw notTaken(pane, `it ignored "${text.slice(0, 40)}", so Enter was not pressed`);
  }
  return !isDigit(text) || answeredBy !== "digit";
}

/** One keystroke at a time, because a first one can answer the question that the rest were meant for. */
async function typeIntoDialog(context: Context, first: Asking, strokes: readonly Keystroke[]): Promise<void> {
  const left = [...strokes];
  const isOver = (now: Asking): boolean =>
    hasMovedOn(first.sighting, now.sighting) || now.dialog.kind !== first.dialog.kind ||
    (now.dialog.fingerprint !== first.dialog.fingerprint && !maySearch(first));
  for (let before = first; left[0];) {
    checkWords(context, before, left);
    const stroke = left.shift() as Keystroke;
    const isLine = "text" in stroke && left.length > 0;
    // Enter alone says yes. The letters could be shortcuts, or be left over for whatever comes next.
    if (isLine && isYes(stroke.text) && !before.dialog.isTyping && isOnYes(before)) continue;
    await strike(context, before.sighting, stroke);
    const settledAt = Date.now() + KEY_GAP_MS;
    const now = await watchDialog(context, before, {
      isReached: (now) => now.shown !== before.shown && Date.now() >= settledAt,
      limitMs: REACTION_MS,
    });
    if (!now || isOver(now)) return;
    if (isLine && !isEnterDue(stroke.text, before, now)) left.shift();
    before = now;
  }
}

async function typeIntoProgram(context: Context, sighting: Sighting, strokes: readonly Keystroke[]): Promise<void> {
  const text = strokes.map((stroke) => "text" in stroke ? stroke.text : "\n").join("");
  const cutOff = await cutOffReason(context, sighting, text);
  if (cutOff) refuse(sighting.pane, `took nothing: ${cutOff}`, "Send shorter lines.");
  const [only] = strokes;
  await strike(context, sighting, only && "key" in only && only.key !== "Enter" ? only : { text });
}

/** A program that reads single keys would take the `n` of `no`, and leave the rest to its next question. */
function wordForChoice({ dialog, readsLines }: Asking, [first, ...rest]: readonly Keystroke[]): string | undefined {
  if (readsLines || dialog.answeredBy !== "line" || dialog.isTyping || !first || "key" in first) return undefined;
  const isLine = rest.length === 1 && rest.every((stroke) => "key" in stroke && stroke.key === "Enter");
  const effect = isYes(first.text) ? "allow" : isNo(first.text) ? "refuse" : undefined;
  const [step] = dialog.choices.find((choice) => choice.effect === effect)?.steps ?? [];
  return isLine && step && "text" in step ? step.text : undefined;
}

async function answerByKeys(
  context: Context,
  first: Sighting,
  { strokes, expected }: { strokes: readonly Keystroke[]; expected: string | undefined },
): Promise<void> {
  const { pane } = first;
  using _turn = await takeTurnAtDialog(context, pane);
  await settleDialog(context, first);
  const asking = await lookAgain(context, pane);
  if (expected !== undefined && asking?.request.id !== expected) throw dialogGone(pane);
  if (
    !asking || hasMovedOn(first, asking.sighting) ||
    (couldApprove(asking.sighting, strokes) && !couldApprove(first, strokes))
  ) {
    refuse(pane, "left its dialog by itself", "Check it with `agentgrid status`.");
  }
  checkWords(context, asking, strokes);
  if (!strokes.every((stroke) => "key" in stroke && MOVING_KEYS.includes(stroke.key))) {
    await markAnswered(context, pane);
  }
  const word = wordForChoice(asking, strokes);
  if (word) await answerLine(context, asking, word, true);
  else if (asking.dialog.answeredBy === "line") await typeIntoProgram(context, asking.sighting, strokes);
  else await typeIntoDialog(context, asking, strokes);
}

async function type(context: Context, sighting: Sighting, strokes: Keystroke[], expected?: string): Promise<void> {
  if (sighting.status === "needs-input") await answerByKeys(context, sighting, { strokes, expected });
  else await (sighting.agent ? typeIntoBox : typeIntoProgram)(context, sighting, strokes);
  // Until the answer is complete the dialog is open, and queued prompts must stay out of it.
  if (sighting.agent || !strokes.some((stroke) => "key" in stroke && ANSWERING_KEYS.includes(stroke.key))) return;
  withdrawReports(context.store, sighting.pane.record);
  context.state.ring();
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
    // Some hosts take only 40 tools, so this one is `answer` too.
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
    const roster = await listPanes(context);
    const panes = selectPanes(context, roster, input);
    refuseSelf(context, panes, "type into");
    const sightings = await survey(context, panes, roster);
    for (const sighting of sightings) {
      if (input.expect !== undefined && sighting.status !== "needs-input") throw dialogGone(sighting.pane);
      checkTakesInput(context, sighting);
      if (couldApprove(sighting, strokes)) {
        await requireMayApprove(context, sighting.pane, sighting.reason ?? sighting.status);
      }
      // No pane is typed into if another would refuse.
      if (sightings.length > 1) checkWords(context, await askingOf(context, sighting), strokes);
    }
    await Promise.all(sightings.map((sighting) => type(context, sighting, strokes, input.expect)));
    const after = await surveyAgents(context, sightings.map(({ pane }) => pane.record.id));
    return { panes: await describeAsking(context, after) };
  },
  present: ({ panes }) => [...presentAgents(panes), ...presentRequests(panes)],
});

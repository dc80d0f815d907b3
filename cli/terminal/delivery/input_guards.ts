// Checks that keep raw keystrokes from answering a dialog by accident.
import { yesOrNoIn } from "../../agents/dialogs/yes_or_no.ts";
import { isNo, isYes } from "../../agents/input_request.ts";
import type { Context } from "../../platform/context.ts";
import { isAsleep } from "../panes/listing.ts";
import type { PaneObservation } from "../status/observation.ts";
import type { OpenDialog } from "../status/requests.ts";
import { isAtRest } from "../status/statuses.ts";
import { refuse } from "./dialog_keys.ts";
import type { Keystroke } from "./keystrokes.ts";
import { openPrompts } from "./prompts.ts";

export function checkTakesInput(context: Context, observation: PaneObservation): void {
  if (observation.foreground.kind !== "agent") return;
  if (isAsleep(observation.pane)) {
    refuse(observation.pane, "is asleep, and would lose the keys", "Use `send`, or `wake` it first.");
  }
  if (observation.status === "running") {
    refuse(
      observation.pane,
      "is in a turn, where a key could answer a dialog that nobody has seen",
      "Use `send` to queue a prompt, or `interrupt` to stop the turn.",
    );
  }
  const isBeingDelivered = openPrompts(context).some(({ agent_id, state, hold }) =>
    agent_id === observation.pane.record.id && (state === "pasted" || state === "entered") && !hold
  );
  if (isBeingDelivered && observation.status !== "needs-input") {
    refuse(observation.pane, "is taking a prompt", "Try again in a moment.");
  }
}

/**
 * Whether the keys could grant a permission. In doubt, an agent's dialog counts; a plain program's only if it says so.
 */
export function couldApprove(
  { status, reason, foreground, pane }: PaneObservation,
  [first, ...more]: readonly Keystroke[],
): boolean {
  if (foreground.kind !== "agent" && !(foreground.kind === "command" && pane.record.program.traits.declared)) {
    return status === "needs-input" && /permission|approv|trust/i.test(reason ?? "");
  }
  const closesMenu = reason === "menu" && first !== undefined && "key" in first && first.key === "Escape" &&
    more.length === 0;
  return !isAtRest(status) && reason !== "question" && !closesMenu;
}

export function isDigit(text: string): boolean {
  return /^\d$/.test(text);
}

const APPROVING = /^(Yes|Allow|Trust)\b/;

/** Whether Enter would give what a typed `yes` means. */
export function isOnYes({ request: { options, kind } }: OpenDialog): boolean {
  const { effect, label = "" } = options.find(({ is_selected }) => is_selected) ?? {};
  return kind === "permission" ? effect === "allow" : APPROVING.test(label);
}

/** A dialog with no options may be a search or a form. Enter then follows only text that has shown. */
export function maySearch({ dialog: { kind, choices, detail }, observation: { agent, reason } }: OpenDialog): boolean {
  // The word "search" may be part of a command that awaits approval, so a dialog that can approve is no search.
  const canApprove = choices.some(({ effect, label }) => effect !== null || APPROVING.test(label));
  return (kind === "other" || !agent) && !canApprove && !/trust|review/.test(reason ?? "") &&
    (choices.length === 0 || /\b(search|filter)/i.test(detail));
}

function isHarmless(asking: OpenDialog, text: string, isEnterNext: boolean): boolean {
  const { dialog: { isTyping, answeredBy, choices }, observation: { agent } } = asking;
  if (isTyping || maySearch(asking) || /^(\x1b[[O][A-D])+$/.test(text)) return true;
  // At `[Y/n]`, many programs take all but `n` for yes.
  if (answeredBy === "line") {
    const { others = [] } = yesOrNoIn(asking.dialog.detail.split("\n").at(-1) ?? "") ?? {};
    return isYes(text) || isNo(text) || others.includes(text.toLowerCase());
  }
  if (isDigit(text)) return answeredBy === "digit" || choices.some(({ id }) => id === text);
  if (isYes(text)) return isOnYes(asking);
  const isShortcut = text === " " || !agent || choices.some(({ label }) => label.endsWith(`(${text})`));
  return text.length === 1 && isShortcut && !isEnterNext;
}

/** Refuses text at a list of options, where a letter acts as a shortcut and Enter takes the highlighted option. */
export function checkWords(
  { isTool }: Context,
  asking: OpenDialog | undefined,
  [stroke, next]: readonly Keystroke[],
): void {
  if (!asking || !stroke || "key" in stroke || isHarmless(asking, stroke.text, next !== undefined)) return;
  const { observation: { pane }, request: { takes_reason, takes_text } } = asking;
  const ways = isTool
    ? ["`option`", takes_text && "`answer`", takes_reason && "`reason`"]
    : ["OPTION", takes_text && "--text TEXT", takes_reason && "no, or --reason TEXT to say why"];
  const way = ways.filter(Boolean).join("; or ");
  refuse(
    pane,
    "is at a list of options, where that text could choose one by accident. It was not typed",
    isTool
      ? `grid_status gives its request. Give that id as \`expect\`, with ${way}.`
      : `\`agentgrid status\` shows the options. Use: agentgrid answer ${pane.record.id} ${way}.`,
  );
}

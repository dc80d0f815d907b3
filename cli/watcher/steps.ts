import type { Keyboard } from "../agents/adapter.ts";
import type { Hold } from "../terminal/delivery/obstacles.ts";
import type { Delivery, Prompt } from "../terminal/delivery/prompts.ts";

/** How long an agent at rest gets to show a paste, and then to record it. */
const RECEIPT_MS = 15_000;
/** An Enter that changed nothing for this long was lost. */
const ENTER_AGAIN_MS = 1500;
const MAX_ENTERS = 4;
/** A slash command leaves no receipt. It counts as accepted once the box has been empty this long with no error. */
const COMMAND_MS = 400;
/** The wait instead of COMMAND_MS when the screen has not changed at all since the command. */
const SILENT_COMMAND_MS = 4000;

export const NO_SUCH_COMMAND = "the agent has no such command";

/** The inputs that decide the next step of the first prompt in an agent's queue. */
export interface DeliveryState {
  prompt: Pick<Prompt, "state" | "step_at" | "enters" | "hold">;
  now: number;
  keyboard: Keyboard;
  /** What keeps the agent from taking keys, the text in its box aside. */
  obstacle: Hold | undefined;
  box: "empty" | "ours" | "other";
  /** For how long the box has held our text, or has not. */
  steadyMs: number;
  /** tmux says that the paste happened. */
  isPasted: boolean;
  hasReceipt: boolean;
  isCommand: boolean;
  /** The agent has reported the command as unknown, or offers another in its place. */
  isCommandRejected: boolean;
  /** The agent reports unknown commands, but has shown nothing new since the paste. */
  mayYetReject: boolean;
}

export type Step =
  | { action: "paste" | "enter" | "confirm" | "withdraw" | "wait" }
  | ({ action: "hold" } & Hold)
  | { action: "end"; delivery: Delivery; reason: string };

/**
 * Decides one step. The text is pasted once, and Enter is pressed only when that text has just been seen in the box.
 */
export function nextStep(situation: DeliveryState): Step {
  const { prompt, obstacle, box } = situation;
  if (prompt.state === "queued" || !situation.isPasted) {
    if (obstacle) return { action: "hold", ...obstacle };
    return box === "empty"
      ? { action: "paste" }
      : { action: "hold", hold: "draft", reason: "its input box holds a draft" };
  }
  if (situation.hasReceipt) return { action: "confirm" };
  return prompt.state === "pasted" ? afterPaste(situation) : afterEnter(situation);
}

function waitedMs({ prompt, now }: DeliveryState): number {
  return prompt.hold ? 0 : now - prompt.step_at;
}

function afterPaste(situation: DeliveryState): Step {
  const { obstacle, box } = situation;
  if (obstacle) return { action: "hold", ...obstacle };
  if (box === "ours") {
    if (situation.steadyMs < situation.keyboard.pasteSettleMs) return { action: "wait" };
    return { action: situation.isCommandRejected ? "withdraw" : "enter" };
  }
  if (waitedMs(situation) < RECEIPT_MS) return { action: "wait" };
  const reason = box === "other"
    ? "other text joined it in the input box, so it was left there unsent"
    : "it was pasted, but never showed in the input box";
  return { action: "end", delivery: "unconfirmed", reason };
}

function afterEnter(situation: DeliveryState): Step {
  const { prompt, obstacle, box, isCommand } = situation;
  const waited = situation.now - prompt.step_at;
  if (isCommand && waited >= COMMAND_MS) {
    if (situation.isCommandRejected) {
      if (box === "ours" && !obstacle) return { action: "withdraw" };
      return { action: "end", delivery: "refused", reason: NO_SUCH_COMMAND };
    }
    const neededMs = situation.mayYetReject && obstacle?.hold !== "dialog" ? SILENT_COMMAND_MS : COMMAND_MS;
    if (box !== "ours") return { action: situation.steadyMs >= neededMs ? "confirm" : "wait" };
  }
  if (box === "ours" && !obstacle && waited >= ENTER_AGAIN_MS && prompt.enters < MAX_ENTERS) return { action: "enter" };
  if (waited < RECEIPT_MS) return { action: "wait" };
  return { action: "end", delivery: "unconfirmed", reason: "it was submitted, but the agent has not recorded it" };
}

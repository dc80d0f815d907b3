import type { InputRequest, RequestOption } from "../input_request.ts";
import type { Probe } from "../probe.ts";
import { squeezed } from "../text_match.ts";
import type { OpenCall } from "./open_calls.ts";

/** Keys to press; text to type; or a key that moves the cursor until it is on an option. */
export type Step = { key: string } | { text: string } | { moveTo: string; by?: string };

export interface Choice extends RequestOption {
  steps: readonly Step[];
}

/** An open dialog: what it asks, and how it is answered. */
export interface Dialog extends Omit<InputRequest, "id" | "options" | "takes_text"> {
  choices: Choice[];
  /** The same for as long as the question is, wherever the cursor goes. */
  fingerprint: string;
  /** Its next frame is likely to show more of what it asks. */
  isHalfDrawn?: boolean;
  /** The tool call that it is about. */
  callId?: string | undefined;
  /** The id of the option that has the cursor. */
  cursor?: string | undefined;
  /** The steps that focus its text field, if it has one. */
  textSteps?: readonly Step[] | undefined;
  /** A text field has the focus, so letters are typed and are not shortcuts. */
  isTyping: boolean;
  /** For a field that ignores a paste and has no key to clear it: how many characters it holds, at most. */
  typedLength?: number;
  /** A `digit` chooses at once. A `cursor` is moved, and then Enter pressed. A `line` is typed, with Enter. */
  answeredBy: "digit" | "cursor" | "line";
}

/** The part of the screen that a dialog takes. */
export interface DialogView {
  /** Without its frame. */
  lines: readonly string[];
  /** The visible screen, with its colours. */
  styled: readonly string[];
  showsCursor: boolean;
  /** Some of its text is out of view. */
  isClipped: boolean;
}

export interface PermissionMenu {
  question: string;
  choices: Choice[];
  cursor: string | undefined;
}

/** How one agent draws its dialogs, and where it records what they are about. */
export interface Dialogs {
  /** Rewrites the visible lines into the form that other agents draw, before anything else reads them. */
  tidy?(lines: readonly string[]): string[];
  /** Whether a line can be a dialog's first. The last such line is. */
  isStart(line: string, above: string | undefined): boolean;
  /** Its own note that it has left lines out. */
  hiddenLines: RegExp;
  /** Matches its screen while it has drawn a dialog but not yet what that is about. */
  halfDrawn?: RegExp;
  /** In a permission dialog, its question is above the command and not below it. */
  asksFirst?: boolean;
  /** Tool calls that have no result yet, those of sub-agents included. */
  openCalls(probe: Probe, conversation: string | undefined): OpenCall[];
  /** For a permission dialog that is no numbered list. */
  readPermission?(view: DialogView): PermissionMenu;
  /** For a question that is no numbered list. Undefined unless the screen shows which is open. */
  readQuestion?(view: DialogView, calls: readonly OpenCall[]): Dialog | undefined;
  /** The steps to the field for an answer of one's own, whose place in the list is `id`. */
  textSteps(id: string): Step[];
  /** Whether that field has the keyboard. By default it has when the cursor is on it. */
  isTyping?(view: DialogView): boolean;
  /** The key that takes the focus away from that field. */
  leaveTextKey: string;
  /** What ticks an option of a question that takes several, where its number only moves the cursor there. */
  checkKey?: string;
  /** What ends a question that takes several options. By default it is the last row of the list. */
  doneKey?: string;
  /** The page that follows a form's last question. */
  review?: RegExp;
}

/** For an agent whose requests are recorded whole, so that nothing has to be read from its screen. */
export interface RecordedDialogs {
  read(probe: Probe): Dialog;
}

export function choiceOf(id: string, label: string, steps: readonly Step[], more: Partial<Choice> = {}): Choice {
  return { id, label, description: null, effect: null, is_selected: false, is_checked: null, steps, ...more };
}

export const ENTER: Step = { key: "Enter" };
export const ESCAPE: Step = { key: "Escape" };

/** Lines without blank ones at the ends, and without their common indentation. */
export function textOfLines(lines: readonly string[]): string {
  const indent = Math.min(...lines.filter((line) => line.trim()).map((line) => line.search(/\S/)));
  return lines.map((line) => line.slice(indent).trimEnd()).join("\n").replace(/\n{3,}/g, "\n\n").replace(
    /^\n+|\n+$/g,
    "",
  );
}

/** What a screen says, less what moves by itself or with the cursor. */
export function screenFingerprint(lines: readonly string[]): string {
  const moving = /[❯›●>↑↓▲▼\u2800-\u28ff]|\b\d+(\.\d+)?[sm]\b|\b\d\d?:\d\d(:\d\d)?\b/g;
  return squeezed(lines.join("\n").replace(moving, ""));
}

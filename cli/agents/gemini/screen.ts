import { SIGN_IN } from "../faults.ts";
import { type Mode, modeShownIn } from "../modes.ts";
import { boxText, type InputBox, isRule, type Screen, type ScreenRule } from "../screen.ts";

const PLACEHOLDER = /^(Type your (message or @|shell command$)|Press '?(i|Esc)'? for [A-Z]{6})/;
/** `>` is the usual prompt, `*` the one of YOLO mode and `!` that of shell mode. */
const PROMPT = /^ ([>*!])( |$)/;
/** The first line of an earlier prompt, or of a reply. */
export const TURN_LINE = /^( > [^/]|✦ )/;
const AFTER_PROMPT = /^ ?([╭│╰✦✕ℹ]|Chat Sessions|No auto-saved|Loading sessions)/;
const FOOTER_LINES = 5;
/** How far above the box the spinner is, in a narrow pane. */
const STATUS_LINES = 7;
const SPINNER = /(^| )[\u2800-\u28ff] (?!Resuming)\S/;

export const SCREEN_RULES: readonly ScreenRule[] = [
  { id: "trust", activity: "blocked", reason: "folder trust", pattern: /\d\. Trust folder/, lastLines: 16 },
  {
    id: "sign-in",
    activity: "blocked",
    reason: SIGN_IN,
    pattern: /How would you like to authenticate|Enter Gemini API Key/,
    lastLines: 24,
  },
  { id: "permission", activity: "blocked", reason: "permission prompt", pattern: /1\. Allow once/, lastLines: 12 },
  { id: "question", activity: "blocked", reason: "question", pattern: /Answer Questions/, lastLines: 30 },
  {
    id: "resume",
    activity: "blocked",
    reason: "list of conversations",
    pattern: /Chat Sessions|No auto-saved conversations/,
    lastLines: 40,
  },
  {
    id: "shell-input",
    activity: "blocked",
    reason: "a shell command wants input",
    pattern: /! Shell awaiting input \(Tab to focus\)/,
    lastLines: 8,
    besideBox: true,
  },
  { id: "dialog", activity: "blocked", reason: "dialog", pattern: /● \d+\. |\bEsc to (close|cancel)/, lastLines: 16 },
  { id: "spinner", activity: "working", pattern: SPINNER, lastLines: 9 },
];

/** The box is the last line with a prompt sign, and the indented lines under it. Only the footer comes after. */
export function readBox({ lines, top }: Screen): InputBox | undefined {
  const signed = lines.findLastIndex((line) => PROMPT.test(line));
  // In a short pane a tall box starts above the screen.
  const start = signed < 0 && /^ {3}\S/.test(lines[top] ?? "") ? top : signed;
  const below = lines.slice(start + 1);
  // Earlier prompts have the same sign, but a reply, a dialog's frame or the list of conversations follows them.
  if (start < 0 || below.some((line) => AFTER_PROMPT.test(line))) return undefined;
  const footer = below.findIndex((line) => /^ {0,2}\S/.test(line));
  const end = footer < 0 ? lines.length : start + 1 + footer;
  // Only the live box has the status area above it, and only it may have a list of completions below.
  const mayOfferList = /^ . [/@]/.test(lines[start] ?? "") &&
    lines.slice(Math.max(0, start - STATUS_LINES), start).some((line) => isRule(line) || line.includes("Shift+Tab to"));
  if (end <= top || (!mayOfferList && lines.slice(end).filter(Boolean).length > FOOTER_LINES)) return undefined;
  const text = boxText(lines.slice(start, end).map((line) => line.slice(3)), PLACEHOLDER);
  return { text, isShellMode: PROMPT.exec(lines[start] ?? "")?.[1] === "!", line: start };
}

/** The place of the spinner is on screen, and empty. A shell that has or wants the keyboard also hides the spinner. */
export function showsRest({ lines, top }: Screen, box: InputBox | undefined): boolean {
  if (!box || box.line - STATUS_LINES < top) return false;
  return !lines.slice(Math.max(top, box.line - 2 * STATUS_LINES), box.line).some((line) => SPINNER.test(line)) &&
    !lines.slice(top).some((line) => /\(esc to cancel, \d|Tab to (un)?focus/.test(line));
}

/** Each new conversation begins with the logo. What is above it is an earlier one, left in the scrollback. */
export function shownTurns({ lines }: Screen, box: InputBox): readonly string[] {
  const above = lines.slice(0, box.line);
  const logo = above.findLastIndex((line) => line.includes("▝▜▄"));
  const first = above.findIndex((line, at) => at > logo && TURN_LINE.test(line));
  return logo < 0 ? above : first < 0 ? [] : above.slice(first);
}

/** The mode is named above the box, with the mode that its key leads to. A narrow pane wraps the two. */
export function readMode({ lines }: Screen, box: InputBox): Mode | undefined {
  const above = lines.slice(Math.max(0, box.line - STATUS_LINES), box.line);
  const rule = above.findLastIndex(isRule);
  return rule < 0 ? undefined : modeShownIn(above.slice(rule), {
    "plan": /^ plan\b/,
    "manual": /^ Shift\+Tab to accept/,
    "accept-edits": /^ auto-accept/,
    "other": /^ YOLO/,
  });
}

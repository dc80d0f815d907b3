import { boxText, type InputBox, isRule, type Screen, type ScreenRule } from "../screen.ts";

const PLACEHOLDER = /^(Type your (message|shell command)|Press '?(i|Esc)'? for)/;
/** `>` is the usual prompt, `*` the one of YOLO mode and `!` that of shell mode. */
const PROMPT = /^ ([>*!])( |$)/;

export const SCREEN_RULES: readonly ScreenRule[] = [
  { id: "trust", activity: "blocked", reason: "folder trust", pattern: /\d\. Trust folder/, lastLines: 16 },
  { id: "permission", activity: "blocked", reason: "permission prompt", pattern: /1\. Allow once/, lastLines: 12 },
  { id: "question", activity: "blocked", reason: "question", pattern: /Answer Questions/, lastLines: 30 },
  {
    id: "shell-input",
    activity: "blocked",
    reason: "a shell command wants input",
    pattern: /! Shell awaiting input \(Tab to focus\)/,
    lastLines: 8,
    besideBox: true,
  },
  { id: "dialog", activity: "blocked", reason: "dialog", pattern: /● \d+\. |\bEsc to (close|cancel)/, lastLines: 16 },
  {
    id: "spinner",
    activity: "working",
    pattern: /(^| )[\u2800-\u28ff] (?!Resuming)\S/,
    lastLines: 9,
  },
];

export function readBox({ lines, top }: Screen): InputBox | undefined {
  const start = lines.findLastIndex((line) => PROMPT.test(line));
  // Earlier prompts look the same, but only the box comes just under the rule, with no frame below it.
  const isUnderRule = lines.slice(Math.max(0, start - 7), Math.max(0, start)).some(isRule);
  const below = lines.slice(start + 1);
  if (!isUnderRule || below.some((line) => /^ ?[╭╰✦✕ℹ]/.test(line))) return undefined;
  const length = below.findIndex((line) => /^ {0,2}\S/.test(line));
  if (start + 1 + (length < 0 ? below.length : length) <= top) return undefined;
  const rows = [lines[start] ?? "", ...below.slice(0, length < 0 ? undefined : length)];
  const text = boxText(rows.map((line) => line.slice(3)), PLACEHOLDER);
  return { text, isShellMode: PROMPT.exec(lines[start] ?? "")?.[1] === "!", line: start };
}

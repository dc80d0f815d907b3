import { SIGN_IN } from "../faults.ts";
import type { InputBox, Screen, ScreenRule } from "../screen.ts";

const SPINNER = /── [\u2800-\u28ff] /;
export const TRUST = /Trust project folder\?|Do not trust \(this/;

export const SCREEN_RULES: readonly ScreenRule[] = [
  { id: "trust", activity: "blocked", reason: "folder trust", pattern: TRUST, lastLines: 12 },
  {
    id: "sign-in",
    activity: "blocked",
    reason: SIGN_IN,
    pattern: /Select authentication method|─ Log ?in to /,
    lastLines: 20,
  },
  {
    id: "confirm",
    activity: "blocked",
    reason: "permission prompt",
    pattern: /(→ Yes No|Yes → No) ↑↓ navigate/,
    lastLines: 12,
  },
  {
    id: "question",
    activity: "blocked",
    reason: "question",
    pattern: /↑↓ navigate enter select|enter submit/,
    lastLines: 8,
  },
  { id: "resume", activity: "blocked", reason: "list of conversations", pattern: /tab scope/, lastLines: 30 },
  { id: "menu", activity: "blocked", reason: "menu", pattern: /\bEsc(ape)?(\/Ctrl\+C)? to cancel/, lastLines: 8 },
  { id: "spinner", activity: "working", pattern: SPINNER, lastLines: 24 },
];

/** The lines of the last two rules. A line that has been typed is never as wide as they are. */
export function rulesOf(lines: readonly string[]): [number, number] {
  const end = lines.findLastIndex((line) => /^──.*─$/.test(line));
  const width = lines[end]?.length;
  return [lines.findLastIndex((line, at) => at < end && line.startsWith("──") && line.length === width), end];
}

/** A dialog takes the box's place between the rules, and begins with a blank line. */
export function readBox({ lines, top }: Screen): InputBox | undefined {
  const [start, end] = rulesOf(lines);
  const rows = lines.slice(start + 1, end);
  const isDialog = rows.length > 1 && rows[0] === "" && !lines[start]?.includes("↑");
  if (start < 0 || end < top || rows.length === 0 || isDialog) return undefined;
  const text = rows.map((row) => row.trim()).join("\n").trim();
  // A `!` command is only text that starts with one, and so a draft like any other.
  return { text, isShellMode: false, line: start + 1 };
}

/** The footer of a conversation with no turn starts with how little of the context is used. */
export function shownTurns({ lines }: Screen, box: InputBox): readonly string[] {
  const isEmpty = !SPINNER.test(lines[box.line - 1] ?? "") &&
    lines.slice(box.line).some((line) => /^0\.0%\//.test(line));
  return isEmpty ? [] : lines.slice(0, box.line);
}

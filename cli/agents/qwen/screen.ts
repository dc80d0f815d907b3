import { SIGN_IN } from "../faults.ts";
import { type Mode, modeShownIn } from "../modes.ts";
import { boxText, type InputBox, ruledSpan, type Screen, type ScreenRule } from "../screen.ts";

const PLACEHOLDER = /^(Type your message or|Press 'i' for INSERT)/;
/** `>` is the usual prompt, `*` the one of YOLO mode and `!` that of shell mode. */
const PROMPT = /^([>*!])( |$)/;
/** A suggestion is not dim. Its first letter, under the cursor, has no colour, and the rest has one. */
const SUGGESTION =
  /[>*] (?:\x1b\[(?!38;|[39][0-7]m)[\d;]*m)+[^\x1b/@[](?:\x1b\[[\d;]*m)*\x1b\[(?:38;[\d;]+|[39][0-7])m(?:\x1b\[49m)?[^\x1b]/u;

export const SCREEN_RULES: readonly ScreenRule[] = [
  { id: "trust", activity: "blocked", reason: "folder trust", pattern: /\d\. Trust folder/, lastLines: 12 },
  {
    id: "sign-in",
    activity: "blocked",
    reason: SIGN_IN,
    pattern: /Connect a Provider|Terms of Services and/,
    lastLines: 24,
  },
  { id: "question", activity: "blocked", reason: "question", pattern: /↑\/↓: Navigate/, lastLines: 9 },
  {
    id: "permission",
    activity: "blocked",
    reason: "permission prompt",
    pattern: /1\. Yes, allow|\d\. No, suggest|Waiting for user/,
    lastLines: 12,
  },
  { id: "resume", activity: "blocked", reason: "list of conversations", pattern: /Resume Session/, lastLines: 200 },
  {
    id: "dialog",
    activity: "blocked",
    reason: "dialog",
    pattern: /› \d+\. |\bEsc to (close|cancel)/,
    lastLines: 16,
  },
  { id: "spinner", activity: "working", pattern: /\((\d[\d.]*[hms] ?)+[^()]*\bcancel\) ──/, lastLines: 16 },
];

export function readBox(screen: Screen): InputBox | undefined {
  const [start = -1, end] = ruledSpan(screen) ?? [];
  const sign = PROMPT.exec(screen.lines[start] ?? "")?.[1];
  if (!sign) return undefined;
  // A zero-width space follows the cursor.
  const rows = screen.lines.slice(start, end).map((line) => line.slice(2).replaceAll("\u200b", ""));
  const isSuggestion = SUGGESTION.exec(screen.styled[start]?.replace(/^(\x1b\[[\d;]*m)+/, "") ?? "")?.index === 0;
  return { text: isSuggestion ? "" : boxText(rows, PLACEHOLDER), isShellMode: sign === "!", line: start };
}

export function isInitializing({ lines, top }: Screen): boolean {
  return lines.slice(top).filter(Boolean).slice(-3).some((line) =>
    /^ +\S+ +(Initializing|Connecting to MCP)/.test(line)
  );
}

/** The footer names the mode, after some hints while it works. */
export function readMode({ lines }: Screen, box: InputBox): Mode | undefined {
  return box.text ? undefined : modeShownIn(lines.slice(box.line + 2), {
    "plan": /^ +plan mode/,
    "manual": /^ +⏸ Ask permissions/,
    "accept-edits": /^ +auto-accept edits/,
    "other": /^ +(Auto|YOLO) mode/,
  });
}

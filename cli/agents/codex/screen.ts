import { SIGN_IN } from "../faults.ts";
import { type Mode, modeShownIn } from "../modes.ts";
import { boxText, type InputBox, isRule, ruledSpan, type Screen, type ScreenRule } from "../screen.ts";

const PLACEHOLDER = /^Ask Codex to do anything$/;
const PROMPT = /^[›!]( |$)/;

export const SCREEN_RULES: readonly ScreenRule[] = [
  { id: "trust", activity: "blocked", reason: "folder trust", pattern: /1\. Trust and continue/, lastLines: 6 },
  { id: "sign-in", activity: "blocked", reason: SIGN_IN, pattern: /1\. Sign in with ChatGPT/, lastLines: 14 },
  { id: "locked", activity: "blocked", reason: "open in another app", pattern: /r retry f fork/, lastLines: 3 },
  {
    id: "resume",
    activity: "blocked",
    reason: "list of conversations",
    pattern: /^(Resume|Fork) a previous/,
    lastLines: 200,
  },
  { id: "question", activity: "blocked", reason: "question", pattern: /enter to submit answer/, lastLines: 3 },
  {
    id: "dialog",
    activity: "blocked",
    reason: "dialog",
    pattern: /\benter (to )?(confirm|continue|select|submit)\b/i,
    lastLines: 3,
  },
  { id: "turn", activity: "working", pattern: /esc to interrupt/, lastLines: 2 },
  { id: "progress", activity: "working", pattern: /[◦•] Reconnecting\.\.\.|\ds • esc to interrupt\)/, lastLines: 9 },
];

export function readBox(screen: Screen): InputBox | undefined {
  const span = [ruledSpan(screen), spanAroundCursor(screen)].find((span) =>
    PROMPT.test(screen.lines[span?.[0] ?? -1] ?? "")
  );
  if (!span) return undefined;
  const text = boxText(screen.typed.slice(...span).map((line) => line.slice(2)), PLACEHOLDER);
  return { text, isShellMode: screen.lines[span[0]]?.startsWith("!") ?? false, line: span[0] };
}

/** Where Codex knows the terminal's colours it may shade the box instead of ruling it. Menus hide the cursor. */
function spanAroundCursor({ lines, cursorLine }: Screen): [number, number] | undefined {
  if (cursorLine === undefined) return undefined;
  const start = lines.findLastIndex((line, index) => index <= cursorLine && /^\S/.test(line));
  const end = lines.findIndex((line, index) => index > cursorLine && (line === "" || isRule(line)));
  return /^› \d+\. /.test(lines[start] ?? "") ? undefined : [start, end < 0 ? lines.length : end];
}

/** Only plan mode is named. A list of completions can take the footer's place. */
export function readMode({ lines }: Screen, box: InputBox): Mode | undefined {
  if (box.text) return undefined;
  return modeShownIn(lines.slice(box.line + 1), { plan: / {2}Plan mode\b/, other: /^ +\S/ });
}

import { SIGN_IN } from "../faults.ts";
import { type Mode, modeShownIn } from "../modes.ts";
import { boxText, type InputBox, type Screen, type ScreenRule } from "../screen.ts";

const PLACEHOLDER = /^(Ask anything\.\.\.|Plan something\.\.\.|What can I do for you\?)$/;
const RULE = /^ *─{4,}$/;
/** The last line of each menu. */
const MENU_HINT = /Esc\s+to\s+(close|cancel|go\s+back)|any\s+other\s+key\s+to\b/;

/** It starts with the paste's first words. */
export const PASTE_PLACEHOLDER = /\[.{0,60}?Pasted \+\d+ lines?( #\d+)?\]|\[Image[^\]]*\]/g;

export const SCREEN_RULES: readonly ScreenRule[] = [
  {
    id: "permission",
    activity: "blocked",
    reason: "permission prompt",
    pattern: /\[y\] Approve|Cline needs permission/,
    lastLines: 200,
  },
  {
    id: "question",
    activity: "blocked",
    reason: "question",
    pattern: /Cline is asking a question|Type a response\.\.\./,
    lastLines: 200,
  },
  { id: "sign-in", activity: "blocked", reason: SIGN_IN, pattern: /Sign in with Cline/, lastLines: 200 },
  { id: "resume", activity: "blocked", reason: "list of conversations", pattern: /Enter to resume/, lastLines: 200 },
  {
    id: "menu",
    activity: "blocked",
    reason: "menu",
    pattern: /Esc to |any other key to|Press Enter to open/,
    lastLines: 200,
  },
  { id: "turn", activity: "working", pattern: /(^| )[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] /, lastLines: 200 },
];

/** A menu is drawn over the screen, and may leave the box in view. It also darkens all that is behind it. */
function isBehindMenu({ lines, styled, top, isStyled }: Screen, line: number): boolean {
  if (!MENU_HINT.test(lines.slice(top).join("\n").replaceAll(/[█▄▀]/g, ""))) return false;
  const before = [...styled.slice(top, line), styled[line]?.split("❯", 1)[0]].join("");
  return !isStyled || [...before.matchAll(/\x1b\[(0|4[89])[;m]/g)].at(-1)?.[1] === "48";
}

export function readBox(screen: Screen): InputBox | undefined {
  const { lines, top, cursorLine } = screen;
  const end = lines.findLastIndex((line) => RULE.test(line));
  const start = lines.findLastIndex((line, at) => at < end && RULE.test(line)) + 1;
  const column = lines[end]?.indexOf("─") ?? 0;
  if (start <= top || lines[start]?.[column] !== "❯") return undefined;
  const hasLostCursor = cursorLine !== undefined && (cursorLine < start || cursorLine >= end);
  // A reply can hold rules too, and is above the panel in which it asks.
  const isAsking = lines.slice(end).some((line) => /^ Cline (needs permission|is asking)/.test(line));
  if (hasLostCursor || isAsking || isBehindMenu(screen, start)) return undefined;
  const text = boxText(lines.slice(start, end).map((line) => line.slice(column + 2)), PLACEHOLDER);
  return { text, isShellMode: false, line: start };
}

/** A conversation with no turn shows the logo, and these words above the box. */
export function shownTurns({ lines, top }: Screen, box: InputBox): readonly string[] {
  const above = lines.slice(top, box.line - 1);
  return /Ctrl\+P for menu$/.test(above.join(" ").replace(/\s+/g, " ").trim()) ? [] : above;
}

export function readMode({ lines }: Screen, box: InputBox): Mode | undefined {
  return modeShownIn(lines.slice(box.line), { plan: /● Plan ○ Act/, other: /○ Plan ● Act/ });
}

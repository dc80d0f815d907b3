import { SIGN_IN } from "../faults.ts";
import { type Mode, modeShownIn } from "../modes.ts";
import { boxText, type InputBox, type Screen, type ScreenRule } from "../screen.ts";

const SHELL_PLACEHOLDER = /^Execute shell command$/;
/** It follows a slash command, and is grey rather than dim. */
const ARGUMENT_HINT = /(?<=^\/\S+)\s[[<].*/s;
/** The box has rules above and below it or, in a terminal that tells its colours, a frame of half blocks. */
const TOP = /^(─{4,}|╻▄+)$/;
const BOTTOM = /^(─{4,}|╹▀+)$/;

export const SCREEN_RULES: readonly ScreenRule[] = [
  { id: "trust", activity: "blocked", reason: "folder trust", pattern: /Yes, and remember this folder/, lastLines: 10 },
  {
    id: "sign-in",
    activity: "blocked",
    reason: SIGN_IN,
    pattern: /^Please use \/login to sign in/,
    lastLines: 6,
    besideBox: true,
  },
  {
    id: "permission",
    activity: "blocked",
    reason: "permission prompt",
    pattern: /tell Copilot what to do differently/,
    lastLines: 8,
  },
  { id: "question", activity: "blocked", reason: "question", pattern: /ctrl\+d decline/, lastLines: 8 },
  { id: "resume", activity: "blocked", reason: "list of conversations", pattern: /enter open .*x close/, lastLines: 4 },
  { id: "dialog", activity: "blocked", reason: "dialog", pattern: /esc (to )?(cancel|close)/i, lastLines: 3 },
  { id: "turn", activity: "working", pattern: /^[●◉◎○] \S|esc (esc|again to) \w/, lastLines: 1 },
];

/** The screen without the sidebar, if that is open. */
function mainPanel({ lines }: Screen): readonly string[] {
  const column = lines.findLast((line) => /│(─{4,}|╹▀+)$/.test(line))?.lastIndexOf("│") ?? -1;
  return column < 0 ? lines : lines.map((line) => line.slice(line.indexOf("│") + 1));
}

function footerOf(lines: readonly string[]): readonly string[] {
  return lines.slice(lines.findLastIndex((line) => BOTTOM.test(line)) + 1);
}

export function readBox(screen: Screen): InputBox | undefined {
  const lines = mainPanel(screen);
  const end = lines.findLastIndex((line) => BOTTOM.test(line));
  const start = lines.findLastIndex((line, at) => at < end && TOP.test(line)) + 1;
  if (start <= screen.top || !/^[❯!┃ ]/.test(lines[start] ?? "")) return undefined;
  const footer = footerOf(lines).join(" ");
  // A question is ruled in the same way, but has no footer. In the sidebar, letters are commands.
  if (!footer.trim() || /→ focus timeline|^╭/.test(footer) || lines[start]?.startsWith(" Copilot needs")) {
    return undefined;
  }
  const rows = lines.slice(start, end).map((line) => line.slice(2).replace(/ ┃$/, ""));
  return {
    text: boxText(rows, SHELL_PLACEHOLDER).replace(ARGUMENT_HINT, ""),
    isShellMode: lines[start]?.[0] === "!" || /(^|·) Shell ·/.test(footer) || SHELL_PLACEHOLDER.test(rows[0] ?? ""),
    line: start,
  };
}

export function readMode(screen: Screen): Mode | undefined {
  return modeShownIn(footerOf(mainPanel(screen)), {
    plan: /(^|·) Plan ·/,
    manual: /(^|·) Interactive · Manual/,
    other: /(^|·) (Autopilot|Interactive) · \w/,
  });
}

import { cutToWidth, widthOf } from "../../platform/text_width.ts";
import { type Mode, modeShownIn } from "../modes.ts";
import { boxText, type InputBox, type Screen, type ScreenRule } from "../screen.ts";

const PLACEHOLDER = /^(Ask anything|Run a command)(…|\.\.\.)/;
/** Other names for its commands. The completion menu shows only the main one. */
const ALIASES: Readonly<Record<string, string>> = {
  "/clear": "/new",
  "/quit": "/exit",
  "/q": "/exit",
  "/resume": "/sessions",
  "/continue": "/sessions",
  "/summarize": "/compact",
};

export const SCREEN_RULES: readonly ScreenRule[] = [
  { id: "permission", activity: "blocked", reason: "permission prompt", pattern: /Allow once/, lastLines: 10 },
  { id: "question", activity: "blocked", reason: "question", pattern: /esc dismiss/, lastLines: 5 },
  { id: "menu", activity: "blocked", reason: "menu", pattern: /\w esc (?!interrupt|again)/, lastLines: 200 },
  { id: "turn", activity: "working", pattern: /[⬝■]{3}|esc (again to )?interrupt|\[retrying /, lastLines: 3 },
];

/** The box is a `┃` bar that ends in `╹`. Its last lines, after a blank one, name the mode and model. */
export function readBox({ lines, top, cursorLine }: Screen): InputBox | undefined {
  const bottom = lines.findLastIndex((line) => /^\s*╹/.test(line));
  if (bottom < top) return undefined;
  const edge = /^\s*╹▀*/.exec(lines[bottom] ?? "")?.[0] ?? "";
  const column = edge.indexOf("╹");
  const start = lines.findLastIndex((line, index) => index < bottom && line[column] !== "┃") + 1;
  // A menu is drawn over the screen, and takes the cursor from the box.
  if (cursorLine !== undefined && (cursorLine < start || cursorLine > bottom)) return undefined;

  // In a wide pane a sidebar shares these lines.
  const width = edge.endsWith("▀") ? widthOf(edge) : Infinity;
  const barred = lines.slice(start, bottom).map((line) => cutToWidth(line, width).slice(column + 1).trim());
  // The completion menu sits on top of the box, with a bar on its right too.
  const menuLength = barred.findLastIndex((row) => row.endsWith("┃")) + 1;
  const rows = barred.slice(menuLength);
  const gap = rows.lastIndexOf("");
  if (gap < 0) return undefined;
  const text = boxText(rows.slice(0, gap), PLACEHOLDER);
  const offered = menuLength > 0 ? barred[0]?.split(" ", 1)[0] : undefined;
  return {
    text,
    isShellMode: /^Shell\b/.test(rows[gap + 1] ?? ""),
    isMisheard: offered !== undefined && /^\/\S+$/.test(text) && offered !== text && offered !== ALIASES[text],
    line: start + menuLength,
  };
}

/** A conversation with no turn shows the logo, and a placeholder in the box. */
export function shownTurns({ lines, top }: Screen, box: InputBox): readonly string[] {
  const above = lines.slice(top, box.line);
  const hasLogo = above.some((line) => line.includes("█▀▀█ █▀▀█ █▀▀█")) && !above.some((line) => line.includes("▣"));
  return hasLogo || lines.slice(box.line).some((line) => /┃ +Ask anything(…|\.\.\.) "/.test(line)) ? [] : above;
}

/** The box's last lines start with the name of its agent, which is what OpenCode calls a mode. */
export function readMode({ lines }: Screen, box: InputBox): Mode | undefined {
  if (box.text || box.isShellMode) return undefined;
  return modeShownIn(lines.slice(box.line), { plan: /^ *┃ +Plan\b/, other: /^ *┃ +\w+ +·/ });
}

import { SIGN_IN } from "../faults.ts";
import { type Mode, modeShownIn } from "../modes.ts";
import { boxText, type InputBox, isRule, ruledSpan, type Screen, type ScreenRule } from "../screen.ts";

const PLACEHOLDER = /^(Send a message to try again|Once fixed, send a message|Press up to edit queued messages)$/;
/** People write such lines too, so where there are styles only dimness marks it. */
const EXAMPLE = /^Try "[^"]*"?$/;
/** It follows a slash command, a space and the cursor, and is grey rather than dim. */
const ARGUMENT_HINT = /(?<=^\/\S+) {2}.*/s;

export const SCREEN_RULES: readonly ScreenRule[] = [
  {
    id: "trust",
    activity: "blocked",
    reason: "folder trust",
    pattern: /Yes, I trust this (folder|repo)/,
    lastLines: 5,
  },
  { id: "sign-in", activity: "blocked", reason: SIGN_IN, pattern: /Select login method/, lastLines: 12 },
  {
    id: "permission-behind-draft",
    activity: "blocked",
    reason: "permission prompt",
    pattern: /\d\. No Send or clear your message to answer/,
    lastLines: 10,
    besideBox: true,
  },
  { id: "permission", activity: "blocked", reason: "permission prompt", pattern: /tab to amend/, lastLines: 3 },
  {
    id: "resume",
    activity: "blocked",
    reason: "list of conversations",
    pattern: /Resume session( \(.*\))? ⌕/,
    lastLines: 200,
  },
  {
    id: "dialog",
    activity: "blocked",
    reason: "dialog",
    pattern: /esc to (cancel|reject|decline|exit)$/i,
    lastLines: 2,
  },
  { id: "choice", activity: "blocked", reason: "dialog", pattern: /❯ \d+\. \S|Press Enter to \w+/, lastLines: 16 },
  { id: "turn", activity: "working", pattern: /esc to interrupt/, lastLines: 1 },
  { id: "sub-agent", activity: "working", pattern: /Waiting for \d+ background agents? to finish/, lastLines: 9 },
];

export function readBox(screen: Screen): InputBox | undefined {
  const { lines } = screen;
  // In a short pane the box scrolls, so the line with its prompt sign, and its lower rule, can be out of view.
  const opensBox = (at: number): boolean =>
    /^[❯!]( |$)/.test(lines[at] ?? "") || / ↑ \d+ more /.test(lines[at - 1] ?? "");
  const cutOff: [number, number] = [lines.findLastIndex(isRule) + 1, lines.length];
  const span = [cutOff, ruledSpan(screen)].find((span) => span && span[0] > screen.top && opensBox(span[0]));
  if (!span) return undefined;
  const text = boxText(screen.typed.slice(...span).map((line) => line.slice(2)), PLACEHOLDER);
  const isExample = !screen.isStyled && EXAMPLE.test(text);
  return {
    text: isExample ? "" : text.replace(ARGUMENT_HINT, ""),
    isShellMode: lines[span[0]]?.[0] === "!",
    line: span[0],
  };
}

export function readMode({ lines }: Screen, box: InputBox): Mode | undefined {
  const footer = lines.slice(box.line).findIndex(isRule);
  const signs = { "plan": /^ +⏸ plan/, "manual": /^ +⏸ manual/, "accept-edits": /^ +⏵⏵ accept/, "other": /^ +⏵⏵ \w/ };
  return footer < 0 ? undefined : modeShownIn(lines.slice(box.line + footer), signs);
}

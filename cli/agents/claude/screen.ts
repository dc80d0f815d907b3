import { boxText, type InputBox, ruledSpan, type Screen, type ScreenRule } from "../screen.ts";

const PLACEHOLDER = /^(Try ".*|Send a message to try again|Press up to edit queued messages)$/;
/** It follows a slash command, a space and the cursor, and is grey rather than dim. */
const ARGUMENT_HINT = /(?<=^\/\S+) {2}.*/s;

export const SCREEN_RULES: readonly ScreenRule[] = [
  { id: "trust", activity: "blocked", reason: "folder trust", pattern: /Yes, I trust this folder/, lastLines: 5 },
  {
    id: "permission-behind-draft",
    activity: "blocked",
    reason: "permission prompt",
    pattern: /\d\. No Send or clear your message to answer/,
    lastLines: 10,
    besideBox: true,
  },
  { id: "permission", activity: "blocked", reason: "permission prompt", pattern: /tab to amend/, lastLines: 3 },
  { id: "dialog", activity: "blocked", reason: "dialog", pattern: /esc to (cancel|reject|decline)$/i, lastLines: 2 },
  { id: "choice", activity: "blocked", reason: "dialog", pattern: /❯ \d+\. \S|Press Enter to \w+/, lastLines: 16 },
  { id: "turn", activity: "working", pattern: /esc to interrupt/, lastLines: 1 },
  { id: "sub-agent", activity: "working", pattern: /Waiting for \d+ background agents? to finish/, lastLines: 9 },
];

export function readBox(screen: Screen): InputBox | undefined {
  const span = ruledSpan(screen);
  if (!span) return undefined;
  const [rule = "", first = ""] = screen.lines.slice(span[0] - 1);
  // In a short pane the box scrolls, and the line with its prompt sign is out of view.
  if (!/^[❯!]( |$)/.test(first) && !/ ↑ \d+ more /.test(rule)) return undefined;
  const text = boxText(screen.typed.slice(...span).map((line) => line.slice(2)), PLACEHOLDER);
  return { text: text.replace(ARGUMENT_HINT, ""), isShellMode: first.startsWith("!"), line: span[0] };
}

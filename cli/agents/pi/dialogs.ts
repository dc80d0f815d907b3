// Pi asks for no permission by itself. These are the dialogs that extensions open, and its own for trust.
import {
  choiceOf,
  type Dialog,
  type Dialogs,
  type DialogView,
  ENTER,
  ESCAPE,
  type PermissionMenu,
  screenFingerprint,
  textOfLines,
} from "../dialogs/dialog.ts";
import { effectOf, readMenu } from "../dialogs/menu.ts";
import { callEntryParser, openCallsIn } from "../dialogs/open_calls.ts";
import { toolEventsOf } from "./history.ts";
import { rulesOf } from "./screen.ts";
import { type Entry, eventOf, sessionOf } from "./sessions.ts";

const KEY_HINTS = /^ (↑↓ navigate|enter submit)/;

/** Keeps only the dialog, from its rule on, and numbers its options. One that wraps goes on at the margin. */
function tidy(visible: readonly string[]): string[] {
  const [start, end] = rulesOf(visible);
  const all = visible.slice(Math.max(0, start), end < 0 ? undefined : end);
  const hints = all.findLastIndex((line) => KEY_HINTS.test(line));
  if (hints < 0) return all;
  const lines = all.slice(0, hints - 1);
  const first = lines.lastIndexOf("") + 1;
  if (!lines.slice(first).some((line) => line.startsWith(" → "))) return lines;
  let count = 0;
  return lines.map((line, at) => {
    if (at < first) return line;
    const [, sign, label] = /^ ([→ ]) (.*)/.exec(line) ?? [];
    return sign ? ` ${sign === "→" ? "❯" : " "} ${String(++count).padStart(2)}. ${label}` : `      ${line}`;
  });
}

function readPermission({ lines }: DialogView): PermissionMenu {
  const rows = readMenu(lines)?.rows ?? [];
  const choices = rows.map(({ id, label, hasCursor: is_selected }) => {
    const effect = effectOf(label);
    return choiceOf(id, label, label === "No" ? [ESCAPE] : [{ moveTo: id }, ENTER], { effect, is_selected });
  });
  const question = textOfLines(lines.slice(0, readMenu(lines)?.span[0])).split("\n", 1)[0] ?? "";
  return { question, choices, cursor: rows.find(({ hasCursor }) => hasCursor)?.id };
}

function readQuestion({ lines }: DialogView): Dialog {
  const field = lines.findLastIndex((line) => /^>( |$)/.test(line));
  const menu = field < 0 ? readMenu(lines) : undefined;
  const body = lines.slice(0, menu?.span[0] ?? (field < 0 ? undefined : field));
  const rows = menu?.rows ?? [];
  return {
    kind: "question",
    question: textOfLines(body).replace(/\s+/g, " "),
    tool: null,
    detail: "",
    source: "screen",
    choices: rows.map(({ id, label, hasCursor }) =>
      choiceOf(id, label, [{ moveTo: id }, ENTER], { is_selected: hasCursor })
    ),
    takes_reason: false,
    fingerprint: screenFingerprint([...body, ...rows.map(({ label }) => label)]),
    cursor: rows.find(({ hasCursor }) => hasCursor)?.id,
    textSteps: field < 0 ? undefined : [],
    isTyping: field >= 0,
    answeredBy: "cursor",
  };
}

const callEntryOf = callEntryParser<Entry>(eventOf, toolEventsOf);

export const dialogs: Dialogs = {
  tidy,
  isStart: (line) => line.startsWith("──"),
  hiddenLines: /[↑↓] \d+ more/,
  openCalls: (probe, conversation) =>
    openCallsIn(conversation && sessionOf(probe, conversation), probe.startedAt, callEntryOf)
      .map(({ id, name, input }) => ({ id, tool: name, input })),
  readPermission,
  readQuestion,
  textSteps: () => [],
  leaveTextKey: "Up",
};

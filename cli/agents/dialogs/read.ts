// Joins what a known agent's screen shows of a dialog with the agent's own record of what it asks.
import type { Probe } from "../probe.ts";
import { squeezed } from "../text_match.ts";
import {
  type Choice,
  choiceOf,
  type Dialog,
  type Dialogs,
  type DialogView,
  ENTER,
  ESCAPE,
  type PermissionMenu,
  screenFingerprint,
  textOfLines,
} from "./dialog.ts";
import { readForm } from "./form.ts";
import { effectOf, type Menu, readMenu } from "./menu.ts";
import { bestOf, detailOf, fitOf, type OpenCall } from "./open_calls.ts";

const QUESTION = /^\s*(Do you|Would you|Allow|Apply|Trust)\b/;
/** An option that opens a text field. A refusal with a reason does the same. */
const FIELD = /^(Tell \w+ what|Type your|Modify with external)/;

export interface DialogLook {
  probe: Probe;
  /** The visible screen, with its colours. */
  styled: readonly string[];
  /** The `reason` of its status. */
  reason: string | null;
  calls: readonly OpenCall[];
}

function unframed(line: string): string {
  return /^[\s│┃]*[─▔╌╭╮╰╯]{4,}[\s│]*$/.test(line) ? "" : line.replace(/^ {0,2}[│┃]|[\s│]+$/g, "");
}

function viewOf({ tidy, isStart, hiddenLines }: Dialogs, { probe: { screen, box }, styled }: DialogLook): DialogView {
  // A draft's box is below the dialog, under a rule.
  const drawn = screen.lines.slice(screen.top, box && box.line - 1);
  const visible = tidy?.(drawn) ?? drawn;
  const first = visible.findLastIndex((line, at) => isStart(line, visible[at - 1]));
  const lines = visible.slice(Math.max(0, first)).map(unframed);
  return {
    lines,
    styled,
    showsCursor: screen.cursorLine !== undefined,
    isClipped: first < 0 || lines.some((line) => hiddenLines.test(line)),
  };
}

function questionIn(lines: readonly string[], isFirst = false): string | undefined {
  const opens = (line: string): boolean => QUESTION.test(line);
  const at = isFirst ? lines.findIndex(opens) : lines.findLastIndex(opens);
  return at < 0 ? undefined : /^[^?]{1,300}\?/.exec(lines.slice(at).join(" ").replace(/\s+/g, " ").trim())?.[0];
}

/** Where an approval is to take more than one key, the list has no numbers, and the cursor starts on the refusal. */
function pointedPermission(view: DialogView, { rows, span }: Menu): PermissionMenu {
  // A position would name another option once the list has scrolled.
  const idOf = (label = ""): string => label.toLowerCase().replace(/\W+/g, "-");
  const cursor = rows.findIndex(({ hasCursor }) => hasCursor);
  const choices = rows.map(({ label, hasCursor: is_selected }, at) => {
    const effect = effectOf(label);
    const steps = effect === "refuse" ? [ESCAPE] : [{ moveTo: idOf(label), by: at < cursor ? "Up" : "Down" }, ENTER];
    return choiceOf(idOf(label), label, steps, { effect, is_selected });
  });
  return { question: questionIn(view.lines.slice(0, span[0])) ?? "", choices, cursor: idOf(rows[cursor]?.label) };
}

function numberedPermission({ asksFirst }: Dialogs, view: DialogView, menu: Menu | undefined): PermissionMenu {
  const rows = menu?.rows ?? [];
  // Without the refusal, which comes last, the list is cut short, and so may its last label be.
  const isCut = !rows.some(({ label }) => effectOf(label) === "refuse" || FIELD.test(label));
  const choices = rows.filter(({ label }) => !FIELD.test(label)).map(({ id, label, description, hasCursor }, at) => {
    const effect = effectOf(label);
    // Escape refuses wherever the cursor is, and in a text field too.
    const isEscape = effect === "refuse" && !label.startsWith("No, continue");
    const mark = isCut && at === rows.length - 1 && effect === "allow_more" && !label.endsWith("…") ? "…" : "";
    return choiceOf(id, label + mark, [isEscape ? ESCAPE : { text: id }], {
      description: description || null,
      effect,
      is_selected: hasCursor,
    });
  });
  // A list that has scrolled hides its first option, which before a refusal is always to allow once.
  if (!isCut && rows[0]?.id !== "1" && !rows.some(({ label }) => FIELD.test(label))) {
    choices.unshift(choiceOf("1", "Yes", [{ text: "1" }], { effect: "allow" }));
  }
  return {
    question: questionIn(view.lines.slice(0, menu?.span[0]), asksFirst) ?? "",
    choices,
    cursor: rows.find(({ hasCursor }) => hasCursor)?.id,
  };
}

/** The calls that the dialog can be about. One that it does not show counts only if some of it is out of view. */
function callsShown(calls: readonly OpenCall[], body: readonly string[], isClipped: boolean): OpenCall[] {
  const { best, score } = bestOf(calls.filter(({ questions }) => !questions), (call) => fitOf(call, body, isClipped));
  const distinct = best.filter((call, at) => best.findIndex((other) => detailOf(other) === detailOf(call)) === at);
  return score > 0 || isClipped ? distinct : [];
}

function readPermission(dialogs: Dialogs, look: DialogLook, view: DialogView): Dialog {
  const menu = dialogs.readPermission ? undefined : readMenu(view.lines);
  const isPointed = menu?.isNumbered === false;
  const { question, choices, cursor } = dialogs.readPermission?.(view) ??
    (isPointed ? pointedPermission(view, menu) : numberedPermission(dialogs, view, menu));
  if (!choices.some(({ effect }) => effect === "refuse")) {
    choices.push(choiceOf("no", "No", [ESCAPE], { effect: "refuse" }));
  }
  const body = view.lines.slice(0, menu?.span[0]);
  const shown = callsShown(look.calls, body, view.isClipped);
  const scripts = shown.filter(({ isScript }) => isScript);
  const calls = scripts.length > 0 ? [] : shown;
  const [call] = calls.length === 1 ? calls : [];
  const unsure = calls.map((call, at) => `${at + 1} of ${calls.length}, ${call.tool}:\n${detailOf(call)}`);
  const detail = call
    ? detailOf(call)
    : calls.length > 1
    ? ["The pane is too small to tell which of these it asks about.", ...unsure].join("\n\n")
    : "";
  return {
    kind: "permission",
    question: question || "It asks for permission.",
    tool: call?.tool ?? null,
    detail: detail ||
      [...scripts.map((script) => `In this script:\n${detailOf(script)}`), textOfLines(body)].join("\n\n"),
    source: detail ? "agent" : "screen",
    choices,
    takes_reason: true,
    // One call can raise several dialogs in turn.
    fingerprint: `${calls.map(({ id }) => id)} ${call ? squeezed(question) : screenFingerprint(body)}`,
    isHalfDrawn: dialogs.halfDrawn?.test(look.probe.screen.lines.slice(look.probe.screen.top).join("\n")) ?? false,
    callId: call?.id,
    cursor,
    isTyping: false,
    answeredBy: dialogs.readPermission || isPointed ? "cursor" : "digit",
  };
}

/** Trust, menus, pickers and notices, of which there is only the screen. */
function readOther(lines: readonly string[], reason: string | null): Dialog {
  const kind = reason === "question" ? "question" : "other";
  // Its rows are a table that scrolls, with a header or several lines to a row. They are chosen by keys.
  const menu = reason === "list of conversations" ? undefined : readMenu(lines);
  const cursor = menu?.rows.find(({ hasCursor }) => hasCursor)?.id;
  const body = lines.slice(0, cursor ? menu?.span[0] : undefined);
  const choices = (cursor && menu ? menu.rows : []).map(({ id, label, description, hasCursor }): Choice =>
    choiceOf(id, label, [{ moveTo: id }, ENTER], { description: description || null, is_selected: hasCursor })
  );
  return {
    kind,
    question: questionIn(body) ?? "",
    tool: null,
    detail: textOfLines(body),
    source: "screen",
    choices,
    takes_reason: false,
    fingerprint: screenFingerprint([...body, ...choices.map(({ label }) => label)]),
    cursor,
    isTyping: false,
    answeredBy: kind === "question" ? "digit" : "cursor",
  };
}

export function readDialog(dialogs: Dialogs, look: DialogLook): Dialog {
  const view = viewOf(dialogs, look);
  if (look.reason === "permission prompt") return readPermission(dialogs, look, view);
  // A small pane can hide the title by which a question is told from other dialogs.
  const mayBeForm = look.reason === "question" ||
    (look.reason === "dialog" && look.calls.every(({ questions }) => questions));
  // A menu can be drawn anywhere, over the rest.
  const lines = mayBeForm || readMenu(view.lines) ? view.lines : look.probe.screen.lines.map(unframed);
  return (mayBeForm ? dialogs.readQuestion?.(view, look.calls) ?? readForm(dialogs, look.calls, view) : undefined) ??
    readOther(lines, look.reason);
}

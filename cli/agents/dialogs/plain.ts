// The dialog of a program with no adapter, of which there is only the screen.
import { type Choice, choiceOf, type Dialog, ENTER, screenFingerprint, textOfLines } from "./dialog.ts";
import { effectOf, readMenu } from "./menu.ts";
import { yesOrNoIn } from "./yes_or_no.ts";

/** A menu is followed by a prompt or a line of help at most. */
const FOOTER_LINES = 3;

export interface PlainLook {
  lines: readonly string[];
  withScrollback: readonly string[];
  reason: string | null;
  /** Its terminal is in line mode, so it sees no key before Enter. */
  readsLines: boolean;
  /** Menus hide the terminal's cursor, and text fields show it. */
  showsCursor: boolean;
}

type Options = Pick<Dialog, "choices" | "answeredBy" | "isTyping"> & { start?: number | undefined };

function optionsIn({ lines, readsLines, showsCursor }: PlainLook): Options {
  const line = (text: string): Choice["steps"] => [{ text: text.toLowerCase() }, ENTER];
  const { yes, no } = yesOrNoIn(lines.at(-1) ?? "") ?? {};
  if (yes && no) {
    const choices = [
      choiceOf("yes", "Yes", line(yes), { effect: "allow" }),
      choiceOf("no", "No", line(no), { effect: "refuse" }),
    ];
    return { choices, answeredBy: "line", isTyping: false };
  }
  const found = readMenu(lines);
  const menu = found && lines.slice(found.span[1]).filter((line) => /\w/.test(line)).length <= FOOTER_LINES
    ? found
    : undefined;
  const isPointed = !readsLines && menu?.rows.some(({ hasCursor }) => hasCursor) && (menu.isNumbered || !showsCursor);
  const isTyping = !isPointed && (readsLines || showsCursor);
  const rows = isPointed || menu?.isNumbered ? menu?.rows ?? [] : [];
  const choices = rows.map(({ id, label, description, hasCursor }) =>
    choiceOf(id, label, isPointed ? [{ moveTo: id }, ENTER] : line(id), {
      description: description || null,
      effect: effectOf(label),
      is_selected: Boolean(isPointed) && hasCursor,
    })
  );
  return { choices, answeredBy: isTyping ? "line" : "cursor", isTyping, start: isPointed ? menu?.span[0] : undefined };
}

export function readPlainDialog(look: PlainLook): Dialog {
  const unframed = (line: string): string => line.replace(/^ ?[│┃]|[\s│┃]+$/g, "");
  const lines = look.lines.map(unframed);
  const { choices, answeredBy, isTyping, start } = optionsIn({ ...look, lines });
  const reason = look.reason ?? "";
  return {
    kind: /permission|approv/i.test(reason) ? "permission" : reason === "question" ? "question" : "other",
    question: "",
    tool: null,
    // Above a menu that is redrawn, the scrollback holds only its earlier pictures.
    detail: textOfLines(start === undefined ? look.withScrollback.map(unframed) : lines.slice(0, start)),
    source: "screen",
    choices,
    takes_reason: false,
    fingerprint: screenFingerprint(lines),
    cursor: choices.find(({ is_selected }) => is_selected)?.id,
    textSteps: isTyping ? [] : undefined,
    isTyping,
    answeredBy,
  };
}

// An agent's questions to the person. Its own call has them all, and the screen tells which one is open.
import { DONE } from "../input_request.ts";
import { squeezed } from "../text_match.ts";
import {
  choiceOf,
  type Dialog,
  type Dialogs,
  type DialogView,
  ENTER,
  screenFingerprint,
  type Step,
  textOfLines,
} from "./dialog.ts";
import { readMenu } from "./menu.ts";
import { bestOf, type OpenCall, overlap, type Question } from "./open_calls.ts";

const ON_DONE = /^\s*[❯●] +(Next|Submit|Done)$/;
const SUBMIT = /^\s*❯? *1\. Submit answers$/;

function fitOf({ text, options }: Question, { lines }: DialogView): number {
  const rows = readMenu(lines)?.rows ?? [];
  const fitting = rows.filter(({ id, label }) => {
    const [shown, given] = [squeezed(label), squeezed(options[Number(id) - 1]?.label ?? "")];
    return given !== "" && (shown.startsWith(given) || given.startsWith(shown));
  });
  const words = lines.filter((line) => squeezed(line).length > 2);
  return overlap(words, text) + (squeezed(lines.join("")).includes(squeezed(text)) ? 1 : 0) + fitting.length;
}

function readReview(call: OpenCall, view: DialogView): Dialog {
  const step = view.lines.some((line) => SUBMIT.test(line)) ? { text: "1" } : ENTER;
  return {
    kind: "question",
    question: "Submit these answers?",
    tool: call.tool,
    detail: textOfLines(view.lines.slice(0, step === ENTER ? undefined : readMenu(view.lines)?.span[0])),
    source: "screen",
    choices: [choiceOf("1", "Submit answers", [step], { is_selected: true })],
    takes_reason: false,
    fingerprint: `${call.id} review`,
    callId: call.id,
    isTyping: false,
    answeredBy: step === ENTER ? "cursor" : "digit",
  };
}

/** Undefined unless the screen shows which question is open. */
export function readForm(dialogs: Dialogs, calls: readonly OpenCall[], view: DialogView): Dialog | undefined {
  const asked = calls.flatMap((call) => (call.questions ?? []).map((question, index) => ({ call, question, index })));
  if (asked[0] && view.lines.some((line) => dialogs.review?.test(line))) return readReview(asked[0].call, view);
  const { best, score } = bestOf(asked, ({ question }) => fitOf(question, view));
  const [first] = best;
  const isAlike = best.every(({ question }) => JSON.stringify(question) === JSON.stringify(first?.question));
  if (!first || !isAlike || (score === 0 && !view.isClipped)) return undefined;

  const { call, index, question: { text, options, takesSeveral, takesText } } = first;
  const rows = readMenu(view.lines)?.rows ?? [];
  const cursor = view.lines.some((line) => ON_DONE.test(line)) ? DONE : rows.find(({ hasCursor }) => hasCursor)?.id;
  const field = String(options.length + 1);
  const isTyping = options.length === 0 || (dialogs.isTyping?.(view) ?? (takesText && cursor === field));
  const leave: Step[] = isTyping ? [{ key: dialogs.leaveTextKey }] : [];
  const choices = options.map(({ label, description = null }, at) => {
    const id = String(at + 1);
    const is_checked = takesSeveral ? rows.find((row) => row.id === id)?.isChecked ?? null : null;
    const steps = takesSeveral && dialogs.checkKey ? [{ moveTo: id }, { key: dialogs.checkKey }] : [{ text: id }];
    // The first digit of a tenth option would choose the first.
    return choiceOf(id, label, id.length > 1 ? [] : [...leave, ...steps], {
      description,
      is_selected: id === cursor,
      is_checked,
    });
  });
  const finish = dialogs.doneKey ? [...leave, { key: dialogs.doneKey }] : [{ moveTo: DONE, by: "Down" }, ENTER];
  const count = call.questions?.length ?? 1;
  return {
    kind: "question",
    question: text,
    tool: call.tool,
    detail: count > 1 && best.length === 1 ? `Question ${index + 1} of ${count}` : "",
    source: "agent",
    choices: takesSeveral ? [...choices, choiceOf(DONE, "Done", finish, { is_selected: cursor === DONE })] : choices,
    takes_reason: false,
    // The same question can be in a form twice. Then only the marks on its tabs differ.
    fingerprint: `${call.id} ${best.length === 1 ? index : screenFingerprint(view.lines)}`,
    callId: call.id,
    cursor,
    textSteps: isTyping ? [] : takesText && field.length === 1 ? dialogs.textSteps(field) : undefined,
    isTyping,
    answeredBy: "digit",
  };
}

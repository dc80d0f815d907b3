import { choiceOf, type Dialog, type Dialogs, type DialogView, ENTER, type Step } from "../dialogs/dialog.ts";
import { callEntryParser, type OpenCall, openCallsIn } from "../dialogs/open_calls.ts";
import { squeezed } from "../text_match.ts";
import { toolEventsOf } from "./history.ts";
import { type Entry, eventOf, transcriptOf } from "./transcript.ts";

/** These stay open while a sub-agent asks. */
const DELEGATING = ["task", "read_agent"];

/** A field of the form that `ask_user` describes in JSON Schema. */
interface Field {
  type?: string;
  title?: string;
  enum?: unknown[];
  enumNames?: string[];
  oneOf?: { const?: unknown; title?: string }[];
  anyOf?: Field["oneOf"];
  items?: Field;
}

function labelsOf(field: Field): string[] {
  if (field.type === "boolean") return ["Yes", "No"];
  const { enumNames, enum: values, oneOf, anyOf } = field.items ?? field;
  return enumNames ?? values?.map(String) ?? (oneOf ?? anyOf ?? []).map((one) => one.title ?? String(one.const));
}

/** It shows one field at a time, with the name of that one in brackets among the others. */
function readQuestion({ lines }: DialogView, calls: readonly OpenCall[]): Dialog | undefined {
  const call = calls.find(({ tool }) => tool === "ask_user");
  const { message = "", requestedSchema } =
    call?.input as { message?: string; requestedSchema?: { properties?: Record<string, Field> } } | undefined ?? {};
  const fields = Object.entries(requestedSchema?.properties ?? {})
    .map(([name, field]) => ({ ...field, title: field.title ?? name }));
  const shown = squeezed(lines.join(""));
  const index = fields.length === 1 ? 0 : fields.findIndex(({ title }) => shown.includes(`[${squeezed(title)}]`));
  const field = fields[index];
  if (!call || !field) return undefined;

  const labels = labelsOf(field);
  const takesSeveral = field.type === "array";
  const rows = lines.flatMap((line) => {
    const [, sign, mark, text] = (takesSeveral ? /^ ([❯ ]) (\S) (\S.*)/ : /^ ([❯ ]) ()(\S.*)/).exec(line) ?? [];
    if (!text) return [];
    const fits = (label: string): boolean => squeezed(label).startsWith(squeezed(text));
    const exact = labels.findIndex((label) => squeezed(label) === squeezed(text));
    const at = text.startsWith("Other (type") ? labels.length : exact >= 0 ? exact : labels.findIndex(fits);
    return at < 0 ? [] : { id: String(at + 1), hasCursor: sign === "❯", isChecked: mark !== "•" };
  });
  const cursor = rows.find(({ hasCursor }) => hasCursor)?.id;
  const other = String(labels.length + 1);
  const choices = labels.map((label, at) => {
    const id = String(at + 1);
    const steps: Step[] = [{ moveTo: id }, takesSeveral ? { key: "Space" } : ENTER];
    const is_checked = takesSeveral ? rows.find((row) => row.id === id)?.isChecked ?? null : null;
    return choiceOf(id, label, steps, { is_selected: id === cursor, is_checked });
  });
  return {
    kind: "question",
    question: fields.length > 1 ? `${message}\n${field.title}` : message,
    tool: call.tool,
    detail: fields.length > 1 ? `Question ${index + 1} of ${fields.length}` : "",
    source: "agent",
    choices: takesSeveral ? [...choices, choiceOf("done", "Done", [ENTER])] : choices,
    takes_reason: false,
    fingerprint: `${call.id} ${index}`,
    callId: call.id,
    cursor,
    textSteps: labels.length === 0 ? [] : takesSeveral ? undefined : [{ moveTo: other }],
    isTyping: labels.length === 0 || cursor === other,
    answeredBy: "cursor",
  };
}

const callEntryOf = callEntryParser<Entry>((entry) => eventOf(entry), toolEventsOf);

export const dialogs: Dialogs = {
  isStart: (line) => /^╭─|^ Copilot needs information/.test(line),
  hiddenLines: /[↑↓+] ?\d+ more/,
  openCalls: (probe, conversation) =>
    openCallsIn(conversation && transcriptOf(probe, conversation), probe.startedAt, callEntryOf)
      .filter(({ name }) => !DELEGATING.includes(name)).map(({ id, name, input }) => ({ id, tool: name, input })),
  readQuestion,
  textSteps: (id) => [{ moveTo: id }],
  leaveTextKey: "Up",
};

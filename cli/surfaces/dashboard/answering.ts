// Answering a dialog from the dashboard. What is typed stays here until Enter, so that no letter of it can choose.
import { FROM_SCREEN, type InputRequest, lineOfOption, optionNamed } from "../../agents/input_request.ts";
import type { Row } from "../../overview/overview.ts";
import type { Context } from "../../platform/context.ts";
import { cutToWidth } from "../../platform/text_width.ts";
import type { AskingAgent } from "../../terminal/status/describe.ts";
import { call } from "../call.ts";
import { filled, type Line, lineOf, plain, rule, type Size } from "./lines.ts";

export interface Answering {
  kind: "answer";
  row: Row;
  request: InputRequest;
  text: string;
  /** The request that was on screen when the text was begun. */
  typedFor: string;
  /** How far its detail is scrolled, from the end that shows first. */
  page: number;
  isBusy: boolean;
}

type Asked = { panes: AskingAgent[] };

export async function ask(
  context: Context,
  { id, host }: Row,
  operation = "grid_status",
  input = {},
): Promise<InputRequest | undefined> {
  return (await call<Asked>(context, operation, { target: id, host, ...input })).result.panes[0]?.request ?? undefined;
}

/** Whether arrows and Enter go straight to the agent. They do for a menu, which can have more options than it shows. */
export function forwardsKeys({ kind, options, takes_text }: InputRequest): boolean {
  return options.length === 0 || (kind === "other" && !takes_text && options.some(({ is_selected }) => is_selected));
}

/** What Enter would do with the text: its input for `answer`, and that in words. */
export function meaningOf({ request, text }: Answering): { input: object; words: string } | undefined {
  if (!text.trim()) return undefined;
  const option = optionNamed(request, text);
  if (option) return { input: { option: option.id }, words: `chooses ${lineOfOption(option)}` };
  if (request.takes_text) return { input: { text }, words: "gives this as the answer" };
  return request.takes_reason ? { input: { reason: text }, words: "refuses, with this as the reason" } : undefined;
}

/** The id of the option above or below the one that the text names. None is chosen at first. */
export function stepped({ request: { options }, request, text }: Answering, step: number): string {
  const at = options.findIndex((option) => option === optionNamed(request, text));
  return options.at(at < 0 ? Math.min(0, step) : (at + step) % options.length)?.id ?? "";
}

function wrapped(text: string, width: number): string[] {
  return text.split("\n").flatMap((line) => {
    const rows = [];
    let rest = plain(line);
    do {
      rows.push(cutToWidth(rest, Math.max(2, width)));
      rest = rest.slice(rows.at(-1)?.length);
    } while (rest);
    return rows;
  });
}

export function answeringLines(mode: Answering, size: Size): Line[] {
  const { row, request, request: { question, detail, source, options } } = mode;
  const chosen = !mode.text && forwardsKeys(request)
    ? options.find(({ is_selected }) => is_selected)
    : optionNamed(request, mode.text);
  const head = [
    rule(`${row.label}, ${row.agent} in ${row.grid}`, size, row.reason ?? ""),
    ...(question ? wrapped(question, size.width - 2) : []).map((text) => lineOf({ text: ` ${text}`, isBold: true })),
  ];
  const meaning = meaningOf(mode)?.words ?? (mode.text.trim() && "does nothing: this names no option");
  const foot = [
    ...options.flatMap((option) =>
      wrapped(lineOfOption(option), size.width - 4).map((text, at) => (
        { ...lineOf(`${option === chosen && at === 0 ? " > " : "   "}${text}`), isSelected: option === chosen }
      ))
    ),
    lineOf({ text: meaning ? ` Enter ${meaning}` : source === "screen" ? ` ${FROM_SCREEN}` : "", tone: "quiet" }),
  ];
  const rows = detail ? wrapped(detail, size.width - 4) : [];
  const room = Math.max(1, size.height - head.length - foot.length - 1);
  mode.page = Math.max(0, Math.min(mode.page, Math.ceil(rows.length / room) - 1));
  const top = source === "agent" ? mode.page * room : Math.max(0, rows.length - (mode.page + 1) * room);
  const shown = rows.slice(top, top + room);
  const note = rows.length > room
    ? ` Lines ${top + 1}-${top + shown.length} of ${rows.length}. PgUp and PgDn show the rest`
    : "";
  const body = [
    ...shown.map((text) => lineOf({ text: " │ ", tone: "quiet" }, text)),
    lineOf({ text: note, tone: "attention" }),
  ];
  return filled([...head, ...body, ...foot], size.height);
}

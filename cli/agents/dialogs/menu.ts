// Reads the list of options at the foot of a dialog, however narrow the pane has wrapped it.
import type { RequestOption } from "../input_request.ts";

export interface MenuRow {
  id: string;
  label: string;
  description: string;
  hasCursor: boolean;
  isChecked: boolean | null;
}

export interface Menu {
  rows: MenuRow[];
  isNumbered: boolean;
  /** Its lines, as [first, end). */
  span: [number, number];
}

const NUMBERED = /^(\s*([❯›●>↑↓]?)\s*)(\d{1,2})[.)] +(?:\[([ x✔✓])\] )?(?=\S)/;
const POINTED = /^\s*[❯›●>] +(?=\S)/;
const CURSORS = /[❯›●>]/;

function indentOf(line: string): number {
  return line.search(/\S/);
}

/** A row's text can be two columns: its label, and what it does. */
function columnsOf(lines: readonly string[], column: number): Pick<MenuRow, "label" | "description"> {
  const texts = lines.map((line) => line.slice(column));
  const gaps = [...(texts[0] ?? "").matchAll(/\S {2,}(?=\S)/g)];
  const split = gaps.map(({ index, 0: gap }) => index + gap.length).at(-1) ?? Infinity;
  // A path that is longer than a line is broken anywhere.
  const width = Math.max(...texts.map(({ length }) => length));
  const isBroken = (part: string, next = ""): boolean => {
    const word = `${part.split(" ").at(-1)}${next.split(" ", 1)[0]}`;
    return part.length === width && word.length > width && word.includes("/");
  };
  const join = (parts: string[]): string =>
    parts.map((part, at) => isBroken(part, parts[at + 1]) ? part : `${part} `).join("").replace(/\s+/g, " ").trim();
  return {
    label: join(texts.map((text) => text.slice(0, split))),
    description: join(texts.map((text) => text.slice(split))),
  };
}

/** The last run of numbered lines. An earlier one is a list in a reply, or part of a command. */
function numberedMenu(lines: readonly string[]): Menu | undefined {
  const heads = lines.flatMap((line, at) => {
    const [head, lead = "", sign = "", number = "", box] = NUMBERED.exec(line) ?? [];
    return head ? { at, sign, number, box, dot: lead.length + number.length, column: head.length } : [];
  });
  const anchor = heads.findLast(({ sign }) => CURSORS.test(sign)) ?? heads.at(-1);
  const aligned = heads.filter(({ dot, number }) => dot === anchor?.dot || number.length > 1);
  const first = aligned.findLastIndex(({ number }, at) => Number(aligned[at - 1]?.number) !== Number(number) - 1);
  const run = aligned.slice(first);
  if (!run[0]) return undefined;

  let end = 0;
  const rows = run.map(({ at, sign, number, box, dot, column }, index): MenuRow => {
    const limit = run[index + 1]?.at ?? lines.length;
    for (end = at + 1; end < limit && indentOf(lines[end] ?? "") > dot;) end++;
    return {
      id: number,
      ...columnsOf(lines.slice(at, end), Math.min(column, ...lines.slice(at + 1, end).map(indentOf))),
      hasCursor: CURSORS.test(sign),
      isChecked: box === undefined ? null : box !== " ",
    };
  });
  return { rows, isNumbered: true, span: [run[0].at, end] };
}

/** The lines around a cursor. A wrapped line is not indented here, so only a capital tells where an option starts. */
function pointedMenu(lines: readonly string[]): Menu | undefined {
  const cursor = lines.findLastIndex((line) => POINTED.test(line));
  const column = POINTED.exec(lines[cursor] ?? "")?.[0].length;
  if (column === undefined) return undefined;
  const isOutside = (line: string, at: number): boolean => at !== cursor && indentOf(line) < column;
  const first = lines.findLastIndex((line, at) => at < cursor && isOutside(line, at)) + 1;
  const after = lines.findIndex((line, at) => at > cursor && isOutside(line, at));
  const end = after < 0 ? lines.length : after;
  const starts = lines.flatMap((line, at) =>
    at >= first && at < end && (at === cursor || /^[A-Z][a-z]/.test(line.slice(column))) ? at : []
  );
  const rows = starts.map((at, index): MenuRow => ({
    id: String(index + 1),
    ...columnsOf(lines.slice(at, starts[index + 1] ?? end), column),
    hasCursor: at === cursor,
    isChecked: null,
  }));
  return rows.length > 1 ? { rows, isNumbered: false, span: [starts[0] ?? first, end] } : undefined;
}

export function readMenu(lines: readonly string[]): Menu | undefined {
  const [numbered, pointed] = [numberedMenu(lines), pointedMenu(lines)];
  return numbered && (!pointed || pointed.span[0] <= numbered.span[1]) ? numbered : pointed;
}

/** In doubt, an option that allows is taken to allow more than this once, so that `yes` never picks it. */
export function effectOf(label: string): RequestOption["effect"] {
  // A refusal that is saved as a rule is more than `no` means.
  if (/^(No|Reject|Deny|Cancel)\b/i.test(label)) return /\b(block|always|future)\b/i.test(label) ? null : "refuse";
  if (
    /^(Yes(, proceed|, allow once|, just this once|, manually approve edits)?|Allow( once)?)( \(y\))?$/i.test(label)
  ) {
    return "allow";
  }
  return /^(Yes|Allow|Always)\b/i.test(label) ? "allow_more" : null;
}

import { cutToWidth, widthOf } from "../platform/text_width.ts";
import type { Cell, Tone, View } from "../platform/view.ts";

const COLOURS: Readonly<Record<Tone, string>> = {
  plain: "",
  quiet: "2",
  busy: "34",
  attention: "33",
  good: "32",
  bad: "31",
};
const GAP = "  ";
/** A column is never squeezed below this. */
const NARROWEST = 11;

export interface Display {
  /** Infinity where the output is not a terminal. */
  width: number;
  hasColour: boolean;
}

/** Agents' and users' text must not drive the terminal. */
export function printable(text: string): string {
  return text.replace(/\r\n/g, "\n").replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f]/g, "\ufffd");
}

function textOf(cell: Cell): string {
  return printable(typeof cell === "string" ? cell : cell.text);
}

function paint(text: string, cell: Cell, display: Display): string {
  const colour = typeof cell !== "string" && display.hasColour && COLOURS[cell.tone];
  return colour && text ? `\x1b[${colour}m${text}\x1b[0m` : text;
}

export function ellipsise(text: string, width: number): string {
  return widthOf(text) <= width ? text : `${cutToWidth(text, width - 1)}…`;
}

function renderTable(columns: readonly string[], rows: readonly (readonly Cell[])[], display: Display): string[] {
  const oneLine = (cell: Cell | undefined): string => textOf(cell ?? "").replace(/\s+/g, " ");
  const shown = columns.map((title, index) => ({ title, index })).filter(({ index }) =>
    rows.some((row) => oneLine(row[index]))
  );
  const table: Cell[][] = [
    shown.map(({ title }) => ({ text: title, tone: "quiet" })),
    ...rows.map((row) => shown.map(({ index }) => row[index] ?? "")),
  ];
  const widths = shown.map((_, column) =>
    Math.max(...table.map((row) => Math.min(1000, widthOf(oneLine(row[column])))))
  );
  let excess = widths.reduce((sum, width) => sum + width + GAP.length, -GAP.length) - display.width;
  for (; excess > 0 && Math.max(...widths) > NARROWEST; excess--) widths[widths.indexOf(Math.max(...widths))]!--;

  return table.map((row) =>
    row.map((cell, column) => {
      const width = widths[column] ?? 0;
      const text = ellipsise(oneLine(cell), width);
      return paint(text, cell, display) + " ".repeat(width - widthOf(text));
    }).join(GAP).trimEnd()
  );
}

export function render(view: View, display: Display): string {
  const show = (cell: Cell): string => paint(textOf(cell), cell, display);
  return view.flatMap((block) => {
    if (typeof block === "string" || "text" in block) return show(block);
    return "spans" in block ? block.spans.map(show).join("") : renderTable(block.columns, block.rows, display);
  }).map((line) => `${line}\n`).join("");
}

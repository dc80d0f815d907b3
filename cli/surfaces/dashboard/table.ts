// The table of agents.
import { TONES } from "../../board/states.ts";
import type { Row } from "../../overview/overview.ts";
import { pullCell } from "../../platform/pull_summary.ts";
import { widthOf } from "../../platform/text_width.ts";
import { ageOf } from "../../platform/time.ts";
import type { Cell } from "../../platform/view.ts";
import { badgeOf } from "../../terminal/status/statuses.ts";
import { type Line, lineOf, padded, plain } from "./lines.ts";

interface Column {
  title: string;
  cell(row: Row): Exclude<Cell, string>;
  /** The width that the column may shrink to. */
  minWidth?: number;
  isNumber?: boolean;
  /** It is left out while no row has anything in it. */
  isSparse?: boolean;
  /** The table width below which the column is left out. */
  minTableWidth?: number;
}

function short(count: number): string {
  const [size, unit] = ([[1e9, "G"], [1e6, "M"], [1e3, "k"]] as const).find(([size]) => count >= size * 0.9995) ??
    [1, ""];
  return `${(count / size).toFixed(unit && count / size < 9.95 ? 1 : 0)}${unit}`;
}

export const COLUMNS: readonly Column[] = [
  { title: "Label", minWidth: 10, cell: ({ label, pane }) => ({ text: label, tone: pane ? "plain" : "quiet" }) },
  { title: "Host", minWidth: 6, isSparse: true, cell: ({ host }) => ({ text: host ?? "", tone: "quiet" }) },
  { title: "Grid", minWidth: 8, minTableWidth: 110, cell: ({ grid }) => ({ text: grid, tone: "quiet" }) },
  { title: "Agent", minWidth: 6, minTableWidth: 50, cell: ({ agent }) => ({ text: agent, tone: "quiet" }) },
  { title: "Status", cell: badgeOf },
  {
    title: "Task",
    cell: ({ task }) => ({ text: task?.state ?? "", tone: TONES[task?.state ?? "todo"] }),
    isSparse: true,
  },
  {
    title: "Pull request",
    minWidth: 15,
    isSparse: true,
    cell({ pull_request }): Exclude<Cell, string> {
      const { text, tone } = pullCell(pull_request);
      return { text: text.replace("open, ", ""), tone };
    },
  },
  { title: "For", isNumber: true, cell: ({ since }) => ({ text: ageOf(since), tone: "quiet" }) },
  { title: "Branch", minWidth: 6, minTableWidth: 76, cell: ({ branch }) => ({ text: branch ?? "", tone: "quiet" }) },
  {
    title: "Diff",
    minTableWidth: 60,
    cell: ({ diff, merged }) =>
      merged
        ? { text: "merged", tone: "good" }
        : ({ text: diff?.files ? `+${short(diff.added)} -${short(diff.deleted)}` : "", tone: "plain" }),
  },
  {
    title: "Conflicts",
    minWidth: 5,
    minTableWidth: 60,
    cell: ({ conflicts }) => ({
      text: conflicts.length > 0 ? `! ${conflicts.map((one) => one.with).join(", ")}` : "",
      tone: "bad",
    }),
  },
  {
    title: "Tokens",
    isNumber: true,
    minTableWidth: 76,
    cell: ({ tokens }) => ({ text: tokens === null ? "" : short(tokens), tone: "quiet" }),
  },
];

/** These give way, in this order, where the columns do not fit at their narrowest. */
const DISPENSABLE = ["Grid", "Branch", "Agent"];

function fullWidthOf({ title, cell }: Column, rows: readonly Row[]): number {
  return Math.max(
    title.length,
    ...new Set(rows.map((row) => cell(row).text)).values().map((text) => widthOf(plain(text))),
  );
}

function columnsFor(rows: readonly Row[], width: number): (Column & { fullWidth: number })[] {
  const wanted = COLUMNS.filter(({ minTableWidth = 0, isSparse, cell }) =>
    isSparse ? rows.some((row) => cell(row).text) : width >= minTableWidth
  ).map((column) => ({ ...column, fullWidth: fullWidthOf(column, rows) }));
  const fit = (columns: typeof wanted): boolean =>
    columns.reduce((sum, one) => sum + Math.min(one.minWidth ?? Infinity, one.fullWidth) + 2, 0) <= width;
  return DISPENSABLE.reduce((kept, title) => fit(kept) ? kept : kept.filter((one) => one.title !== title), wanted);
}

/** The heading, and a line for each of the rows from `top` that fit. */
export function tableOf(
  rows: readonly Row[],
  view: { width: number; top: number; count: number; selected: string | undefined },
): Line[] {
  const columns = columnsFor(rows, view.width);
  const widths = columns.map(({ fullWidth }) => fullWidth);
  for (let excess = widths.reduce((sum, width) => sum + width + 2, 0) - view.width; excess > 0; excess--) {
    const spare = widths.map((width, at) => width - (columns[at]?.minWidth ?? width));
    if (Math.max(...spare) <= 0) break;
    widths[spare.lastIndexOf(Math.max(...spare))]!--;
  }
  const lineFor = (row: readonly Exclude<Cell, string>[], marker: string): Line =>
    lineOf(
      { text: marker, tone: "accent" },
      ...row.map(({ text, tone }, at) => (
        { tone, text: `${padded(text, widths[at] ?? 0, columns[at]?.isNumber ? "right" : "left")}  ` }
      )),
    );
  return [
    lineFor(columns.map(({ title }) => ({ text: title, tone: "quiet" })), "  "),
    ...rows.slice(view.top, view.top + view.count).map((row) => {
      const isSelected = row.id === view.selected;
      return { ...lineFor(columns.map(({ cell }) => cell(row)), isSelected ? "> " : "  "), isSelected };
    }),
  ];
}

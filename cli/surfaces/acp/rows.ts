// Lays out text for the pane. Nothing that an agent says gets there but through `rowsOf`, so it stays text.
import type { Entry, Question } from "../../agents/acp/transcript.ts";
import { withoutEscapes } from "../../platform/escapes.ts";
import { cutToWidth, widthOf } from "../../platform/text_width.ts";
import type { Draft } from "./draft.ts";

const STYLES = { plain: "", strong: "1", quiet: "2", bad: "31", attention: "33", accent: "36" };
const RESULT_LINES = 3;
const BOX_ROWS = 8;
/** The width of the margin, which holds a mark. */
export const MARGIN = 2;

export interface Paragraph {
  mark: string;
  text: string;
  style: keyof typeof STYLES;
  /** No empty row comes before it. */
  isAttached?: boolean;
}

export function styled(row: string, style: Paragraph["style"]): string {
  return STYLES[style] ? `\x1b[${STYLES[style]}m${row}\x1b[0m` : row;
}

function printable(text: string): string {
  return text.replaceAll("\r", "").replaceAll("\t", "  ").replace(
    /[^\P{Cc}\n]|[\u202a-\u202e\u2066-\u2069]/gu,
    "\ufffd",
  );
}

/** Breaks at spaces where it can, unless `anywhere`. Text that is added changes only the last row. */
export function rowsOf(text: string, width: number, anywhere = false): string[] {
  return printable(text).split("\n").flatMap((line) => {
    const rows = [];
    for (let at = 0; at < line.length || rows.length === 0;) {
      const fitting = cutToWidth(line.slice(at, at + width * 8), width) || line.slice(at, at + 1);
      const gap = anywhere || at + fitting.length >= line.length ? 0 : fitting.lastIndexOf(" ");
      const row = gap > 0 ? fitting.slice(0, gap + 1) : fitting;
      rows.push(row);
      at += row.length;
    }
    return rows;
  });
}

export function oneRow(text: string, width: number): string {
  const line = printable(text.slice(0, width * 8)).replace(/\s+/g, " ");
  return widthOf(line) > width ? `${cutToWidth(line, width - 1)}…` : line;
}

function excerptOf(output: string): string {
  const lines = withoutEscapes(output).trim().split("\n");
  const more = lines.length > RESULT_LINES ? [`… and ${lines.length - RESULT_LINES} more lines`] : [];
  return [...lines.slice(0, RESULT_LINES).map((line) => line.slice(0, 300)), ...more].join("\n");
}

export function paragraphOf(entry: Entry): Paragraph | undefined {
  switch (entry.type) {
    case "prompt":
      return { mark: ">", text: entry.text, style: "strong" };
    case "text":
      return { mark: "•", text: entry.text, style: "plain" };
    case "tool_call": {
      const { command } = Object(entry.input);
      const what = typeof command === "string" ? command : entry.title;
      return { mark: "→", text: excerptOf([entry.name, what].filter(Boolean).join(": ")), style: "accent" };
    }
    case "tool_result": {
      const text = excerptOf(entry.output) || (entry.isError ? "It failed." : "");
      return text ? { mark: "", text, style: entry.isError ? "bad" : "quiet", isAttached: true } : undefined;
    }
    case "question":
      return { mark: "?", text: entry.detail, style: "attention" };
    case "notice":
      return { mark: "", text: entry.text, style: "quiet" };
    case "end":
      if (entry.outcome === "interrupted") return { mark: "", text: "Interrupted.", style: "quiet" };
      return entry.error ? { mark: "!", text: entry.error, style: "bad" } : undefined;
  }
}

export interface Size {
  columns: number;
  rows: number;
}

/** What is drawn again and again, below the conversation. */
export interface Footer {
  rows: string[];
  cursor?: { row: number; column: number };
}

export function statusRow(text: string, { columns }: Size): string {
  return styled(`  ${oneRow(text, Math.max(1, columns - MARGIN))}`, "quiet");
}

/** The input box, as `readBox` knows it. A long draft shows the rows around its cursor. */
export function boxOf({ before, after }: Draft, status: string, size: Size): Footer {
  const width = Math.max(1, size.columns - MARGIN - 1);
  const reach = width * BOX_ROWS * 2;
  const upToCursor = rowsOf(before.slice(-reach), width, true);
  const all = rowsOf(before.slice(-reach) + after.slice(0, reach), width, true);
  const room = Math.max(1, Math.min(BOX_ROWS, size.rows - 5));
  const first = Math.max(0, upToCursor.length - room);
  const rule = styled("─".repeat(size.columns), "quiet");
  const above = ["", statusRow(status, size), rule].slice(Math.min(2, Math.max(0, 6 - size.rows)));
  const shown = all.slice(first, first + room).map((row, at) => `${at === 0 ? ">" : " "} ${row}`);
  return {
    rows: [...above, ...shown, rule],
    cursor: { row: above.length + upToCursor.length - 1 - first, column: MARGIN + widthOf(upToCursor.at(-1) ?? "") },
  };
}

export function menuOf({ kind, question, options }: Question, size: Size): Footer {
  const row = (text: string): string => `  ${oneRow(text, Math.max(1, size.columns - MARGIN))}`;
  const escape = kind === "permission" ? "Esc ends the turn" : "Esc quits";
  return {
    rows: [
      "",
      styled(row(question), "attention"),
      ...options.map(({ label }, at) => row(`${at + 1}. ${label}`)),
      statusRow(`Press a number. ${escape}.`, size),
    ],
  };
}

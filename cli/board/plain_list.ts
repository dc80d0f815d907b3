// Reads a numbered or bulleted list that has no boxes as a checklist.
import type { Line } from "./checklist_lines.ts";
import { clauseOfLine } from "./dependencies.ts";

export const ABOUT_ORDER = /^(?:task |phase )?dependenc|^(?:execution )?order$/i;
const LIST_LINE = /^ *(?:\(?(?<number>\d+)[.)]|\S+) +(?<title>.*)$/;

/** In a file with no box, each outermost list line becomes an item. Those below it are its description. */
export function withPlainItems(lines: readonly Line[]): readonly Line[] {
  if (lines.some(({ kind }) => kind === "item")) return lines;
  let last: { indent: number; isNumbered: boolean } | undefined;
  let isAboutOrder = false;
  return lines.map((line, at): Line => {
    const { kind, text, indent } = line;
    if (line.kind === "heading") isAboutOrder = ABOUT_ORDER.test(line.name);
    const isApart = kind === "prose" && lines[at - 1]?.kind === "blank" && indent <= (last?.indent ?? 0);
    if (kind === "heading" || isApart) last = undefined;
    // Numbers that are aligned on the right differ by one space.
    if (kind !== "bullet" || isAboutOrder || (last && indent > last.indent + 1)) return line;
    const { number, title = "" } = LIST_LINE.exec(text)?.groups ?? {};
    const isDetail = number === undefined && (last?.isNumbered || clauseOfLine(text, line.number));
    if (last && isDetail) return { ...line, indent: indent + 2, text: `  ${text}` };
    if (isDetail) return line;
    const outermost = Math.min(indent, last?.indent ?? indent);
    last = { indent: outermost, isNumbered: number !== undefined };
    const listNumber = number === undefined ? undefined : Number(number);
    return { ...line, indent: outermost, kind: "item", box: "", title, listNumber };
  });
}

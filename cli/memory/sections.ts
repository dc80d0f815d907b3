import type { Section } from "./source.ts";

/** A line longer than this is prose, whatever marks it. */
const LONGEST_HEADING = 300;
const LONGEST_PASSAGE = 4000;

const HASHES = /^ {0,3}#{1,6}(?:[ \t]+|$)/;
const UNDERLINE = /^ {0,3}(?:=+|-+)[ \t]*$/;
const FENCE = /^[ \t]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?=[^`]*$)|~{3,})/;
/** Lists, quotes, tables and rules: an underline makes no heading of these. */
const OTHER_BLOCK = /^ {0,3}(?:(?:[-*+]|\d+[.)])(?:[ \t]|$)|[>|]|[-*_=]{3,}[ \t]*$)/;

interface Heading {
  text: string;
  /** The lines that it takes, from 0, with `end` left out. */
  start: number;
  end: number;
}

function linesOf(text: string): string[] {
  return text.replace(/^\ufeff/, "").split(/\r\n?|\n/);
}

function frontMatterOf(lines: readonly string[]): readonly string[] {
  const mark = lines[0]?.trimEnd();
  // A rule at the top of a note is not followed by a key.
  if ((mark !== "---" && mark !== "+++") || !/^(#.*\n|\s*\n)*["'\w][^\n]*?[:=]/.test(lines.slice(1, 6).join("\n"))) {
    return [];
  }
  const last = lines.findIndex((line, index) => index > 0 && [mark, "..."].includes(line.trimEnd()));
  return lines.slice(0, last + 1);
}

/** If a line opens a code block or a comment, the test for the line that closes it. */
function closerOf(line: string): ((line: string) => boolean) | undefined {
  const fence = FENCE.exec(line)?.[1];
  if (fence) return (line) => line.trim().startsWith(fence) && /^(`+|~+)$/.test(line.trim());
  if (line.startsWith("<!--") && !line.includes("-->")) return (line) => line.includes("-->");
}

function* headingsIn(lines: readonly string[], from: number): Generator<Heading> {
  let closes: ((line: string) => boolean) | undefined;
  /** The first line of the paragraph that we are in, or "other" within any other block. */
  let block: number | "other" | undefined;
  for (let index = from; index < lines.length; index++) {
    const line = lines[index] ?? "";
    if (closes) {
      if (closes(line)) closes = undefined;
    } else if ((closes = closerOf(line)) || line.trim() === "") block = undefined;
    else if (line.length <= LONGEST_HEADING && HASHES.test(line)) {
      yield { text: line.replace(HASHES, "").replace(/(^|[ \t])#+[ \t]*$/, "").trim(), start: index, end: index + 1 };
      block = undefined;
    } else if (UNDERLINE.test(line)) {
      if (typeof block === "number") {
        const text = lines.slice(block, index).map((part) => part.trim()).join(" ");
        if (text.length <= LONGEST_HEADING) yield { text, start: block, end: index + 1 };
      }
      block = undefined;
    } else if (OTHER_BLOCK.test(line)) block = "other";
    else if (!/^( {4}|\t)/.test(line)) block ??= index;
  }
}

export function markdownSections(text: string): Section[] {
  const lines = linesOf(text);
  const frontMatter = frontMatterOf(lines);
  const title = frontMatter.map((line) => /^title ?[:=](.{1,300})$/i.exec(line)?.[1]).find(Boolean) ?? "";
  const top = { text: title.trim().replace(/^(["'])(.*)\1$/, "$2"), start: 0, end: 0 };
  return [top, ...headingsIn(lines, frontMatter.length)].map(({ text, start, end }, index, headings) => ({
    heading: text,
    line: start + 1,
    textLine: end + 1,
    text: lines.slice(end, headings[index + 1]?.start).join("\n"),
  })).filter(({ heading, text }) => heading || text.trim());
}

export function plainSections(text: string): Section[] {
  return text.trim() ? [{ heading: "", line: 1, textLine: 1, text: linesOf(text).join("\n") }] : [];
}

/** Cuts a long text at paragraphs, else lines, else words. BM25 would otherwise bury a match in it. */
export function passagesOf(text: string): string[] {
  const passages: string[] = [];
  let start = 0;
  while (text.length - start > LONGEST_PASSAGE) {
    const most = text.slice(start, start + LONGEST_PASSAGE);
    const gap = ["\n\n", "\n", "。", " ", ","].map((gap) => most.lastIndexOf(gap)).find((at) => at > most.length / 2);
    const length = gap === undefined ? most.replace(/[\ud800-\udbff]$/, "").length : gap + 1;
    passages.push(most.slice(0, length));
    start += length;
  }
  return [...passages, text.slice(start)];
}

export function countLineBreaks(text: string): number {
  return text.split("\n").length - 1;
}

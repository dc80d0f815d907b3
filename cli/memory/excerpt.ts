import type { DatabaseSync } from "node:sqlite";
import { countLineBreaks } from "./sections.ts";
import { columnsOf, TERM_COLUMNS, termsOf, TOKENIZER, type Word } from "./words.ts";

const SNIPPET_LENGTH = 200;
/** How much of a long line is shown before its match. */
const LEAD_LENGTH = 50;

export interface Passage {
  line: number;
  textLine: number;
  title: string;
  text: string;
}

export type Span = [start: number, end: number];

export interface Excerpt {
  line: number;
  snippet: string;
  /** The matched words in the snippet. */
  matches: Span[];
}

/** The words that SQLite has put in brackets. */
function bracketed(words: readonly Word[], highlighted: string): Word[] {
  let isInside = false;
  return highlighted.split(" ").flatMap((term, index) => {
    const isMatch = isInside || term.startsWith("[");
    isInside = isMatch && !term.endsWith("]");
    return (isMatch && words[index]) || [];
  });
}

/** The match that is followed on its line by the most different ones. */
function densest(text: string, matches: readonly Word[]): { first?: Word; variety: number } {
  let best: { first?: Word; variety: number } = { variety: 0 };
  for (const [index, first] of matches.entries()) {
    const reach = first.start + text.slice(first.start, first.start + SNIPPET_LENGTH - LEAD_LENGTH).search(/\n|$/);
    const near = matches.slice(index, index + SNIPPET_LENGTH).filter(({ start }) => start < reach);
    const variety = new Set(near.map(({ term }) => term)).size;
    if (variety > best.variety) best = { first, variety };
  }
  return best;
}

/** The stretch to show for a match: from the start of its line to the end of its paragraph, as far as it fits. */
function windowAround(text: string, match: Word): { start: number; end: number; before: string; after: string } {
  const lineStart = text.lastIndexOf("\n", match.start) + 1;
  const paragraphEnd = match.end + text.slice(match.end).search(/\n\s*\n|$/);
  let start = Math.max(lineStart, Math.min(match.start - LEAD_LENGTH, paragraphEnd - SNIPPET_LENGTH));
  if (start > lineStart) start += text.slice(start, match.start).indexOf(" ") + 1;
  let end = Math.min(paragraphEnd, start + SNIPPET_LENGTH);
  if (end < paragraphEnd && text.lastIndexOf(" ", end) >= match.end) end = text.lastIndexOf(" ", end);
  return { start, end, before: start > lineStart ? "…" : "", after: end < paragraphEnd ? "…" : "" };
}

function snippetAround(text: string, first: Word, matches: readonly Word[]): Omit<Excerpt, "line"> {
  const { start, end, before, after } = windowAround(text, first);
  // The window can cut through a pair of surrogates.
  const clean = (from: number, to: number): string =>
    text.slice(from, to).replace(/\s+/g, " ").replace(/\p{Surrogate}/gu, "");
  const spans: Span[] = [];
  let snippet = before;
  let at = start;
  for (const match of matches) {
    if (match.start < at || match.start >= end) continue;
    snippet = (snippet + clean(at, match.start)).trimStart();
    const from = snippet.length;
    snippet += clean(match.start, at = Math.min(match.end, end));
    const last = spans.at(-1);
    if (last?.[1] === from) last[1] = snippet.length;
    else spans.push([from, snippet.length]);
  }
  return { snippet: (snippet + clean(at, end)).trimEnd() + after, matches: spans };
}

/** Makes the function that finds where a passage matches. It asks SQLite, since only that knows the stems. */
export function excerptFinder(index: DatabaseSync, expression: string): (passage: Passage) => Excerpt {
  index.exec(`CREATE VIRTUAL TABLE temp.shown USING fts5(${TERM_COLUMNS}, ${TOKENIZER})`);
  const put = index.prepare(`REPLACE INTO shown (rowid, ${TERM_COLUMNS}) VALUES (1, ?, ?, ?, ?)`);
  const highlights = [0, 1, 2, 3].map((column) => `highlight(shown, ${column}, '[', ']') AS "${column}"`);
  const highlight = index.prepare(`SELECT ${highlights.join()} FROM shown(?)`);

  return ({ line, textLine, title, text }) => {
    const columns = [...columnsOf(title), ...columnsOf(text)];
    put.run(...columns.map(termsOf));
    const row = highlight.get(expression);
    const found = columns.map((words, column) => bracketed(words, String(row?.[column] ?? "")));
    const [inTitle = [], inText = []] = [found.slice(0, 2), found.slice(2)]
      .map((pair) => pair.flat().sort((a, b) => a.start - b.start || b.end - a.end));

    const [titleBest, textBest] = [densest(title, inTitle), densest(text, inText)];
    if (textBest.first && textBest.variety >= titleBest.variety) {
      const lineBreaks = countLineBreaks(text.slice(0, textBest.first.start));
      return { line: textLine + lineBreaks, ...snippetAround(text, textBest.first, inText) };
    }
    const joined = text.trim() ? `${title}: ${text.trimStart()}` : title;
    const shift = joined.length - text.length;
    const shifted = inText.map(({ term, start, end }) => ({ term, start: start + shift, end: end + shift }));
    const first = titleBest.first ?? { term: "", start: 0, end: 0 };
    return { line, ...snippetAround(joined, first, [...inTitle, ...shifted]) };
  };
}

// Notes and queries are cut into words here, so that a match can be traced back to its place. SQLite only stems them.

/** A word as the index has it, and where it stands in its text. */
export interface Word {
  term: string;
  start: number;
  end: number;
}

/** Scripts with no spaces between words, and Korean, which joins particles on. Each character counts as a word. */
const UNSPACED = String.raw`[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}]&&[\p{L}\p{N}]]`;
const JOINS_ON = String.raw`[\p{M}\uff9e\uff9f\u1160-\u11ff]`;
const SPACED = String.raw`[[\p{L}\p{N}]--${UNSPACED}]`;
const WORD = new RegExp(String.raw`${SPACED}[${SPACED}[\p{Mn}\p{Mc}]]{0,999}|${UNSPACED}${JOINS_ON}{0,9}`, "gv");
const STARTS_UNSPACED = new RegExp(`^${UNSPACED}`, "v");

const ASCII_WORD = /[a-zA-Z0-9]{1,1000}/g;
const NOT_ASCII = /[^\0-\x7f]/;
const INNER_CAPITAL = /.\p{Lu}/u;
/** `get|User`, `HTTP|Server` and `sha256|Sum`, but not `UR|Ls`. */
const HUMP = /(?<=\p{Ll}\p{M}?)(?=\p{Lu})|(?<=[\p{Lu}\d])(?=\p{Lu}\p{Ll})(?!\p{Lu}s(?!\p{Ll}))/u;

/** Letters that Unicode does not take apart into a plain one and an accent. */
const PLAIN: Readonly<Record<string, string>> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };

function fold(word: string): string {
  if (!NOT_ASCII.test(word)) return word.toLowerCase();
  const folded = word.normalize("NFKD").toLowerCase()
    .replace(/[\u0300-\u036f\ufe00-\ufe0f\u{e0100}-\u{e01ef}]|[^\p{L}\p{N}\p{M}]/gu, "")
    .replace(/[ßæœøłđıς]/g, (letter) => PLAIN[letter] ?? letter).normalize("NFC");
  return folded || word;
}

export function wordsIn(text: string): Word[] {
  const words: Word[] = [];
  const pattern = NOT_ASCII.test(text) ? WORD : ASCII_WORD;
  for (let match; (match = pattern.exec(text));) {
    words.push({ term: fold(match[0]), start: match.index, end: pattern.lastIndex });
  }
  return words;
}

/** The parts of a word such as `getUserById`. A plain word has none. */
export function partsOf(text: string, { term, start, end }: Word): Word[] {
  const written = text.slice(start, end);
  const parts = written !== term && INNER_CAPITAL.test(written) ? written.split(HUMP) : [];
  return parts.length < 2 ? [] : parts.map((part) => ({ term: fold(part), start, end: start += part.length }));
}

export function isUnspaced({ term }: Word): boolean {
  return STARTS_UNSPACED.test(term);
}

/** No query holds this, so no phrase runs from the parts of one word into those of the next. */
const BARRIER: Word = { term: "¦", start: 0, end: 0 };

/** A text's two columns in the index: its words, and their parts. So `github` and `hub` both find `GitHub`. */
export function columnsOf(text: string): [words: Word[], parts: Word[]] {
  const words = wordsIn(text);
  const parts: Word[] = [];
  for (const word of words) {
    const own = partsOf(text, word);
    if (own.length > 0) parts.push(...own, BARRIER);
  }
  return [words, parts];
}

export function termsOf(words: readonly Word[]): string {
  return words.map(({ term }) => term).join(" ");
}

/** The full-text table that takes `columnsOf` a heading and of a text. `ascii` splits at our spaces and nowhere else. */
export const TERM_COLUMNS = "heading, heading_parts, body, body_parts";
export const TOKENIZER = "tokenize = 'porter ascii'";

export function termColumns(title: string, text: string): string[] {
  return [...columnsOf(title), ...columnsOf(text)].map(termsOf);
}

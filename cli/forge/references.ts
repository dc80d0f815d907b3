// The parts of a text that a forge acts on: mentions, references to issues, and the words that close those.

/** It has no width, and ends a mention or a reference. */
const JOINER = "\u2060";
const REFERENCE = String.raw`(?:[\w.-]{1,100}/[\w.-]{1,100})?[#!]\d+|GH-\d+|https?://\S{1,300}?/(?:issues|pulls?)/\d+`;
const CLOSING = new RegExp(
  String.raw`\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?)(?::\s{0,9}|\s{1,9})(${REFERENCE})`,
  "gi",
);

/**
 * Markdown that reads the same, but notifies nobody, refers to no issue and hides nothing. Every reference is broken,
 * since a server can have closing words of its own.
 */
export function inert(text: string): string {
  return text.replaceAll(JOINER, "")
    .replace(/(?<![a-z\d])@(?=\S)|#(?=[^\sa-z#])|!(?=[\d*_<&\\`~[])|\bGH-|<(?=!--)|&(?=\w+;)/gi, `$&${JOINER}`)
    // The link still leads there.
    .replace(/(?<=\/(?:issues|pulls?)\/)\d/gi, "%3$&");
}

/** The issues that a commit's message would close, as it names them. */
export function closedBy(message: string): string[] {
  return Array.from(message.matchAll(CLOSING), ([, , reference = ""]) => reference);
}

export function referencesIn(text: string): string[] {
  return text.match(new RegExp(REFERENCE, "gi")) ?? [];
}

/** "Fixes #12" becomes "Fixes issue #12", which closes nothing, unless #12 is among the `closable`. */
export function withoutClosingOthers(message: string, closable: readonly string[]): string {
  return message.replace(
    CLOSING,
    (all, word, reference) => closable.includes(reference) ? all : `${word} issue ${reference}`,
  );
}

/** For a line that becomes a commit's subject, where a character with no width would be in the way. */
export function withoutClosing(line: string): string {
  return withoutClosingOthers(line.replace(/(?<![a-z\d])@+(?=[\w~./])/gi, ""), []);
}

/** The numbers after "depends on", "blocked by" and the like. `page` is the repository's own, for links to it. */
export function dependenciesIn(text: string, page: string): number[] {
  const prose = text.replace(/\r\n?/g, "\n")
    .replace(/^ {0,3}(```|~~~)[^]*?(?:^ {0,3}\1|(?![^]))|<!--[^]*?(?:-->|(?![^]))|`[^`\n]*`|~~[^~\n]+~~|^ *>.*/gm, "")
    .replace(new RegExp(`${RegExp.escape(page)}/(?:issues|pulls?)/(?=\\d)`, "gi"), "#")
    .replace(/\[[^[\]\n]{0,200}\]\((#\d+)\)/g, "$1")
    // An item of a list may go on to name its issue.
    .replace(/^ *(?:[-*+]|\d+[.)]) +(?:\[[ x]\] +)?(#\d+).*/gim, "$1");
  const lists = prose.matchAll(
    /(?<!(?:\bnot|n't|\bno longer) )\b(?:depends? (?:up)?on|dependenc(?:y|ies)|blocked[ -](?:by|on)|requires)((?:(?:[\s,:*_&]|\band\b|\bissues?\b){1,20}#\d{1,9}\b)+)/gi,
  );
  return [...new Set([...lists].flatMap(([, list = ""]) => list.match(/\d+/g) ?? []).map(Number))];
}

import { usageError } from "../platform/errors.ts";
import { isUnspaced, partsOf, termsOf, type Word, wordsIn } from "./words.ts";

export const LONGEST_QUERY = 10_000;

/** Common words, which count only in a query that has no others. */
const STOP_WORDS = new Set(
  `a about an and any are as at be been but by can could d did do does for from had has have how i if in into is it its
  ll m me my of on or our re s should so t than that the their them then there these they this those to us ve was we were
  what when where which who whom whose why will with would you your`.split(/\s+/),
);

const QUOTED = /["“”„]([^"“”„]*)["“”„]/;

/** Terms hold only letters, digits and marks, so none can end the quotes. */
function phraseOf(words: readonly Word[]): string {
  return `"${termsOf(words)}"`;
}

/** Words that were written with no space between them, as in `read_file`, `v1.2` or `数据库`. */
function clustersOf(text: string): Word[][] {
  const clusters: Word[][] = [];
  let last: Word | undefined;
  for (const word of wordsIn(text)) {
    const joint = isUnspaced(word) ? /^$/ : /^[-_./:]{1,2}$/;
    const isJoined = last && isUnspaced(last) === isUnspaced(word) && joint.test(text.slice(last.end, word.start));
    if (isJoined) clusters.at(-1)?.push(word);
    else clusters.push([word]);
    last = word;
  }
  return clusters;
}

/** The phrases that a cluster can match by. A text that has it whole matches them all, and so ranks first. */
function phrasesOf(text: string, cluster: readonly Word[]): string[] {
  const pieces = cluster.length > 1 && cluster.every(isUnspaced)
    // Most Chinese and Japanese words are two characters long, and one alone says little.
    ? cluster.slice(1).map((_, index) => cluster.slice(index, index + 2))
    : cluster.flatMap((word) => [[word], partsOf(text, word)]);
  return [cluster, ...pieces].filter((words) => words.length > 0).map(phraseOf);
}

function exactPhraseOf(text: string): string[] {
  const words = wordsIn(text);
  const apart = words.flatMap((word) => partsOf(text, word).length > 0 ? partsOf(text, word) : word);
  return words.length > 0 ? [`(${[...new Set([words, apart].map(phraseOf))].join(" OR ")})`] : [];
}

/** An FTS5 expression for a query: every quoted phrase, ranked by the other words too. Undefined if it has no word. */
export function expressionFor(query: string): string | undefined {
  if (query.length > LONGEST_QUERY) {
    throw usageError(`The query is longer than ${LONGEST_QUERY} characters`, "Search for its main words.");
  }
  const pieces = query.split(QUOTED);
  const required = [...new Set(pieces.filter((_, index) => index % 2 === 1).flatMap(exactPhraseOf))];
  const loose = pieces.filter((_, index) => index % 2 === 0).join(" ");
  const all = [...new Set(clustersOf(loose).flatMap((cluster) => phrasesOf(loose, cluster)))];
  const significant = all.filter((phrase) => !STOP_WORDS.has(phrase.slice(1, -1)));

  if (required.length === 0) return (significant.length > 0 ? significant : all).join(" OR ") || undefined;
  const ranking = significant.length > 0 ? [`(${[...required, ...significant].join(" OR ")})`] : [];
  return [...required, ...ranking].join(" AND ");
}

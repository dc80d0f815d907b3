// What a checklist says must come first, and which items that means.
import { closest } from "../platform/suggest.ts";
import { normalizeName } from "../terminal/panes/labels.ts";
import type { Warn } from "./checklist_lines.ts";

/** Words such as `(after db)`, or a line such as `Depends on: 2, 3`. */
export interface Clause {
  line: number;
  text: string;
  list: string;
  /** As in `(blocks 3)`: the others wait for this one. */
  isReversed: boolean;
  /** It is within a sentence, which may mean something else. */
  isProse: boolean;
}

/** An item, as others may refer to it. */
export interface Target {
  line: number;
  title: string;
  isDone?: boolean;
  /** The number that its list shows. */
  listNumber: number | undefined;
  /** The item that it is nested in. */
  outer: Target | undefined;
  /** The headings above it, outermost first. */
  headings: readonly string[];
}

/** The title of the task with that id, if there is one. */
export type TitleOnBoard = (id: string) => string | undefined;

const EMPHASIS = "[*_]{0,3}";
const PLAINLY = "depends?[ _-]?(?:up)?on|dependent on|blocked[ _-]by";
const WORD = `(?:${PLAINLY}|after|needs|requires|wait(?:s|ing)? (?:for|on)|depends|dependenc(?:y|ies)|deps?|` +
  "prerequisites?|(?<reversed>blocks|before))";
const BRACKETED = new RegExp(
  String.raw`(?<mark>${EMPHASIS})[(\[] *${EMPHASIS}${WORD}${EMPHASIS}(?::${EMPHASIS} *| +|(?=#))` +
    String.raw`(?<list>[^()[\]]+)[)\]](?!\()\k<mark>(?:\.$)?`,
  "gi",
);
const WHOLE_LINE = new RegExp(
  String.raw`^ *(?:[-*+•] +)?${EMPHASIS}(?:${WORD}${EMPHASIS} ?:|(?:${PLAINLY})\b)${EMPHASIS} *(?<list>.*)$`,
  "i",
);
const PHRASE_START = String.raw`(?<=(?:^|[,;.|([{—–→•]|(?:^| )[-*+] ) {0,20}${EMPHASIS})`;
const PHRASE_END = String.raw`(?=[;)}|]|\. |$)`;
const NUMBER = String.raw`(?:(?:task|step|item)s? )?[#t]?\d+(?:\.\d+)*`;
/** Nothing but numbers, so that "needs 2 servers" is only a sentence. */
const NUMBERS = String.raw`(?<list>${NUMBER}(?:(?:,? and | ?[,&+–-] ?)${NUMBER}){0,200})` +
  String
    .raw`(?=(?: first| (?:is|are|to be) (?:done|merged|finished|completed?))?${EMPHASIS} ?(?:[,;()\]}|—]|\.(?!\d)|$))`;
/** Each pattern is matched against the text that the earlier ones have left. */
const IN_A_SENTENCE = [
  String.raw`\b(?:${PLAINLY})${EMPHASIS}:?${EMPHASIS} (?<list>.+?)${PHRASE_END}`,
  // As in "Size: M. Needs: db".
  `${PHRASE_START}${WORD}${EMPHASIS}:${EMPHASIS} (?<list>.+?)${PHRASE_END}`,
  // As in "Store, after 2" and "Store after #2", but not "Retry after 2".
  String.raw`(?:${PHRASE_START}|\b(?=\w+ (?:\w+ )?(?:#|tasks? |t\d)))(?:only |do )?(?:${WORD}|once) ${NUMBERS}`,
].map((source) => new RegExp(source, "gi"));
/** As in `(afer 1)`, once the clauses have been taken out. */
const LIKE_A_CLAUSE = /[([](?<word>[a-z]{4,12})(?: on| by)?:? ?(?<list>[^()[\]]{1,100})[)\]]/gi;
const OFTEN_TYPED = ["after", "needs", "depends", "requires", "blocked", "before"];
const NOTHING = /^(none|nothing|no|n\/a|[-–—])?$/;
/** As in `2.1 Index`, `#3 Index`, `T012 Index`, `[AUTH-2] Index` and `Task 4: Index`. */
const LEADING_ID = /^\[?(?:(?:task|step|item) )?#?((?:[a-z]{1,10}-?)?\d+(?:\.\d+)*)[\].):]*(?: |$)/;
const LEADING_NAME = /^([\p{L}\p{N}_.-]+): /u;

function clauseOf({ 0: text, groups }: RegExpMatchArray, line: number, isProse = false): Clause {
  return { line, text: text.trim(), list: groups?.list ?? "", isReversed: groups?.reversed !== undefined, isProse };
}

export function withoutClauses(title: string): string {
  return title.replace(BRACKETED, "");
}

export function clausesInTitle(title: string, line: number): Clause[] {
  const clauses = [...title.matchAll(BRACKETED).map((match) => clauseOf(match, line))];
  let rest = withoutClauses(title);
  for (const pattern of IN_A_SENTENCE) {
    clauses.push(...rest.matchAll(pattern).map((match) => clauseOf(match, line, true)));
    rest = rest.replace(pattern, "");
  }
  return clauses;
}

/** The clause of a line that consists of nothing else. */
export function clauseOfLine(text: string, line: number): Clause | undefined {
  const match = WHOLE_LINE.exec(text);
  return match ? clauseOf(match, line) : undefined;
}

/** Emphasis and quotation marks are no part of a name. */
function plain(text: string): string {
  return normalizeName(text.replace(/[*`"“”]/g, "")).replace(/\s+/g, " ").replace(/^_|[_.]{1,3}$/g, "").trim();
}

/** `T012` is `t12`. */
function unpadded(id: string): string {
  return id.replace(/(?<!\d)0+(?=\d)/g, "");
}

function idsOf({ title, listNumber, outer }: Target): string[] {
  const typed = LEADING_ID.exec(plain(title))?.[1];
  const dotted = listNumber !== undefined && outer?.listNumber !== undefined && `${outer.listNumber}.${listNumber}`;
  const ids = [typed, typed?.replace(/^t-?(?=\d)/, ""), listNumber?.toString(), dotted];
  return [...new Set(ids.flatMap((id) => id ? unpadded(id) : []))];
}

type Index<Item> = (key: string) => Item[] | undefined;

/** Finds items by their keys. It is filled at its first use, since a file seldom names its items in more than one way. */
function indexBy<Item>(items: readonly Item[], keysOf: (item: Item) => (string | undefined)[]): Index<Item> {
  const index = new Map<string, Item[]>();
  let isFilled = false;
  return (wanted) => {
    for (const item of isFilled ? [] : items) {
      for (const key of new Set(keysOf(item))) {
        if (key) index.get(key)?.push(item) ?? index.set(key, [item]);
      }
    }
    isFilled = true;
    return index.get(wanted);
  };
}

/** In a file with no numbered items, a number refers to a position among these. */
function countedAmong<Item extends Target>(items: readonly Item[]): Item[] {
  const top = items.filter(({ outer }) => !outer);
  // One title that starts with a number, as in "404 page", does not make a numbered list.
  const isNumbered = top.some(({ listNumber }) => listNumber !== undefined) ||
    top.filter((item) => idsOf(item).some((id) => /^\d/.test(id))).length > top.length / 2;
  return isNumbered ? [] : top;
}

/** Finds the items that a clause means: by name, number, title or heading, in that order. */
export class References<Item extends Target> {
  readonly #items: readonly Item[];
  readonly #warn: Warn;
  readonly #byName: Index<Item>;
  readonly #byId: Index<Item>;
  readonly #byTitle: Index<Item>;
  readonly #byHeading: Index<Item>;
  #counted: readonly Item[] | undefined;
  readonly #isOneList: boolean;
  readonly #titleOnBoard: TitleOnBoard | undefined;

  /** `hasGaps` says that lines among the items were left out, which their writer may have counted. */
  constructor(
    items: readonly Item[],
    { warn, hasGaps, titleOnBoard }: { warn: Warn; hasGaps: boolean; titleOnBoard?: TitleOnBoard | undefined },
  ) {
    this.#titleOnBoard = titleOnBoard;
    this.#items = items;
    this.#warn = warn;
    this.#byName = indexBy(items, ({ title }) => [LEADING_NAME.exec(plain(title))?.[1]]);
    this.#byId = indexBy(items, idsOf);
    this.#byTitle = indexBy(items, ({ title }) => {
      const whole = plain(withoutClauses(title));
      return [whole, whole.replace(LEADING_NAME, ""), whole.replace(LEADING_ID, "")];
    });
    this.#byHeading = indexBy(
      items,
      ({ headings }) =>
        headings.map(plain).flatMap((
          name,
        ) => [name, ...name.split(/: | [-–—] /, 2), name.replace(LEADING_ID, ""), LEADING_ID.exec(name)?.[1]]),
    );
    this.#isOneList = !hasGaps && items.every(({ outer, headings }) => !outer && headings === items[0]?.headings);
  }

  /** `isWhole` is false if some of its words name nothing, which it has then warned of. */
  resolve(clause: Clause, from: Item): { found: Item[]; isWhole: boolean } {
    const list = plain(clause.list);
    if (NOTHING.test(list)) return { found: [], isWhole: true };
    const names = this.#byName(list) || this.#byTitle(list) || this.#byHeading(list)
      ? [list]
      : list.replace(/ ?\([^()]*\)/g, "").split(/,? and |[,;&+]|(?<=\d) (?=(?:#|t)?\d)/).map(plain).filter(Boolean);
    const results = names.map((name) => ({ name, items: this.#find(name, from, clause) }));
    const unresolved = results.filter(({ items }) => items.length === 0);
    // "It depends on the weather" is only a sentence.
    for (
      const { name } of unresolved.filter(({ name }) => !clause.isProse || /\d/.test(name) || from.line === clause.line)
    ) {
      const isNumber = /^(?:(?:task|step|item)s? )?[#t]?\d[\d.]*$/.test(name);
      const short = name.slice(0, 50);
      const holders = this.#byId(unpadded(name)) ?? this.#byTitle(name) ?? [];
      const cause = holders.filter((item) => item !== from).length > 1
        ? `several items could be ${isNumber ? short : `"${short}"`}`
        : isNumber
        ? `no other item has the number ${short.replace(/^t(?=\d)/, "T")}`
        : `no other item is called "${short}", or starts with "${short}:"`;
      this.#warn(clause.line, `"${clause.text.slice(0, 100)}" cannot be followed, since ${cause}.`, {
        isOfOrder: !from.isDone && (isNumber || !clause.isProse),
      });
    }
    return { found: results.flatMap(({ items }) => items), isWhole: unresolved.length === 0 };
  }

  /** A word that is nearly "after" counts as a typo only before a number or an item's name, unlike `(alter table)`. */
  warnOfTypos(sentence: string, line: number, from: Item): void {
    for (const match of withoutClauses(sentence).matchAll(LIKE_A_CLAUSE)) {
      const { word = "", list = "" } = match.groups ?? {};
      const meant = closest(word, OFTEN_TYPED);
      const [first = ""] = plain(list).split(/,| and /);
      if (!meant || !(/^[#t]?\d[\d.-]*$/.test(first) || this.#byName(first) || this.#byTitle(first))) continue;
      const example = `(${meant.replace("depends", "depends on").replace("blocked", "blocked by")} ${list})`;
      this.#warn(line, `"${match[0]}" is not read as a dependency. Did you mean "${example}"?`, {
        isOfOrder: !from.isDone,
      });
    }
  }

  #find(name: string, from: Item, clause: Clause): Item[] {
    const bare = name.replace(/^(the )?((task|step|item)s? )?#?/, "")
      .replace(/ ((is|are) )?(done|ready|merged|finished|completed?|completion|lands?)$/, "");
    for (const text of new Set([name, bare])) {
      const named = this.#byName(text)?.filter((item) => item !== from);
      const found = named?.length ? named : this.#one(text, from, clause) ?? this.#range(text, from, clause) ??
        this.#byHeading(text)?.filter((item) => item !== from);
      if (found?.length) return found;
    }
    return [];
  }

  /** Where numbers or titles come again, the one in the same list is meant, or else the one under the same heading. */
  #one(name: string, from: Item, { line }: Clause): [Item] | undefined {
    const others = (this.#byId(unpadded(name)) ?? this.#byTitle(name) ?? []).filter((item) => item !== from);
    const near = others.filter(({ headings }) => headings === from.headings);
    const [only, ...more] =
      [near.filter(({ outer }) => outer === from.outer), near.filter(({ outer }) => !outer), others]
        .find((items) => items.length > 0) ?? [];
    if (only) return more.length === 0 ? [only] : undefined;
    const counted = /^t?\d+$/.test(name)
      ? (this.#counted ??= countedAmong(this.#items))[Number(name.replace("t", "")) - 1]
      : undefined;
    if (!counted || counted === from) return undefined;
    const id = name.toUpperCase();
    const onBoard = name.startsWith("t") ? this.#titleOnBoard?.(id) : undefined;
    if (onBoard !== undefined && plain(withoutClauses(onBoard)) !== plain(withoutClauses(counted.title))) {
      const text = `${id} is read as the item on line ${counted.line}, but the board has another ${id}. ` +
        `Write ${name.slice(1)} for the item. A plan cannot name a task of the board.`;
      this.#warn(line, text, { isOfOrder: !from.isDone });
    } else if (!this.#isOneList) {
      this.#warn(line, `The items have no numbers, so ${name} is taken for line ${counted.line}.`);
    }
    return [counted];
  }

  #range(name: string, from: Item, clause: Clause): Item[] | undefined {
    const ends = /^(\S*?\d) ?(?:[-–—]|\.\.|to|through) ?#?(\S*\d)$/.exec(name)?.slice(1) ?? [];
    const [first, last] = ends.map((end) => this.#one(end, from, clause)?.[0]);
    if (!first || !last) return undefined;
    return this.#items.filter((item) => item !== from && item.line >= first.line && item.line <= last.line);
  }
}

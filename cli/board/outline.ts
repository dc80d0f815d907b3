// Reads the tasks of a Markdown checklist.
import { normalizeName } from "../terminal/panes/labels.ts";
import { type Line, readLines, STRAY_BOX, type Warn } from "./checklist_lines.ts";
import {
  type Clause,
  clauseOfLine,
  clausesInTitle,
  References,
  type Target,
  type TitleOnBoard,
  withoutClauses,
} from "./dependencies.ts";
import { ABOUT_ORDER, withPlainItems } from "./plain_list.ts";
import type { ImportedTask } from "./source.ts";

/** An item of a checklist. Its name and place tell it from the others on a second import. */
export interface ChecklistTask extends ImportedTask {
  line: number;
  name: string;
  /** The headings above it, and the items that it is nested in. */
  place: string[];
}

interface Sentence {
  line: number;
  text: string;
  /** For a bare `Depends on:`, the least indent of the bullets that go on with it. */
  listIndent?: number | undefined;
}

interface Entry extends Target {
  task: ChecklistTask;
  indent: number;
  outer: Entry | undefined;
  /** Its list's number as it was typed. */
  typedNumber: number | undefined;
  /** Its title, and then each line that may say what it waits for. A line that was wrapped is whole again. */
  sentences: Sentence[];
  /** Clauses that apply to it from outside its own lines, as from a heading. */
  clauses: Clause[];
}

interface Heading {
  level: number;
  name: string;
  /** They hold for every item below it. */
  clauses: Clause[];
}

const LONGEST_SENTENCE = 1000;
const BOLD_LINE = /^(\*\*|__)([^*_]+?):?\1:?$/;
/** A line that plainly goes on in the next. */
const UNFINISHED = /(?:[([][^()[\]]*|[,&]|\b(?:and|depends?|on|blocked|by|needs|after|requires))$/i;

/** What stays of a title when its dependencies are changed. */
export function nameOf(title: string): string {
  return normalizeName(withoutClauses(title)).replace(/\s+/g, " ");
}

/** Takes the lines of a checklist one by one. */
class Outline {
  readonly entries: Entry[] = [];
  /** Some line in a list was left out. */
  hasGaps = false;
  readonly #warn: Warn;
  readonly #counts = new Map<string, number>();
  #headings: Heading[] = [];
  #headingNames: readonly string[] = [];
  /** The last item, and those that it is nested in. */
  #open: Entry[] = [];
  /** The item that the line before belongs to. */
  #running: Entry | undefined;
  /** Nothing but list lines and their text has come since the last item. */
  #isInList = false;
  /** Bold lines, and bullets with no box, that stand above the items as a heading would. They make no story. */
  #labels: { indent: number; name: string }[] = [];

  constructor(warn: Warn) {
    this.#warn = warn;
  }

  add(line: Line): void {
    const before = this.#running;
    const isContinued = line.kind === "prose" && before !== undefined && line.indent <= before.indent;
    if (line.kind !== "blank" && !isContinued) this.#open = this.#open.filter(({ indent }) => indent < line.indent);
    const owner = isContinued ? before : this.#open.at(-1);
    this.#running = undefined;
    this.#noteLabel(line, owner);
    if (line.kind === "item") this.#addItem(line, owner);
    else if (line.kind === "heading") this.#addHeading(line);
    else if (owner) this.#describe(line, owner, owner === before);
    else if (line.kind !== "code") this.#addLoose(line);
    if (line.kind === "item") this.#isInList = true;
    else if (!owner && line.kind !== "blank" && line.kind !== "bullet") this.#isInList = false;
  }

  #noteLabel({ kind, text, indent, number }: Line, owner: Entry | undefined): void {
    const bold = kind === "prose" && !clauseOfLine(text, number) && BOLD_LINE.exec(text)?.[2];
    if (kind === "heading") this.#labels = [];
    else if (bold) this.#labels = [{ indent: -1, name: nameOf(bold) }];
    else if (!owner && (kind === "bullet" || kind === "item")) {
      this.#labels = this.#labels.filter((label) => label.indent < indent);
      if (kind === "bullet") this.#labels.push({ indent, name: nameOf(text.replace(/^ *\S+ +/, "")) });
    }
  }

  #addHeading({ level, name, number }: Line & { kind: "heading" }): void {
    if (STRAY_BOX.test(name)) this.#warn(number, "A heading is no task, whatever its box. Start the line with - [ ].");
    const clauses = clausesInTitle(name, number).filter(({ isProse }) => !isProse);
    this.#headings = [...this.#headings.filter((outer) => outer.level < level), { level, name, clauses }];
    this.#headingNames = this.#headings.map(({ name }) => withoutClauses(name).trim());
    this.#open = [];
  }

  #addItem({ box, title, listNumber: typedNumber, number, indent }: Line & { kind: "item" }, outer?: Entry): void {
    if (title === "") return this.#leaveOut(number, "This item has no title, and is left out.");
    if (!/^x?$/.test(box)) {
      return this.#leaveOut(
        number,
        `"${title.slice(0, 50)}" is left out, since its box is [${box}] and neither [ ] nor [x].`,
      );
    }
    const [name, headings] = [nameOf(title), this.#headingNames];
    this.#counts.set(name, (this.#counts.get(name) ?? 0) + 1);
    const task: ChecklistTask = {
      key: `${name} ${this.#counts.get(name)}`,
      title,
      description: "",
      isDone: box !== "",
      after: [],
      epic: this.#headings.find(({ level }) => level === 1)?.name,
      story: this.#headings.at(-1)?.name,
      line: number,
      name,
      place: outer
        ? [...outer.task.place, outer.task.name]
        : [...headings.map(nameOf), ...this.#labels.map(({ name }) => name)],
    };
    // Markdown counts on by itself where each item is typed as "1.".
    let sibling = this.entries.at(-1);
    while (sibling && sibling.outer !== outer) sibling = sibling.outer;
    const isCountedOn = typedNumber !== undefined && sibling?.typedNumber === typedNumber &&
      sibling.headings === headings;
    const listNumber = isCountedOn ? (sibling?.listNumber ?? 0) + 1 : typedNumber;
    const clauses = this.#headings.flatMap(({ clauses }) => clauses);
    const sentences = [{ line: number, text: title }];
    const entry = {
      task,
      title,
      isDone: task.isDone,
      line: number,
      indent,
      outer,
      headings,
      typedNumber,
      listNumber,
      sentences,
      clauses,
    };
    outer?.task.after.push(task.key);
    this.entries.push(entry);
    this.#open.push(this.#running = entry);
  }

  #describe({ kind, text, number, indent }: Line, owner: Entry, isNextLine: boolean): void {
    owner.task.description += `${text.slice(Math.min(Math.max(indent, 0), owner.indent + 2)).replace(/^> ?/, "")}\n`;
    if (kind !== "prose" && kind !== "bullet") return;
    this.#running = owner;
    // An exported plan quotes its descriptions, so that they stay words.
    if (text[indent] === ">") return;
    const last = owner.sentences.at(-1);
    const isWrapped = isNextLine && kind === "prose" && !clauseOfLine(text, number);
    if (last?.listIndent !== undefined && kind === "bullet" && indent >= last.listIndent) {
      last.text += text.replace(/^ *\S+/, ",");
    } else if (last && isWrapped && last.text.length < LONGEST_SENTENCE && UNFINISHED.test(last.text)) {
      last.text += ` ${text.trim()}`;
    } else {
      const listIndent = clauseOfLine(text, number)?.list === "" ? indent + Number(kind === "bullet") : undefined;
      owner.sentences.push({ line: number, text, listIndent });
    }
    if (STRAY_BOX.test(text)) this.#warn(number, "This line has a box, but is read as part of the item above it.");
  }

  /** A line that is in no item. */
  #addLoose({ kind, text, number }: Line): void {
    const clause = clauseOfLine(text, number);
    const last = this.entries.at(-1);
    const holder = last?.headings === this.#headingNames ? last : this.#headings.at(-1);
    const isOneOfSeveral = holder === last && this.#headings.length > 0 &&
      this.entries.at(-2)?.headings === this.#headingNames;
    if (clause && isOneOfSeveral) {
      this.#warn(number, `This holds for line ${last?.line} alone. For each item, put it straight below the heading.`);
    }
    if (clause && holder) holder.clauses.push(clause);
    else if (clause) this.#warn(number, "This line follows no item or heading, so nothing waits because of it.");
    else if (STRAY_BOX.test(text)) this.#warn(number, "This line has a box, but is no item. Start it with - [ ].");
    else if (clausesInTitle(text, number).length > 0 || ABOUT_ORDER.test(this.#headingNames.at(-1) ?? "")) {
      this.#warn(number, "This line is in no item, so nothing waits because of it.");
    } else if (kind === "bullet" && this.#isInList) {
      this.#leaveOut(number, `"${text.trim().slice(0, 50)}" has no box, and is left out.`);
    }
  }

  #leaveOut(line: number, text: string): void {
    this.hasGaps = true;
    this.#warn(line, text);
  }
}

function ownClausesOf({ sentences }: Entry, warn: Warn): Clause[] {
  return sentences.flatMap(({ line, text }, at) => {
    const whole = at > 0 ? clauseOfLine(text, line) : undefined;
    if (whole?.list === "") warn(line, "Name what it depends on in this same line.");
    return whole ?? clausesInTitle(text, line);
  });
}

/** The parts of an item wait for what it waits for, unless that itself waits for them. */
function inheritDependencies(entries: readonly Entry[]): void {
  const tasks = new Map(entries.map(({ task }) => [task.key, task]));
  function withEarlier(keys: readonly string[]): Set<string> {
    const found = new Set(keys);
    for (const key of found) for (const next of tasks.get(key)?.after ?? []) found.add(next);
    return found;
  }
  for (const [outer, parts] of Map.groupBy(entries, ({ outer }) => outer)) {
    const own = new Set(parts.map(({ task }) => task.key));
    const awaited = outer?.task.after.filter((key) => !own.has(key)) ?? [];
    const earlier = withEarlier(awaited);
    for (const { task } of parts) {
      const free = earlier.has(task.key) ? awaited.filter((key) => !withEarlier([key]).has(task.key)) : awaited;
      task.after = [...new Set([...task.after, ...free])];
    }
  }
}

function link({ entries, hasGaps }: Outline, warn: Warn, titleOnBoard: TitleOnBoard | undefined): void {
  const references = new References(entries, { warn, hasGaps, titleOnBoard });
  for (const entry of entries) {
    const { task } = entry;
    for (const { line, text } of entry.sentences) references.warnOfTypos(text, line, entry);
    for (const clause of [...ownClausesOf(entry, warn), ...entry.clauses]) {
      const { found, isWhole } = references.resolve(clause, entry);
      // A heading's clause is about the items elsewhere.
      for (const other of found.filter(({ clauses }) => !clauses.includes(clause))) {
        if (clause.isReversed) other.task.after.push(task.key);
        else task.after.push(other.task.key);
      }
      if (!isWhole || clause.isProse || clause.line !== entry.line) continue;
      const [head = "", ...tail] = task.title.split(clause.text);
      task.title = `${head.trimEnd()}${tail.join(clause.text)}`.trim() || task.title;
    }
  }
}

/** A first-level heading is an epic, and any other a story. An item depends on those that are nested in it. */
export function parseChecklist(
  text: string,
  warn: Warn = () => {},
  lines = readLines(text, warn),
  titleOnBoard?: TitleOnBoard,
): ChecklistTask[] {
  const outline = new Outline(warn);
  for (const line of withPlainItems(lines)) outline.add(line);
  link(outline, warn, titleOnBoard);
  inheritDependencies(outline.entries);
  return outline.entries.map(({ task }) => task);
}

/** Each open item also waits for the last one before it. One that waits for a later item, as for its parts, is passed over. */
export function inFileOrder(tasks: readonly ChecklistTask[]): ChecklistTask[] {
  const seen = new Set<string>();
  let last: string[] = [];
  return tasks.map((task) => {
    seen.add(task.key);
    if (task.isDone || !task.after.every((key) => seen.has(key))) return task;
    const after = [...task.after, ...last];
    last = [task.key];
    return { ...task, after };
  });
}

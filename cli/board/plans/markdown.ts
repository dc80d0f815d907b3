// The steps of a plan in Markdown, and the groups that Spec Kit, Kiro and OpenSpec all make of them.
import { refusal } from "../../platform/errors.ts";
import { type Line, STRAY_BOX } from "../checklist_lines.ts";
import { type Clause, clauseOfLine, clausesInTitle } from "../dependencies.ts";
import type { Warnings } from "../source.ts";
import { type Group, isOnlyCheck, link, type Step } from "./plan.ts";

const MAX_STEPS = 5000;
/** Steps that nothing but their order holds together. */
export const LOOSE_STEPS = 8;

export interface Heading {
  level: number;
  name: string;
  /** The lines below it that belong to no step. */
  prose: Line[];
}

export interface Entry extends Step {
  line: number;
  indent: number;
  /** Outermost first. */
  headings: readonly Heading[];
}

export interface Outline {
  entries: Entry[];
  headings: Heading[];
}

export interface MarkdownGroup extends Group {
  steps: Entry[];
}

export interface Dialect {
  /** Matches one id. */
  id: string;
  /** Boxes that say that a step is begun, beside the empty one. */
  begun?: string;
  /** A heading that starts with an id is a step. */
  hasHeadingSteps?: boolean;
}

export const NUMBERED: Dialect = { id: String.raw`\d{1,4}(?:\.\d{1,4})*[a-z]?` };

const UNWANTED = "optional|deferred|postponed|cancell?ed|skipped|dropped|future|out of scope|won'?t (?:do|fix)";
/** As in `(optional)`, `[DEFERRED]`, `(skipped: no time)`, `Optional: …` and `… - CANCELLED`. */
const UNWANTED_MARK = new RegExp(
  String.raw`^[(\[](${UNWANTED})\b[^)\]]*[)\]]|^(${UNWANTED}):|[(\[](${UNWANTED})[)\]]$|` +
    String.raw`[(\[](?!optional|future)(${UNWANTED})\b[^()[\]]*[)\]]$| [-–—] (${UNWANTED})$`,
  "i",
);
const UNWANTED_HEADING = new RegExp(
  String.raw`^(?:(?:phase )?[\d.]+:? )?(${UNWANTED})(?: (?:tasks|work|enhancements|improvements))?$`,
  "i",
);

const DONE_HEADING = /\[x\]|✅|[(\[](?:done|completed?)[)\]]\W*$/i;
const DONE_STATUS = /^\W*status[*_:\s]*(?:✅|\[x\]|(?:done|completed?)\b)/i;

/** A mark counts at either end of a title only: "add a name (optional) field" is wanted. */
function whyUnwanted(title: string, pattern = UNWANTED_MARK): string | undefined {
  const bare = title.replace(/\[(P|US\d+)\]|[*_]/g, "").trim().replace(/\.$/, "");
  return /^~~.+~~/.test(bare) ? "struck out" : pattern.exec(bare)?.slice(1).find(Boolean)?.toLowerCase();
}

/** Takes a plan's lines one by one. */
class Reader implements Outline {
  readonly entries: Entry[] = [];
  readonly headings: Heading[] = [];
  readonly #dialect: Dialect;
  readonly #warnings: Warnings;
  readonly #start: RegExp;
  #above: readonly Heading[] = [];
  /** The step that the next lines may describe. */
  #open: Entry | undefined;
  /** The level of that step, if it is a heading. */
  #level = 0;
  #isAfterBlank = false;

  constructor(dialect: Dialect, warnings: Warnings) {
    this.#dialect = dialect;
    this.#warnings = warnings;
    // Kiro's star for what is optional stands after the box, or after the id.
    this.#start = new RegExp(
      String.raw`^(?<star>\\?\*(?= |\d))? *(?<struck>~~)?(?<bold>\*\*|__|\[|\x60)?(?:task )?(?<id>${dialect.id})` +
        String.raw`[.:)]?(?<late>\\?\*(?!\*))?(?<closed>\*\*|__|\]|\x60)?[.:]?(?: +(?:[-–—] +)?|$)`,
      "i",
    );
  }

  add(line: Line): void {
    const open = this.#open;
    if (line.kind === "heading") this.#addHeading(line);
    else if (line.kind === "item") this.#addItem(line);
    else if (line.kind !== "blank") {
      const isLevel = line.indent <= (open?.indent ?? Infinity) && !this.#level;
      const isBoxless = line.kind === "bullet" && isLevel && this.#start.test(line.text.replace(/^ *\S+ +/, ""));
      if ((isBoxless && open) || (line.kind !== "code" && STRAY_BOX.test(line.text))) {
        this.#warnings.add("This line is read as words, and not as a step. Start a step with - [ ].", line.number);
      }
      const goesOn = line.kind === "bullet" ||
        (line.kind !== "block" && !this.#isAfterBlank && !/^\*\*/.test(line.text));
      if (open && (!isLevel || goesOn)) this.#describe(open, line);
      else {
        this.#open = undefined;
        this.#above.at(-1)?.prose.push(line);
      }
    }
    this.#isAfterBlank = line.kind === "blank";
  }

  #describe(entry: Entry, { text, indent }: Line): void {
    // A step that is a heading has no box of its own.
    if (this.#level && DONE_STATUS.test(text)) entry.isDone = true;
    entry.details += `${text.slice(Math.min(indent, entry.indent + 2))}\n`;
  }

  #addHeading(line: Line & { kind: "heading" }): void {
    const { level, name } = line;
    if (this.#open && this.#level && level > this.#level) return this.#describe(this.#open, line);
    this.#above = this.#above.filter((outer) => outer.level < level);
    const title = name.replace(/^(\[[ xX]\]|✅) */, "");
    if (this.#dialect.hasHeadingSteps && this.#start.test(title) && !/^\S+ ?[-–] ?T\d/.test(title)) {
      this.#addStep(line, title, DONE_HEADING.test(name) ? "x" : "");
      this.#level = level;
      return;
    }
    const heading = { level, name, prose: [] };
    this.headings.push(heading);
    this.#above = [...this.#above, heading];
    [this.#open, this.#level] = [undefined, 0];
  }

  #addItem(line: Line & { kind: "item" }): void {
    const { title, box, indent, listNumber, number } = line;
    const open = this.#open;
    const hasId = this.#start.test(title);
    if (open && !hasId && (this.#level || indent > open.indent)) {
      if (open.isDone && box === "" && !this.#level) {
        this.#warnings.add("This is part of a step that is ticked, and so is not run. Give it an id.", number);
      }
      return this.#describe(open, line);
    }
    if (title === "") return this.#warnings.add("This item has no title, and is left out.", number);
    const numbered = `${listNumber}. ${title}`;
    this.#addStep(line, !hasId && listNumber !== undefined && this.#start.test(numbered) ? numbered : title, box);
    this.#level = 0;
  }

  #addStep({ number: line, indent }: Line, text: string, box: string): void {
    const { 0: start = "", groups: { star, late, struck = "", bold, closed, id = "" } = {} } = this.#start.exec(text) ??
      {} as Partial<RegExpExecArray>;
    const rest = text.slice(start.length);
    const title = struck + (bold && !closed ? rest.replace(bold === "[" ? "]" : bold, "") : rest) || id;
    const isKnownBox = box === "" || box === "x" || this.#dialect.begun?.includes(box);
    const leftOut = star || late || (!id && /^\\?\* /.test(text))
      ? "optional"
      : !isKnownBox
      ? `marked [${box}]`
      : whyUnwanted(title) ??
        this.#above.slice(this.#above[0]?.level === 1 ? 1 : 0)
          .map(({ name }) => whyUnwanted(name) ?? whyUnwanted(name, UNWANTED_HEADING)).find(Boolean);
    const isDone = box === "x";
    this.#open = { id, title, details: "", isDone, leftOut, line, indent, headings: this.#above };
    this.entries.push(this.#open);
  }
}

export function readOutline(lines: readonly Line[], dialect: Dialect, warnings: Warnings): Outline {
  const reader = new Reader(dialect, warnings);
  for (const line of lines) reader.add(line);
  return reader;
}

export function titleOf({ headings }: Outline): string | undefined {
  const name = headings.find(({ level }) => level === 1)?.name;
  return name?.replace(/^(implementation )?(tasks|plan)\b:?( (for|[-–—]))? */i, "") || undefined;
}

/** Boxes under a heading that has no step with an id, as in a list of criteria, are no work. */
export function stepsIn({ entries }: Outline, headingOf: (entry: Entry) => unknown, warnings: Warnings): Entry[] {
  if (entries.length > MAX_STEPS) {
    throw refusal("nothing_to_import", `The plan has ${entries.length} steps, and may have ${MAX_STEPS}`, "Split it.");
  }
  const numbered = entries.filter(({ id }) => id);
  // Spec Kit gives every step an id. In the other formats, a list may have none or few.
  const hasIds = numbered.length * 2 > entries.length || numbered.some(({ id }) => /^t/i.test(id));
  const withIds = new Set(numbered.map(headingOf));
  const isStep = (entry: Entry): boolean =>
    !hasIds || withIds.has(headingOf(entry)) ||
    entry.headings.some(({ name }) => /^\W*(phase|\d)/i.test(name));
  for (const [first, ...others] of Map.groupBy(entries.filter((entry) => !isStep(entry)), headingOf).values()) {
    const text = others.length > 0
      ? `This box and the ${others.length} after it have no id, and no step stands beside them. They are not imported.`
      : "This box has no id, and no step stands beside it. It is not imported.";
    warnings.add(text, first?.line);
  }
  return entries.filter(isStep);
}

export function groupOf(steps: Entry[], more: Pick<Group, "title"> & Partial<Group>): MarkdownGroup {
  const leftOut = steps.every(({ leftOut, isDone }) => leftOut && !isDone) ? steps[0]?.leftOut : undefined;
  return { id: "", prefix: "", details: "", isDone: false, leftOut, after: new Set(), ...more, steps };
}

/** A group for each phase or numbered heading, or else for the nearest heading. */
export function groupsByHeading(outline: Outline, warnings: Warnings): MarkdownGroup[] {
  const headingOf = ({ headings }: Entry): Heading | undefined =>
    headings.find(({ name, level }) => level > 1 && /^\W*(phase\b|user story\b|US-?\d|\d)/i.test(name)) ??
      headings.at(-1);
  return [...Map.groupBy(stepsIn(outline, headingOf, warnings), headingOf)].map(([heading, steps]) => {
    const inner = new Set(steps.flatMap(({ headings }) => heading ? headings.slice(headings.indexOf(heading)) : []));
    for (const step of steps) step.section = step.headings.at(-1) === heading ? undefined : step.headings.at(-1)?.name;
    const isLoose = !heading || heading.level === 1;
    const name = isLoose ? titleOf(outline) ?? steps[0]?.title ?? "" : heading.name;
    const [prefix = "", id = ""] =
      !isLoose && /^\W*((?:phase )?[\dN]+(?:\.\d+)*[a-z]?)\b[.:)]? *(?:[-–—] +)?/i.exec(name) || [];
    const prose = [...inner].flatMap(({ prose }) =>
      prose.map(({ text }) => text).filter((text) => !/^[-*_ ]+$/.test(text))
    );
    return groupOf(steps, {
      id,
      prefix,
      title: name.slice(prefix.length),
      details: isLoose ? "" : prose.join("\n"),
      size: isLoose ? LOOSE_STEPS : undefined,
    });
  });
}

/** What only runs or verifies something is not worth an agent of its own. */
export function withChecksFolded(layers: readonly MarkdownGroup[][]): MarkdownGroup[][] {
  const folded: MarkdownGroup[][] = [];
  for (const layer of layers) {
    const [only, another] = layer;
    const [last, beside] = folded.findLast(([first]) => !first?.leftOut) ?? [];
    const isCheck = only?.steps.every(({ title }) => isOnlyCheck(title));
    if (only && isCheck && !another && last && !beside) last.steps.push(...only.steps);
    else folded.push(layer);
  }
  return folded;
}

export function clausesOf({ title, details, line }: Entry): Clause[] {
  return [...clausesInTitle(title, line), ...details.split("\n").flatMap((text) => clauseOfLine(text, line) ?? [])];
}

/** Adds what the steps themselves say that they wait for, where that lies in another group. */
export function linkStated(groups: readonly MarkdownGroup[], { id }: Dialect, warnings: Warnings): void {
  const places = new Map(groups.flatMap(({ steps }, at) => steps.map((step) => [step.id.toLowerCase(), at])));
  const reference = new RegExp(String.raw`\b(${id})\b(?: ?(?:[-–—]|\.\.|to|through) ?(${id})\b)?`, "gi");
  for (const group of groups) {
    for (const { list, isReversed, text, line } of group.steps.flatMap(clausesOf)) {
      const others = [...list.matchAll(reference)].flatMap(([, first = "", last = first]) => {
        const [from, to] = [first, last].map((name) => places.get(name.toLowerCase()));
        return from === undefined ? [] : groups.slice(from, (to ?? from) + 1);
      });
      if (others.every((other) => isReversed ? link(other, group) : link(group, other))) continue;
      warnings.add(`"${text.slice(0, 100)}" goes against the order of the plan, which is kept.`, line);
    }
  }
}

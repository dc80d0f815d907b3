// GitHub Spec Kit's tasks.md. Its phases are in order, but for the user stories, which go side by side.
import type { Line } from "../checklist_lines.ts";
import type { Warnings } from "../source.ts";
import {
  type Dialect,
  groupsByHeading,
  linkStated,
  type MarkdownGroup,
  type Outline,
  readOutline,
  titleOf,
  withChecksFolded,
} from "./markdown.ts";
import { chain, link, type Plan } from "./plan.ts";

export const SPEC_KIT: Dialect = { id: String.raw`T(?:\d{3,5}|XXX)(?:[.-]?[a-z]|\.\d+)?`, hasHeadingSteps: true };

const STORY = /\b(?:user story |US[ -]?)0*(\d+)/i;
const REFERENCE = /\b(?:user stor(?:y|ies) |US[ -]?)0*(\d+)|\b(phase \d+(?:\.\d+)*)|\b(T\d{3,5})\b/gi;
const WAITS =
  /\b(?:depends?|dependent|dependenc(?:y|ies)|after|requires?|needs|builds on|extends|blocked by|prerequisites?)\b/i;
const BLOCKS = /\b(?:blocks?|(?:prerequisite|dependency) (?:for|of))\b/i;
const NEED_NOT = /\b(?:no|not|none|may|independent(?:ly)?)\b/i;

function storyOf({ prefix, title, steps }: MarkdownGroup): string | undefined {
  const labels = new Set(steps.map(({ title }) => /\[US-?0*(\d+)\]/i.exec(title)?.[1]));
  if (/^(setup|foundation|polish)/i.test(title)) return undefined;
  return STORY.exec(prefix + title)?.[1] ?? (labels.size === 1 ? [...labels][0] : undefined);
}

/** Older plans have a phase of tests that must fail, which no check would pass without the phase that follows. */
function withTestsJoined(groups: readonly MarkdownGroup[]): MarkdownGroup[] {
  const joined: MarkdownGroup[] = [];
  let awaitsCode = false;
  for (const group of groups) {
    const { prefix, title, details, steps, leftOut } = group;
    const tests = joined.at(-1);
    if (awaitsCode && tests && !leftOut) {
      for (const step of steps) step.section ??= prefix + title;
      Object.assign(tests, { title: `${tests.title}, and ${prefix}${title}`, details: `${tests.details}\n${details}` });
      tests.steps.push(...steps);
    } else joined.push(group);
    const mustFail = /\bTDD\b|\btests? first\b|\bmust fail\b|\bthey fail\b/i;
    awaitsCode = !leftOut && !storyOf(group) && /\btests?\b/i.test(title) &&
      (mustFail.test(`${title} ${details}`) || /\b(first|fail)\b/i.test(title));
    if (awaitsCode || mustFail.test(details) || steps.some(({ section = "" }) => /\btests?\b/i.test(section))) {
      group.size = Infinity;
    }
  }
  return joined;
}

function layersOf(groups: readonly MarkdownGroup[]): MarkdownGroup[][] {
  const layers: MarkdownGroup[][] = [];
  let stories = new Map<string, MarkdownGroup>();
  for (const group of groups) {
    const story = storyOf(group);
    if (story === undefined) stories = new Map();
    if (stories.size > 0) layers.at(-1)?.push(group);
    else layers.push([group]);
    const earlier = stories.get(story ?? "");
    if (earlier && !earlier.leftOut) group.after.add(earlier);
    if (story !== undefined) stories.set(story, group);
  }
  return layers;
}

/** What a line says of the order, as pairs of words: for what waits, and for what it waits for. */
function orderIn(text: string): [later: string, first: string][] {
  const subject = text.split(":", 1)[0] ?? "";
  return text.split(/[;.] | [-–—] | but |, (?:and )?can /).flatMap((part): [string, string][] => {
    const [waits, blocks] = [part.search(WAITS), part.search(BLOCKS)];
    const at = waits >= 0 && (blocks < 0 || waits < blocks) ? waits : blocks;
    const [before, rest] = [
      part.slice(0, at),
      part.slice(at).split(NEED_NOT, 1)[0]?.split(/\bparallel\b/i, 1)[0] ?? "",
    ];
    if (at < 0) {
      const steps = /\b(or|sequentially)\b/i.test(part) ? [] : part.split(/→|-+>/);
      return steps.slice(1).map((step, at) => [step, steps[at] ?? ""]);
    }
    if (NEED_NOT.test(before)) return [];
    const who = before.search(REFERENCE) >= 0 || !text.includes(":") ? before : subject;
    return [at === blocks ? [rest, who] : [who, rest.split(BLOCKS, 1)[0] ?? ""]];
  });
}

/** Reads "US2: depends on US1" and "US1 → US2" under Dependencies, and "Depends on: US1" within a phase. */
function linkProse(groups: readonly MarkdownGroup[], { headings }: Outline, warnings: Warnings): void {
  const named = Map.groupBy(
    groups.flatMap((group) =>
      [storyOf(group), group.id, ...group.steps.map(({ id }) => id)].map((name) => ({ name, group }))
    ),
    ({ name }) => name?.toLowerCase(),
  );
  const namedIn = (text: string): MarkdownGroup[] =>
    [...text.matchAll(REFERENCE)].flatMap((match) => named.get(match.slice(1).find(Boolean)?.toLowerCase()) ?? [])
      .map(({ group }) => group);

  for (const [at, group] of groups.entries()) {
    const own = [group.title, ...group.details.split("\n")].flatMap(orderIn).filter(([later]) =>
      later.search(REFERENCE) < 0 || namedIn(later).includes(group)
    );
    // A checkpoint's "after this, US2 can begin" names what follows.
    for (const first of own.flatMap(([, first]) => namedIn(first))) if (groups.indexOf(first) < at) link(group, first);
  }
  let level = Infinity;
  for (const heading of headings) {
    if (heading.level <= level) level = /dependenc|execution order/i.test(heading.name) ? heading.level : Infinity;
    let [above, isBelowArrow] = ["", false];
    for (const { text, number } of level === Infinity ? [] : heading.prose) {
      // A diagram may run downwards, with its arrows on lines of their own.
      const isNaming = text.search(REFERENCE) >= 0;
      const pairs = [...orderIn(text), ...isNaming && isBelowArrow ? [[text, above] as const] : []];
      [above, isBelowArrow] = isNaming ? [text, false] : [above, isBelowArrow || /[↓▼]/.test(text)];
      const linked = pairs.flatMap(([later, first]) =>
        namedIn(later).flatMap((group) => namedIn(first).map((other) => link(group, other)))
      );
      if (linked.includes(false)) warnings.add("This goes against the order of the plan, which is kept.", number);
    }
  }
}

export function readSpecKit(lines: readonly Line[], warnings: Warnings): Plan {
  const outline = readOutline(lines, SPEC_KIT, warnings);
  const layers = withChecksFolded(layersOf(withTestsJoined(groupsByHeading(outline, warnings))));
  const groups = layers.flat();
  chain(layers);
  linkStated(groups, SPEC_KIT, warnings);
  linkProse(groups, outline, warnings);
  return { format: "spec-kit", title: titleOf(outline), groups };
}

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

const STORY = /\b(?:user story |US ?)(\d+)/i;
const REFERENCE = /\b(?:user stor(?:y|ies) |US ?)(\d+)|\b(phase \d+(?:\.\d+)*)|\b(T\d{3,5})\b/gi;
const WAITS =
  /\b(?:depends?|dependent|dependenc(?:y|ies)|after|requires?|needs|builds on|extends|blocked by|prerequisites?)\b/i;
const NEED_NOT = /\b(?:no|not|none|may|independent(?:ly)?|parallel)\b/i;

function storyOf({ prefix, title, steps }: MarkdownGroup): string | undefined {
  const labels = new Set(steps.map(({ title }) => /\[US(\d+)\]/i.exec(title)?.[1]));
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
    awaitsCode = !leftOut && !storyOf(group) && /\btests?\b/i.test(title) && mustFail.test(`${title} ${details}`);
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
  const awaitedIn = (text: string): MarkdownGroup[] =>
    text.split(/[;.] | [-–—] |, (?:but|and can|can) /).flatMap((part) => {
      const at = part.search(WAITS);
      const rest = part.slice(at);
      return at < 0 || NEED_NOT.test(part.slice(0, at))
        ? []
        : namedIn(rest.split(NEED_NOT, 1)[0]?.split(/\bblocks\b/i, 1)[0] ?? "");
    });
  function linkAll(later: readonly MarkdownGroup[], first: readonly MarkdownGroup[], line?: number): void {
    const pairs = [...new Set(later)].flatMap((group) => [...new Set(first)].map((other) => link(group, other)));
    if (pairs.includes(false) && line) warnings.add("This goes against the order of the plan, which is kept.", line);
  }

  for (const group of groups) {
    for (const text of [group.title, ...group.details.split("\n")]) linkAll([group], awaitedIn(text));
  }
  let level = Infinity;
  for (const heading of headings) {
    if (heading.level <= level) level = /dependenc|execution order/i.test(heading.name) ? heading.level : Infinity;
    for (const { text, number } of level === Infinity ? [] : heading.prose) {
      const at = text.search(WAITS);
      const parts = text.split(/→|-+>/);
      if (at >= 0) linkAll(namedIn(text.slice(0, at).split(/:/, 1)[0] ?? ""), awaitedIn(text), number);
      else if (/\bblocks?\b/.test(text)) {
        linkAll(...text.split(/\bblocks?\b/, 2).reverse().map(namedIn) as [[], []], number);
      } else if (!/\b(or|sequentially)\b/i.test(text)) {
        for (const [at, part] of parts.slice(1).entries()) linkAll(namedIn(part), namedIn(parts[at] ?? ""), number);
      }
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

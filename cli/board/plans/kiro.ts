// Kiro's tasks.md: numbered items with their parts, in order, or in the waves of a block of JSON.
import { parseObject } from "../../platform/json_lines.ts";
import type { Line } from "../checklist_lines.ts";
import type { Warnings } from "../source.ts";
import {
  type Dialect,
  type Entry,
  groupOf,
  linkStated,
  LOOSE_STEPS,
  type MarkdownGroup,
  NUMBERED,
  readOutline,
  stepsIn,
  titleOf,
  withChecksFolded,
} from "./markdown.ts";
import { chain, isCheckpoint, isOpen, type Plan } from "./plan.ts";

/** Kiro marks the item that it is at with `-`, and those that are queued with `~`. */
const KIRO: Dialect = { ...NUMBERED, begun: "-~" };

export const REQUIREMENTS = /^ *\S* *(?:[_*]+(?:validates: )?requirements?\W* \d|requirements: \d+\.\d)/im;

/** An item and its parts, which its numbers tell, however they are indented. */
function familiesOf(entries: readonly Entry[]): Entry[][] {
  const families: Entry[][] = [];
  const numberOf = (entry: Entry | undefined): string | undefined => entry?.id.split(".", 1)[0];
  for (const entry of entries) {
    const last = families.at(-1);
    if (last && entry.id.includes(".") && numberOf(entry) === numberOf(last[0])) last.push(entry);
    else families.push([entry]);
  }
  return families;
}

function saysMore({ details }: Entry): boolean {
  return details.split("\n").some((line) => line.trim() && !REQUIREMENTS.test(line));
}

function groupFrom(family: Entry[]): MarkdownGroup {
  const [first, ...parts] = family as [Entry, ...Entry[]];
  const [id = "", part] = first.id.split(".");
  const prefix = id && `${id}. `;
  if (part !== undefined) {
    const heading = first.headings.at(-1)?.name.replace(/^\W*(?:(?:task|phase) )?\d+[.:)]? *(?:[-–—] +)?/i, "");
    return groupOf(family, {
      id,
      prefix,
      title: first.headings.at(-1)?.level === 1 ? first.title : heading || first.title,
    });
  }
  first.isCheckpoint = isCheckpoint(first.title) && parts.length === 0;
  for (const one of parts) one.leftOut ??= first.leftOut;
  // Where all its parts are optional tests, or it has bullets of its own, the item itself is work too.
  const isWork = saysMore(first) || parts.every(({ leftOut }) => leftOut);
  if (first.isDone && parts.every(({ isDone }) => !isDone)) { for (const one of parts) one.isDone = !one.leftOut; }
  return groupOf(isWork ? family : parts, { id, prefix, title: first.title, details: isWork ? "" : first.details });
}

/** Neighbours that are a line each become one group. */
function groupsOf(entries: readonly Entry[], waves: Waves): MarkdownGroup[] {
  const runs: Entry[][][] = [];
  const isLoose = ([first, part]: Entry[] = []): boolean =>
    first !== undefined && !part && !saysMore(first) && !waves.has(first.id) && !isCheckpoint(first.title);
  for (const family of familiesOf(entries)) {
    const last = runs.at(-1);
    if (isLoose(family) && isLoose(last?.[0]) && last?.[0]?.[0]?.headings === family[0]?.headings) last?.push(family);
    else runs.push([family]);
  }
  return runs.map((run) => {
    const steps = run.flat();
    return run.length === 1 ? groupFrom(steps) : groupOf(steps, { title: "", size: LOOSE_STEPS });
  });
}

/** The wave of each step, by its id. */
type Waves = ReadonlyMap<string, number>;

function wavesIn(lines: readonly Line[], warnings: Warnings): Waves {
  const at = lines.findLastIndex(({ kind, text }) => kind === "code" && text.includes('"waves"'));
  if (at < 0) return new Map();
  const isFence = ({ text }: Line): boolean => /^\s*(```|~~~)/.test(text);
  const block = lines.slice(lines.slice(0, at).findLastIndex(isFence) + 1, at + lines.slice(at).findIndex(isFence));
  const waves = parseObject<{ waves?: { tasks?: unknown }[] }>(block.map(({ text }) => text).join("\n"))?.waves;
  if (Array.isArray(waves) && waves.every((wave) => Array.isArray(wave?.tasks))) {
    return new Map(waves.flatMap(({ tasks }, wave) => (tasks as unknown[]).map((id) => [String(id), wave])));
  }
  warnings.add("These waves cannot be read, so the items run in the order of the file.", at + 1);
  return new Map();
}

/**
 * Waves order the parts of items, and a task is a whole item. So an item goes before one that is wholly in later waves,
 * and beside one that is wholly in the same wave. Otherwise the order of the file holds.
 */
function layersOf(groups: readonly MarkdownGroup[], waves: Waves): MarkdownGroup[][] {
  const layers: { first: number; last: number; groups: MarkdownGroup[] }[] = [];
  for (const group of groups) {
    const own = group.steps.filter((step) => isOpen(step) || step.isDone).flatMap(({ id }) =>
      waves.get(id) ?? waves.get(group.id) ?? []
    );
    const [first, last] = own.length > 0 ? [Math.min(...own), Math.max(...own)] : [NaN, NaN];
    const at = layers.findLastIndex((layer) => !(layer.first > last));
    const before = layers[at];
    if (first === last && before?.first === first && before.last === last) before.groups.push(group);
    else layers.splice(at + 1, 0, { first, last, groups: [group] });
  }
  return layers.map(({ groups }) => groups);
}

export function readKiro(lines: readonly Line[], warnings: Warnings): Plan {
  const outline = readOutline(lines, KIRO, warnings);
  const waves = wavesIn(lines, warnings);
  const inFile = groupsOf(stepsIn(outline, ({ headings }) => headings.at(-1), warnings), waves);
  const layers = layersOf(withChecksFolded(inFile.map((group) => [group])).flat(), waves);
  const groups = layers.flat();
  chain(layers);
  linkStated(groups, KIRO, warnings);
  return { format: "kiro", title: titleOf(outline), groups };
}

// Which tasks on the board each group of a plan became, when the plan has been imported before and edited since.
import type { Board, Item } from "../items.ts";
import { followsSource, importedFrom } from "../source.ts";
import { type Group, isOnlyCheck, nameOf, type Plan, type Step } from "./plan.ts";

/** A task that came from a group. */
export interface Row {
  item: Item;
  /** Its group's id and name at the last import. */
  id: string;
  name: string;
  /** The names of its steps, each with 1 if its agent is asked to do that one. */
  steps: [name: string, isAsked: number][];
}

const PREFIX = "steps ";

function parseKey(key: string): Omit<Row, "item"> {
  const [, id, name, steps] = JSON.parse(key.slice(PREFIX.length));
  return { id, name, steps };
}

export function storedKeyOf(task: string, group: Group, steps: Row["steps"]): string {
  return PREFIX + JSON.stringify([task, group.id, nameOf(group.title), steps]);
}

/** Whether all that a task from a plan asks is to run or verify something. */
export function onlyChecks({ source }: Pick<Item, "source">): boolean {
  const key = source?.startsWith("plan ") && source.split("\n")[1];
  if (!key || !key.startsWith(PREFIX)) return false;
  const { name, steps } = parseKey(key);
  return steps.every(([step, isAsked]) => !isAsked || isOnlyCheck(step.replace(/ \d+$/, "") || name));
}

/** Steps are known by their words, since inserting one changes the ids of those after it. */
export function namedSteps(group: Group): Map<string, Step> {
  const counts = new Map<string, number>();
  if (group.steps.length === 0) return new Map([["", group]]);
  return new Map(group.steps.map((step) => {
    const name = nameOf(step.title);
    counts.set(name, (counts.get(name) ?? 0) + 1);
    return [`${name} ${counts.get(name)}`, step];
  }));
}

/** Nobody has begun it or changed it, so it can be written anew. */
export function isUntouched({ item }: Row): boolean {
  return item.state === "todo" && followsSource(item);
}

/** `gone` are the tasks of groups that the plan no longer has. */
export function earlierRows(board: Board, scope: string, plan: Plan): { rows: Map<Group, Row[]>; gone: Row[] } {
  const all = importedFrom(board, scope).filter(({ key }) => key.startsWith(PREFIX))
    .map(({ item, key }): Row => ({ item, ...parseKey(key) }));
  // Groups with neither id nor title are told apart by their steps alone.
  const left = new Set(Map.groupBy(all, ({ id, name, item }) => id || name ? `${id}\n${name}` : item.id).values());
  const rows = new Map<Group, Row[]>();
  function take(group: Group, family: Row[] | undefined): void {
    if (family && left.delete(family)) rows.set(group, [...rows.get(group) ?? [], ...family]);
  }
  function pairBy(keyOf: (known: Pick<Row, "id" | "name">) => string, isFit = (_: Row[]): boolean => true): void {
    const families = Map.groupBy([...left].filter(isFit), ([first]) => keyOf(first as Row));
    for (const group of plan.groups.filter((group) => !rows.has(group))) {
      const key = keyOf({ id: group.id, name: nameOf(group.title) });
      if (key.trim()) take(group, families.get(key)?.shift());
    }
  }
  function pairBySteps(): void {
    const holders = Map.groupBy(
      [...left].flatMap((family) => family.flatMap(({ steps }) => steps.map(([name]) => ({ name, family })))),
      ({ name }) => name,
    );
    for (const group of plan.groups.filter((group) => !rows.has(group) && group.steps.length > 0)) {
      const shared = [...namedSteps(group).keys()].flatMap((name) => holders.get(name) ?? []);
      for (const [family, { length }] of Map.groupBy(shared, ({ family }) => family)) {
        if (length * 2 > family.flatMap(({ steps }) => steps).length) take(group, family);
      }
    }
  }
  /** Finds a group whose title alone has changed, which would otherwise be done a second time. */
  function pairByText(): void {
    const families = Map.groupBy(left, ([first]) => first?.id);
    for (const group of plan.groups.filter((group) => !rows.has(group) && group.steps.length === 0)) {
      // With no description of its own, it starts with a label, and its text may be any other's too.
      if (/^(.*:\n|$)/.test(group.details)) continue;
      const isSame = ([first]: Row[]): unknown => first?.item.description?.startsWith(`${group.details.trim()}\n\n`);
      take(group, families.get(group.id)?.find(isSame));
    }
  }

  // Only Beads never gives an id to other work. The others number anew when a plan is written again.
  if (plan.format === "beads") pairBy(({ id }) => id);
  else {
    pairBy(({ id, name }) => `${id}\n${name}`);
    pairBy(({ name }) => name);
    pairBySteps();
    pairByText();
    pairBy(({ id }) => id, (family) => family.every(isUntouched));
  }
  return { rows, gone: [...left].flat() };
}

// Which task on the board each item of a checklist is, when the file has been imported before and edited since.
import { normalizeName } from "../terminal/panes/labels.ts";
import type { Warn } from "./checklist_lines.ts";
import type { Board, Item } from "./items.ts";
import { type ChecklistTask, nameOf } from "./outline.ts";
import { importedFrom, type Source } from "./source.ts";

/** A task that came from the file. */
interface Imported {
  item: Item;
  name: string;
  place: readonly string[];
}

type Pair = [ChecklistTask, Imported];

/** The first release stored `task NAME N` for the Nth item of a name, and of its place only the story. */
const WITHOUT_PLACE = /^task (.*) \d+$/s;

export function storyKeyOf({ epic, story }: Pick<ChecklistTask, "epic" | "story">): string {
  return normalizeName(`${epic}\n${story}`);
}

function rowsFrom(board: Board, scope: string): (Imported & { story?: string })[] {
  const rows = importedFrom(board, scope);
  const keys = new Map(rows.map(({ item, key }) => [item.id, key]));
  return rows.filter(({ item }) => item.kind === "task").map(({ item, key }) => {
    const title = WITHOUT_PLACE.exec(key)?.[1];
    if (title === undefined) {
      const [, name, place] = JSON.parse(key.slice("item ".length));
      return { item, name, place };
    }
    const story = keys.get(item.parent ?? "")?.slice("story ".length) ?? storyKeyOf({});
    const place = [...new Set(story.split("\n"))].filter((name) => name !== "undefined").map(nameOf);
    return { item, name: nameOf(title), place, story };
  });
}

/** Pairs those with the same key, in their order, and takes them out of the two sets. */
function pairBy<Row extends Imported>(
  [tasks, rows]: [Set<ChecklistTask>, Set<Row>],
  keyOfTask: (task: ChecklistTask) => unknown,
  keyOfRow: (row: Row) => unknown,
): Pair[] {
  const waiting = Map.groupBy([...rows].reverse(), (row) => JSON.stringify(keyOfRow(row)));
  return [...tasks].flatMap((task): Pair[] => {
    const row = waiting.get(JSON.stringify(keyOfTask(task)))?.pop();
    return row && tasks.delete(task) && rows.delete(row) ? [[task, row]] : [];
  });
}

/** Pairs items of one name by description, state and then order, since a new one may have been inserted anywhere. */
function pairSameNamed(tasks: Set<ChecklistTask>, rows: Set<Imported>): Pair[] {
  const same = (): null => null;
  const byState = (): Pair[] => pairBy([tasks, rows], ({ isDone }) => isDone, ({ item }) => item.state === "done");
  return [
    ...pairBy(
      [tasks, rows],
      ({ description, line }) => description.trim() || line,
      ({ item }) => item.description,
    ),
    ...(tasks.size === rows.size ? [] : byState()),
    ...pairBy([tasks, rows], same, same),
  ];
}

/** The first heading or outer item in which a pair's places differ, as [before, now]. */
function changeOf([{ place: now }, { place: before }]: Pair): [string | undefined, string | undefined] {
  const at = [...before, undefined].findIndex((name, at) => name !== now[at]);
  return [before[at], now[at]];
}

/**
 * An item that is somewhere else has been moved, or is new and has an old one's title. That matters only if it is open
 * and the old one done. It is then new, unless an agent did the work and all around it has moved the same way.
 */
function withoutFalseMoves(moved: readonly Pair[], gone: readonly Imported[], warn: Warn): Pair[] {
  const alike = Map.groupBy(moved, (pair) => JSON.stringify(changeOf(pair)));
  const broken = new Set<string | undefined>(gone.flatMap(({ place }) => place));
  return moved.filter((pair) => {
    const [{ isDone, line, title }, { item }] = pair;
    if (isDone || item.state !== "done") return true;
    const change = changeOf(pair);
    const isRenamed = (item.result ?? item.assignee) !== null && !broken.has(change[0]) &&
      (alike.get(JSON.stringify(change))?.length ?? 0) > 1;
    const verdict = isRenamed
      ? `is taken for ${item.id}, which is done, in a new place. If it is new work, reword it.`
      : `is a new task: ${item.id} has that title and is done, but stood elsewhere. If they are one, tick it.`;
    warn(line, `"${title.slice(0, 50)}" ${verdict}`);
    return isRenamed;
  });
}

/** The tasks that are there already, by their items' keys, and those whose items are `gone`. */
function matchImported(
  board: Board,
  { scope, tasks }: { scope: string; tasks: readonly ChecklistTask[] },
  warn: Warn,
): { matched: Map<string, Item>; gone: Item[] } {
  const imported = rowsFrom(board, scope);
  const [newTasks, oldRows] = [new Set(tasks), new Set(imported)];
  function pairWithin(
    keyOfTask: (task: ChecklistTask) => unknown,
    keyOfRow: (row: typeof imported[number]) => unknown,
  ): Pair[] {
    if (oldRows.size === 0) return [];
    const rows = Map.groupBy(oldRows, (row) => JSON.stringify([row.name, keyOfRow(row)]));
    const pairs = [...Map.groupBy(newTasks, (task) => JSON.stringify([task.name, keyOfTask(task)]))]
      .flatMap(([key, sameNamed]) => pairSameNamed(new Set(sameNamed), new Set(rows.get(key))));
    for (const [task, row] of pairs) {
      newTasks.delete(task);
      oldRows.delete(row);
    }
    return pairs;
  }
  const unmoved = [
    ...pairWithin(({ place }) => place, ({ place, story }) => story === undefined && place),
    ...pairWithin(storyKeyOf, ({ story }) => story),
  ];
  const moved = pairWithin(() => null, () => null);
  const pairs = [...unmoved, ...withoutFalseMoves(moved, [...oldRows], warn)];
  return {
    matched: new Map(pairs.map(([{ key }, { item }]) => [key, item])),
    gone: [...oldRows].map(({ item }) => item),
  };
}

export function wasChecklist(board: Board, scope: string): boolean {
  return importedFrom(board, scope).some(({ item }) => item.kind === "task");
}

export function checklistSource(scope: string, tasks: readonly ChecklistTask[], warn: Warn): Source {
  return {
    format: "checklist",
    scope,
    match(board) {
      const { matched, gone } = matchImported(board, { scope, tasks }, warn);
      return {
        unwanted: gone.map((item) => ({ item, reason: "it is no longer there" })),
        tasks: tasks.map((task) => ({
          ...task,
          earlier: matched.get(task.key),
          storedKey: (id) => `item ${JSON.stringify([id, task.name, task.place])}`,
        })),
      };
    },
  };
}

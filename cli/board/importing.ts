// Puts a source's tasks on the board.
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { cutWithEllipsis } from "../platform/text_width.ts";
import { normalizeName } from "../terminal/panes/labels.ts";
import { addItem, changeItem, refuseCycles, removeItem, reword, setNeeds } from "./changes.ts";
import {
  type Board,
  boardOf,
  dependantsOf,
  describeTask,
  findItem,
  type Item,
  MAX_TITLE_LENGTH,
  needsOf,
  notesOf,
  type Task,
} from "./items.ts";
import { storyKeyOf } from "./matching.ts";
import { readSource, type Request } from "./read_source.ts";
import {
  abridged,
  followsSource,
  importedAs,
  type ImportedTask,
  type Matched,
  type Source,
  Warnings,
} from "./source.ts";

export type { Spec } from "./source.ts";

export interface Imported {
  format: string;
  added: number;
  existing: number;
  /** Those that were there, and then the new ones. */
  tasks: Task[];
  warning?: string;
}

function shortened(title: string): string {
  return title.length > MAX_TITLE_LENGTH ? `${title.slice(0, MAX_TITLE_LENGTH - 1).toWellFormed()}…` : title;
}

/** A title that is too long is kept whole in the description. */
function fitted<Task extends ImportedTask>(task: Task): Task {
  const title = shortened(task.title);
  return title === task.title ? task : { ...task, title, description: `${task.title}\n\n${task.description}` };
}

function storyOf(board: Board, scope: string, { epic, story }: ImportedTask): string | undefined {
  const ensure = (kind: "epic" | "story", key: string, title: string, parent?: string): string =>
    (importedAs(board, scope, `${kind} ${key}`) ??
      addItem(board, { kind, title: shortened(title), parent, sourceOf: () => `${scope}\n${kind} ${key}` })).id;
  const parent = epic === undefined ? undefined : ensure("epic", normalizeName(epic), epic);
  return story === undefined ? undefined : ensure("story", storyKeyOf({ epic, story }), story, parent);
}

function named(tasks: NonNullable<Matched["unwanted"]>): string {
  return abridged(tasks.map(({ item }) => `${item.id} (${cutWithEllipsis(item.title, 40)})`), 20);
}

/** Removes each task that only mirrored its source, and blocks one that holds anything of the user's. */
function withdraw(board: Board, waiting: NonNullable<Matched["unwanted"]>, warnings: Warnings): void {
  const mirrors = new Set(waiting.filter(({ item }) => followsSource(item) && notesOf(board, item.id).length === 0));
  for (const { item } of mirrors) setNeeds(board, item.id, []);
  const outcomes = Map.groupBy(waiting, (one) => {
    const { item, reason } = one;
    const isRemoved = mirrors.has(one) && dependantsOf(board, item.id).length === 0;
    if (isRemoved) removeItem(board, item);
    else changeItem(board, item, { state: "blocked", reason: `its plan no longer asks for it: ${reason}` });
    return isRemoved ? "Removed from the board" : "Blocked";
  });
  for (const [outcome, tasks] of outcomes) {
    warnings.add(`${outcome}, since the plan no longer asks for them: ${named(tasks)}.`);
  }
}

/** Call it in a transaction. People also use one checklist to add work bit by bit, so it may not be the whole plan. */
export function importSource(
  board: Board,
  source: Source,
  warnings: Warnings,
  { isWholePlan = source.format !== "checklist" } = {},
): Imported {
  const { store, project } = board;
  const { format, scope } = source;
  const matched = source.match(board);
  const tasks = matched.tasks.map(fitted);
  const spec = source.spec ? JSON.stringify(source.spec) : null;
  const freshKeys = new Set(tasks.filter(({ earlier }) => !earlier).map(({ key }) => key));
  const items = new Map(tasks.map((task) => {
    const { key, title, description, priority, earlier } = task;
    const sourceOf = (id: string): string => `${scope}\n${task.storedKey(id)}`;
    if (earlier) store.update("board_items", { source: sourceOf(earlier.id), spec }, { project, id: earlier.id });
    const item = earlier ??
      addItem(board, {
        kind: "task",
        title,
        description,
        priority,
        parent: storyOf(board, scope, task),
        sourceOf,
        spec,
      });
    return [key, item];
  }));
  for (const { key, title, description, after, isDone, isFixed, priority } of tasks) {
    const item = items.get(key) as Item;
    const unknown = after.find((other) => !items.has(other));
    if (unknown !== undefined) {
      throw new AgentgridError("unknown_task", `"${title}" depends on "${unknown}", which is not one of the tasks`, {
        hint:
          "Nothing was imported. Write the plan with `discuss export ID --format plan -o FILE`, mend that, and import it.",
      });
    }
    // Once a task has been changed on the board, only links to new tasks are added.
    const follows = followsSource(item) && !isFixed;
    const links = after.filter((other) => follows || (freshKeys.has(other) && !isFixed))
      .map((other) => items.get(other)?.id ?? "");
    if (follows && !freshKeys.has(key)) reword(board, item, title, description);
    if (follows && !freshKeys.has(key) && priority !== undefined) {
      store.update("board_items", { priority }, { project, id: item.id });
    }
    if (follows || links.length > 0) setNeeds(board, item.id, [...(follows ? [] : needsOf(board, item.id)), ...links]);
    if (isDone && item.state === "todo") changeItem(board, item, { state: "done" });
  }
  const unwanted = matched.unwanted?.filter(({ item }) => item.state === "todo") ?? [];
  if (isWholePlan) withdraw(board, unwanted, warnings);
  else if (unwanted.length > 0) {
    warnings.add(`No longer in the file, but still to do: ${named(unwanted)}. To drop one: agentgrid task remove ID`);
  }
  refuseCycles(board, [...items.values()].map(({ id }) => id), (id) => findItem(board, id)?.title ?? id);
  const described = (isFresh: boolean): Task[] =>
    [...items].filter(([key]) => freshKeys.has(key) === isFresh)
      .map(([, { id }]) => describeTask(board, findItem(board, id) as Item));
  const [existing, added] = [described(false), described(true)];
  const warning = String(warnings);
  return {
    format,
    added: added.length,
    existing: existing.length,
    tasks: [...existing, ...added],
    ...(warning && { warning }),
  };
}

/** Reads a source whose tasks are to run at once, so its order must be clear. Call what it returns in a transaction. */
export async function prepareImport(context: Context, request: Request): Promise<() => Imported> {
  const warnings = new Warnings();
  const source = await readSource(context, request, warnings);
  if (warnings.ofOrder.length > 0) {
    throw new AgentgridError(
      "invalid_plan",
      [`The order of the tasks in ${request.source} is not clear.`, ...warnings.ofOrder.slice(0, 10)].join("\n"),
      { hint: "Mend that, or reword it if it is no dependency. Nothing was imported or started." },
    );
  }
  return () => importSource(boardOf(context), source, warnings, { isWholePlan: true });
}

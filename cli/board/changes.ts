// Changes to a board. Call them within a transaction.
import { findCycle } from "../platform/cycles.ts";
import { AgentgridError, usageError } from "../platform/errors.ts";
import {
  type Board,
  dependantsOf,
  findItem,
  idFor,
  type Item,
  MAX_TITLE_LENGTH,
  needsOf,
  PRIORITIES,
} from "./items.ts";

const MAX_TEXT_LENGTH = 100_000;
const MAX_NEEDS = 1000;
const USUAL_PRIORITY = PRIORITIES.indexOf("medium");

export function checkTitle(text: string): string {
  const title = text.replace(/[\s\p{Cc}]+/gu, " ").trim();
  if (title !== "" && title.length <= MAX_TITLE_LENGTH) return title;
  throw usageError(`A title has 1 to ${MAX_TITLE_LENGTH} characters`, "Put the detail in --description.");
}

export function checkText(text: string): string | null {
  if (text.length > MAX_TEXT_LENGTH) {
    throw usageError(
      `A description or note has at most ${MAX_TEXT_LENGTH} characters`,
      "Put it in a file, and name that.",
    );
  }
  return text.replaceAll("\0", "\ufffd").replace(/\r\n?/g, "\n").trim() || null;
}

/** Also takes `P0` to `P3`, and those numbers alone. */
export function priorityOf(text: string): number {
  const word = text.trim().toLowerCase().replace("normal", "medium").replace("critical", "urgent");
  const rank = /^p?[0-3]$/.test(word) ? Number(word.at(-1)) : PRIORITIES.findIndex((name) => name === word);
  if (rank >= 0) return rank;
  throw usageError(
    `"${text.slice(0, 50)}" is not a priority`,
    `Use ${PRIORITIES.join(", ")}; or 0 to 3, in that order.`,
  );
}

type Draft =
  & Pick<Item, "kind" | "title">
  & { [Key in "description" | "parent" | "priority" | "assignee" | "spec"]?: Item[Key] | undefined }
  & { sourceOf?: (id: string) => string };

export function addItem({ store, project }: Board, { kind, ...draft }: Draft): Item {
  const count = "INSERT INTO board_counters VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET last = last + 1 RETURNING last";
  const [title, description] = [checkTitle(draft.title), checkText(draft.description ?? "")];
  const number = store.get<{ last: number }>(count, project, kind)?.last ?? 0;
  const id = idFor(kind, number);
  const now = Date.now();
  const item: Item = {
    id,
    kind,
    number,
    parent: draft.parent ?? null,
    title,
    description,
    state: "todo",
    priority: draft.priority ?? USUAL_PRIORITY,
    assignee: draft.assignee ?? null,
    holder: null,
    waits: 0,
    is_research: 0,
    result: null,
    reason: null,
    source: draft.sourceOf?.(id) ?? null,
    spec: draft.spec ?? null,
    created_at: now,
    updated_at: now,
  };
  store.insert("board_items", { project, ...item });
  return item;
}

/** Updates an item's text from its import source. `updated_at` stays, so the item goes on following that source. */
export function reword({ store, project }: Board, { id }: Item, title: string, description: string): void {
  const sql = "UPDATE board_items SET title = ?, description = ? WHERE project = ? AND id = ?";
  store.run(sql, checkTitle(title), checkText(description), project, id);
}

function recount({ store, project }: Board, task: string): void {
  store.run(
    `UPDATE board_items SET waits = (
      SELECT count(*) FROM task_links JOIN board_items AS need ON need.project = ?1 AND need.id = needs
        WHERE task_links.project = ?1 AND task = ?2 AND need.state != 'done')
    WHERE project = ?1 AND id = ?2`,
    project,
    task,
  );
}

export type Change = Partial<Omit<Item, "id" | "kind" | "number" | "waits">>;

/** A task that goes back to `todo` loses its assignee, unless the change names one. */
export function changeItem(board: Board, item: Item, change: Change): Item {
  const { store, project } = board;
  const isMoved = change.state !== undefined && change.state !== item.state;
  const isReturned = isMoved && change.state === "todo";
  const all = {
    ...(isMoved && { holder: null, reason: null }),
    ...(isReturned && { assignee: null }),
    ...change,
    updated_at: Date.now(),
  };
  store.update("board_items", all, { project, id: item.id });
  if (isMoved && [item.state, change.state].includes("done")) {
    for (const task of dependantsOf(board, item.id)) recount(board, task);
  }
  if (isReturned) store.update("task_attempts", { is_dropped: 1 }, { project, task: item.id });
  return findItem(board, item.id) as Item;
}

/** Replaces what a task depends on. Follow it with `refuseCycles`. */
export function setNeeds(board: Board, task: string, needs: readonly string[]): void {
  const { store, project } = board;
  if (needs.length > MAX_NEEDS) {
    throw usageError(`A task depends on at most ${MAX_NEEDS} others`, "Put a task between them.");
  }
  store.run("DELETE FROM task_links WHERE project = ? AND task = ?", project, task);
  for (const need of new Set(needs)) store.run("INSERT INTO task_links VALUES (?, ?, ?)", project, task, need);
  recount(board, task);
}

export function refuseCycles(board: Board, tasks: readonly string[], nameOf = (id: string): string => id): void {
  const cycle = findCycle(tasks, (id) => needsOf(board, id));
  if (!cycle) return;
  throw new AgentgridError(
    "dependency_cycle",
    `That would be a cycle of dependencies: ${cycle.map(nameOf).join(" → ")}`,
    {
      hint: "Leave one of them out. Nothing was changed.",
    },
  );
}

export function addNote({ store, project }: Board, task: string, author: string, text: string): void {
  const note = checkText(text);
  if (note) store.run("INSERT INTO task_notes VALUES (?, ?, ?, ?, ?)", project, task, author, note, Date.now());
}

/** The children of a removed story or epic are kept, with no parent. */
export function removeItem(board: Board, { id }: Item): void {
  const dependants = dependantsOf(board, id);
  if (dependants.length > 0) {
    throw new AgentgridError("task_needed", `${dependants.slice(0, 10).join(", ")} cannot do without ${id}`, {
      hint: "Mark it done, or pass --unlink to have them do without it.",
    });
  }
  board.store.update("board_items", { parent: null }, { project: board.project, parent: id });
  board.store.run("DELETE FROM board_items WHERE project = ? AND id = ?", board.project, id);
}

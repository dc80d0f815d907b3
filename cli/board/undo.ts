// Takes an import back, for a command that is refused after it has made one.
import type { Board } from "./items.ts";

type Row = Record<string, string | number | null>;
type Rows = Record<"items" | "links" | "counters", Row[]>;

function rowsOf({ store, project }: Board): Rows {
  const all = (table: string): Row[] => store.all(`SELECT * FROM ${table} WHERE project = ? ORDER BY 2, 3`, project);
  return { items: all("board_items"), links: all("task_links"), counters: all("board_counters") };
}

function restore({ store, project }: Board, before: Rows, after: Rows): void {
  const [old, current] = [before, after].map(({ items }) => new Set(items.map(({ id }) => id)));
  for (const table of ["task_links", "board_counters"]) store.run(`DELETE FROM ${table} WHERE project = ?`, project);
  for (const { id = null } of after.items.filter(({ id }) => !old?.has(id))) {
    store.run("DELETE FROM board_items WHERE project = ? AND id = ?", project, id);
  }
  // Deleting an item that stays would take its notes and attempts along.
  for (const { project: _, id = null, ...columns } of before.items) {
    if (current?.has(id)) store.update("board_items", columns, { project, id });
    else store.insert("board_items", { project, id, ...columns });
  }
  for (const row of before.links) store.insert("task_links", row);
  for (const row of before.counters) store.insert("board_counters", row);
}

/** Makes a change in a transaction. `undo` does nothing once somebody else has changed the board too. */
export function undoable<Result>(board: Board, change: () => Result): { result: Result; undo(): void } {
  const { store } = board;
  const [before, result, after] = store.transaction(() => [rowsOf(board), change(), rowsOf(board)] as const);
  const isAsLeft = (): boolean => JSON.stringify(rowsOf(board)) === JSON.stringify(after);
  return { result, undo: () => void store.transaction(() => isAsLeft() && restore(board, before, after)) };
}

// Places tasks in columns, each to the right of all that it waits for.
interface Node {
  id: string;
  depends_on: readonly string[];
}

export interface Position {
  column: number;
  row: number;
}

/** A task is put as level as it can be with those that it waits for. One that is not among `nodes` is ignored. */
export function layOut(nodes: readonly Node[]): Map<string, Position> {
  const ids = new Set(nodes.map(({ id }) => id));
  const placed = new Map<string, Position>();
  for (let column = 0, left = nodes; left.length > 0; column++) {
    const ready = left.filter(({ depends_on }) => depends_on.every((id) => placed.has(id) || !ids.has(id)));
    // The board allows no cycle, but a drawing must end whatever it is given.
    const wanted = (ready.length > 0 ? ready : left).map(({ id, depends_on }) => {
      const rows = depends_on.flatMap((id) => placed.get(id)?.row ?? []);
      return { id, row: rows.length > 0 ? Math.min(...rows) : 0 };
    });
    let row = -1;
    for (const one of wanted.sort((a, b) => a.row - b.row)) {
      placed.set(one.id, { column, row: row = Math.max(row + 1, one.row) });
    }
    left = left.filter(({ id }) => !placed.has(id));
  }
  return placed;
}

import assert from "node:assert/strict";
import { until } from "./world.ts";

/** The panes of a pane's window as tmux draws them, row by row. */
export async function rowsOf(world, pane) {
  const format = "#{pane_id} #{pane_left} #{pane_top} #{pane_width} #{pane_height}";
  const cells = (await world.tmux("list-panes", "-t", pane, "-F", format)).match(/^%.*/gm).map((line) => {
    const [id, ...numbers] = line.split(" ");
    const [left, top, width, height] = numbers.map(Number);
    return { id, left, top, width, height };
  });
  return [...Map.groupBy(cells.sort((a, b) => a.top - b.top || a.left - b.left), ({ top }) => top).values()];
}

export async function idsByRow(world, pane) {
  return (await rowsOf(world, pane)).map((row) => row.map(({ id }) => id));
}

function isEven(rows) {
  const spread = (values) => Math.max(...values) - Math.min(...values);
  return rows.every((row) => spread(row.map(({ width }) => width)) <= 1) &&
    spread(rows.flat().map(({ height }) => height)) <= 1;
}

export async function assertEvenGrid(world, pane, size) {
  const [rowCount, columnCount] = size.split("x").map(Number);
  const rows = await rowsOf(world, pane);
  assert.deepEqual(rows.map((row) => row.length), Array(rowCount).fill(columnCount));
  assert(isEven(rows), JSON.stringify(rows));
}

export function untilEven(world, pane) {
  return until(`the window of ${pane} is even`, async () => isEven(await rowsOf(world, pane)));
}

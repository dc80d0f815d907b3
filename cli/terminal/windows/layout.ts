import type { Cell, Direction } from "../../platform/tmux/layout.ts";

export const MAX_SIDE = 10;
export const MAX_PANES = MAX_SIDE * MAX_SIDE;

export function panesOf(cell: Cell): Cell[] {
  return cell.direction ? cell.children.flatMap(panesOf) : [cell];
}

/** The most panes that a line through the cell can cross. */
export function span(cell: Cell, direction: Direction): number {
  const spans = cell.children.map((child) => span(child, direction));
  return cell.direction === direction ? spans.reduce((sum, count) => sum + count) : Math.max(1, ...spans);
}

/** Shares a length among parts by weight. Each divider takes one cell. */
function share(length: number, weights: readonly number[]): number[] {
  const total = weights.reduce((sum, weight) => sum + weight);
  let passed = 0;
  const edgeAt = (weight: number): number => Math.round((length + 1) * weight / total);
  return weights.map((weight) => -edgeAt(passed) + edgeAt(passed += weight) - 1);
}

type Frame = Pick<Cell, "width" | "height" | "left" | "top">;

/** Fills a frame with the same arrangement. `sizesOf` shares a length among a row's or column's cells. */
function refit(cell: Cell, frame: Frame, sizesOf: (cell: Cell, direction: Direction, frame: Frame) => number[]): Cell {
  const { width, height, left, top } = frame;
  const { direction } = cell;
  if (!direction) return { ...cell, width, height, left, top };
  const sizes = sizesOf(cell, direction, frame);
  let offset = 0;
  const children = cell.children.map((child, index) => {
    const size = sizes[index] ?? 0;
    const part = direction === "across" ? { width: size, left: left + offset } : { height: size, top: top + offset };
    offset += size + 1;
    return refit(child, { width, height, left, top, ...part }, sizesOf);
  });
  return { width, height, left, top, direction, children };
}

/** The same arrangement with evenly sized panes. The top row gets one more line, which its border takes. */
export function evenOut(cell: Cell, { width, height }: Size = cell): Cell {
  return refit(cell, { width, height, left: 0, top: 0 }, ({ children }, direction, frame) => {
    const borderLine = direction === "down" && frame.top === 0 ? 1 : 0;
    const length = direction === "across" ? frame.width : frame.height;
    return share(length - borderLine, children.map((child) => span(child, direction)))
      .map((size, index) => index === 0 ? size + borderLine : size);
  });
}

/** The same arrangement in the same proportions. At its own size it is unchanged. */
export function scaled(cell: Cell, { width, height }: Size): Cell {
  return refit(cell, { width, height, left: 0, top: 0 }, ({ children }, direction, frame) => {
    const side = direction === "across" ? "width" : "height";
    return share(frame[side], children.map((child) => child[side] + 1));
  });
}

/** A layout without some of its panes, whose room goes to their neighbours; undefined if none is left. */
export function pruned(root: Cell, keeps: (pane: Cell) => boolean): Cell | undefined {
  function prune(cell: Cell): Cell[] {
    if (!cell.direction) return keeps(cell) ? [cell] : [];
    const children = cell.children.flatMap(prune);
    return children.length > 0 ? [{ ...cell, children }] : [];
  }
  return prune(root).map((cell) => scaled(cell, root))[0];
}

/** Whether every pane has at least one cell to draw in. */
export function fits(root: Cell): boolean {
  return panesOf(root).every(({ width, height, top }) => width >= 1 && height >= (top === 0 ? 2 : 1));
}

export interface Size {
  width: number;
  height: number;
}

export interface Shape {
  rows: number;
  columns: number;
}

/** The squarest shape that holds some panes. */
export function shapeFor(count: number): Shape {
  const columns = Math.ceil(Math.sqrt(count));
  return { rows: Math.ceil(count / columns), columns };
}

/** Rows of panes, with no sizes yet. With fewer panes than the shape holds, the last row is the short one. */
export function gridOfPanes({ rows, columns }: Shape, count = rows * columns): Cell {
  const leaf: Cell = { width: 0, height: 0, left: 0, top: 0, children: [] };
  const children = Array.from({ length: Math.ceil(count / columns) }, (_, row): Cell => (
    { ...leaf, direction: "across", children: Array(Math.min(columns, count - row * columns)).fill(leaf) }
  ));
  return { ...leaf, direction: "down", children };
}

export type Side = "up" | "down" | "left" | "right";

/** The pane that shares most of one side of `from`. */
export function neighbour(panes: readonly Cell[], from: Cell, side: Side): Cell | undefined {
  const [start, length, crossStart, crossLength] = side === "left" || side === "right"
    ? ["left", "width", "top", "height"] as const
    : ["top", "height", "left", "width"] as const;
  const follows = (first: Cell, second: Cell): boolean => first[start] + first[length] + 1 === second[start];
  const overlap = (cell: Cell): number =>
    Math.min(cell[crossStart] + cell[crossLength], from[crossStart] + from[crossLength]) -
    Math.max(cell[crossStart], from[crossStart]);
  return panes.filter((cell) => side === "left" || side === "up" ? follows(cell, from) : follows(from, cell))
    .filter((cell) => overlap(cell) > 0).sort((a, b) => overlap(b) - overlap(a))[0];
}

// tmux's layouts, in the forms that its releases print.

/** A window's layout as tmux holds it: panes, within cells that run across or down. */
export interface Cell {
  width: number;
  height: number;
  left: number;
  top: number;
  /** The number in a pane's id, for a cell that is one. */
  pane?: number;
  direction?: Direction;
  children: Cell[];
}

export type Direction = "across" | "down";

/** A cell as tmux prints it from 3.8 on. */
interface JsonCell {
  t: "h" | "v" | "p";
  w: number;
  h: number;
  x: number;
  y: number;
  c?: JsonCell[];
  /** A pane's id, such as `%3`. */
  I?: string;
  /** Only a floating pane has one. */
  z?: number;
}

/** The layout of a window in which every pane floats. */
const NO_TILES: Cell = { width: 0, height: 0, left: 0, top: 0, children: [] };

function unreadable(layout: string): SyntaxError {
  return new SyntaxError(`Cannot read the tmux layout "${layout.slice(0, 200)}"`);
}

/** Drops a row or column that is empty, and replaces one with a single child by that child. */
function collapsed(cell: Cell): Cell[] {
  return cell.children.length > 1 ? [cell] : cell.children;
}

function parseJson(layout: string): Cell[] {
  function tilesOf(json: JsonCell | undefined): Cell[] {
    const { t, w: width = 0, h: height = 0, x: left = 0, y: top = 0, c, I = "%0", z } = json ?? {};
    if (![width, height, left, top].every(Number.isInteger) || !/^%\d+$/.test(I)) throw unreadable(layout);
    if (t === "p") return z === undefined ? [{ width, height, left, top, pane: Number(I.slice(1)), children: [] }] : [];
    if ((t !== "h" && t !== "v") || !Array.isArray(c)) throw unreadable(layout);
    return collapsed({
      width,
      height,
      left,
      top,
      direction: t === "h" ? "across" : "down",
      children: c.flatMap(tilesOf),
    });
  }
  return tilesOf(JSON.parse(layout).L);
}

/** tmux 3.7 has floating panes among the others, and again in `<…>` at the end. */
function parseClassic(layout: string): Cell[] {
  const [, tree, after = ""] = /^\w{4},([^<]*)(?:<(.*)>)?$/.exec(layout) ?? [];
  if (tree === undefined) throw unreadable(layout);
  const floating = [...after.matchAll(/\d+x\d+,-?\d+,-?\d+,(\d+)/g)].map(([, pane]) => pane);
  const header = /(\d+)x(\d+),(-?\d+),(-?\d+)(?:,(\d+)|([{[]))/y;
  let at = 0;
  function parseCell(text: string): Cell[] {
    header.lastIndex = at;
    const match = header.exec(text);
    if (!match) throw unreadable(layout);
    at = header.lastIndex;
    const [width = 0, height = 0, left = 0, top = 0, pane = 0] = match.slice(1, 6).map(Number);
    if (!match[6]) return floating.includes(match[5]) ? [] : [{ width, height, left, top, pane, children: [] }];
    const children = parseCell(text);
    while (text[at++] === ",") children.push(...parseCell(text));
    if (at > text.length) throw unreadable(layout);
    return collapsed({ width, height, left, top, direction: match[6] === "{" ? "across" : "down", children });
  }
  return layout === "0000," ? [] : parseCell(tree);
}

/** The tiled panes of a layout. One that floats is no cell of a grid. */
export function parseLayout(layout: string): Cell {
  return (layout.startsWith("{") ? parseJson(layout) : parseClassic(layout))[0] ?? NO_TILES;
}

/** Whether `select-layout` would fail. tmux 3.7 takes no layout for a window with a floating pane. */
export function isUnsettable(layout: string): boolean {
  return layout.endsWith(">");
}

/** The form that every release of tmux takes. */
export function formatLayout(root: Cell): string {
  function formatCell({ width, height, left, top, pane = 0, direction, children }: Cell): string {
    // tmux itself never has a row or column of one, and it fills panes in by order, whatever their numbers.
    if (children.length === 1) return children.map(formatCell).join("");
    const inner = children.map(formatCell).join(",");
    return `${width}x${height},${left},${top}${
      direction === "across" ? `{${inner}}` : direction ? `[${inner}]` : `,${pane}`
    }`;
  }
  const body = formatCell(root);
  let checksum = 0;
  for (const character of body) {
    checksum = ((checksum >> 1) + ((checksum & 1) << 15) + character.charCodeAt(0)) & 0xffff;
  }
  return `${checksum.toString(16).padStart(4, "0")},${body}`;
}

/** A layout in the form in which it is stored, whichever tmux printed it. Undefined if it is none, or has no tiles. */
export function storedLayout(layout: string): string | undefined {
  try {
    const root = parseLayout(layout);
    return root === NO_TILES ? undefined : formatLayout(root);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
}

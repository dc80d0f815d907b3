// How the tiles of a grid lie on the page.
import type { Share } from "../../../terminal/windows/fit.ts";

const MOST_COLUMNS = 4;
const LOWEST_TILE_PX = 210;

export interface TileLayout {
  columns: string;
  rows: string;
  /** The `grid-area` of each tile. With none, they follow one another. */
  areas: string[];
}

/** The sizes of a CSS grid's tracks along one side, and the lines between which each tile lies. */
function tracksOf(spans: readonly [start: number, length: number][]): { sizes: number[]; lines: number[][] } {
  const ends = spans.map(([start, length]) => [start, start + length].map((edge) => Math.round(edge * 10_000)));
  const edges = [...new Set(ends.flat())].sort((a, b) => a - b);
  return {
    sizes: edges.slice(1).map((edge, at) => (edge - (edges[at] ?? 0)) / 10_000),
    lines: ends.map((pair) => pair.map((edge) => edges.indexOf(edge) + 1)),
  };
}

/**
 * Panes of one size fit tiles of one size, which are laid out as squarely as they can be. Panes of several sizes fit only
 * tiles that lie as they do in tmux, so those are used unless they would be too narrow.
 */
export function tileLayoutOf(given: readonly (Share | undefined)[]): TileLayout {
  const shares = given.filter((share) => share !== undefined);
  const [narrowest = 0, lowest = 0] = (["width", "height"] as const).map((side) =>
    Math.min(...shares.map((one) => one[side]))
  );
  const isEven = shares.every(({ width, height }) => width - narrowest < 0.001 && height - lowest < 0.001);
  const fillsOneWindow = Math.abs(shares.reduce((sum, { width, height }) => sum + width * height, 0) - 1) < 0.001;
  if (isEven || !fillsOneWindow || shares.length < given.length || Math.round(1 / narrowest) > MOST_COLUMNS) {
    return {
      columns: `repeat(${Math.min(MOST_COLUMNS, Math.ceil(Math.sqrt(given.length)))}, 1fr)`,
      rows: "none",
      areas: [],
    };
  }
  const across = tracksOf(shares.map(({ left, width }) => [left, width]));
  const down = tracksOf(shares.map(({ top, height }) => [top, height]));
  return {
    columns: across.sizes.map((size) => `minmax(0, ${size * 100}fr)`).join(" "),
    rows: down.sizes.map((size) => `minmax(${LOWEST_TILE_PX * size / lowest}px, ${size * 100}fr)`).join(" "),
    areas: down.lines.map(([top, bottom], at) =>
      [top, across.lines[at]?.[0], bottom, across.lines[at]?.[1]].join(" / ")
    ),
  };
}

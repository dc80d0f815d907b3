import { cutToWidth, widthOf } from "../../platform/text_width.ts";
import type { Shape } from "../grid/layout.ts";

const WIDTH = 72;
const WIDEST_CELL = 18;

/** Draws a grid, with a few lines of text in each pane. */
export function drawGrid({ columns }: Shape, cells: readonly (readonly string[])[]): string[] {
  const width = Math.min(WIDEST_CELL, Math.floor((WIDTH - 1) / columns) - 1);
  const rows = [...Map.groupBy(cells, (_, at) => Math.floor(at / columns)).values()];
  const fit = (text = ""): string => {
    const cut = ` ${cutToWidth(text.replace(/\p{Cc}/gu, " "), width - 1)}`;
    return cut + " ".repeat(width - widthOf(cut));
  };
  const rule = (above: number, below: number): string => {
    const last = Math.max(above, below);
    return Array.from({ length: last + 1 }, (_, at) => {
      const [up, down] = [above > 0 && at <= above, below > 0 && at <= below];
      const signs = up && down ? "├┼┤" : up ? "└┴┘" : "┌┬┐";
      return signs[at === 0 ? 0 : at === last ? 2 : 1];
    }).join("─".repeat(width));
  };
  const drawn = rows.flatMap((row, at) => [
    rule(rows[at - 1]?.length ?? 0, row.length),
    ...(row[0] ?? []).map((_, line) => `│${row.map((cell) => fit(cell[line])).join("│")}│`),
  ]);
  return [...drawn, rule(rows.at(-1)?.length ?? 0, 0)];
}

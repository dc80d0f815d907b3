import { cutToWidth, widthOf } from "../platform/text_width.ts";
import type { Cell } from "../platform/tmux/layout.ts";
import { evenOut, panesOf, span } from "../terminal/windows/layout.ts";

const WIDTH = 76;
const WIDEST_CELL = 20;
/** The box-drawing character for each set of directions. The bits, from the lowest, are up, down, left and right. */
const JOINTS = " │││─┘┐┤─└┌├─┴┬┼";

/** Draws a layout with even panes, and some lines of text in each. */
export function drawMap(layout: Cell, texts: readonly (readonly string[])[]): string[] {
  const [columns, rows] = [span(layout, "across"), span(layout, "down")];
  const lines = Math.max(1, ...texts.map((text) => text.length));
  const width = columns * Math.max(3, Math.min(WIDEST_CELL + 1, Math.floor(WIDTH / columns))) - 1;
  const height = rows * (lines + 1);
  // A pane's borders lie just outside it, and the top one is the first line of the top row.
  const boxes = panesOf(evenOut(layout, { width, height })).map((cell) => (
    {
      left: cell.left,
      right: cell.left + cell.width + 1,
      top: Math.max(0, cell.top - 1),
      bottom: cell.top + cell.height,
    }
  ));
  const arms = Array.from({ length: height + 1 }, () => Array<number>(width + 2).fill(0));
  const add = (x: number, y: number, bits: number): void => void ((arms[y] as number[])[x]! |= bits);
  for (const { left, right, top, bottom } of boxes) {
    for (let x = left; x <= right; x++) {
      for (const y of [top, bottom]) add(x, y, (x > left ? 4 : 0) | (x < right ? 8 : 0));
    }
    for (let y = top; y <= bottom; y++) {
      for (const x of [left, right]) add(x, y, (y > top ? 1 : 0) | (y < bottom ? 2 : 0));
    }
  }

  const canvas = arms.map((row) => row.map((bits) => JOINTS[bits] ?? " "));
  boxes.forEach(({ left, right, top, bottom }, at) =>
    texts[at]?.slice(0, bottom - top - 1).forEach((text, line) => {
      const cut = cutToWidth(text.replace(/\p{Cc}/gu, " "), right - left - 2);
      canvas[top + 1 + line]?.fill("", left + 2, left + 2 + widthOf(cut)).splice(left + 1, 1, ` ${cut}`);
    })
  );
  return canvas.map((row) => row.join(""));
}

import type { Cell } from "../../platform/view.ts";
import { filled, keyHints, type Line, lineOf, rule, type Size } from "./lines.ts";

const SIDE_STEP = 20;

/** Lines to scroll through. They can be replaced without the place being lost. */
export class Pager {
  readonly title: string;
  readonly load: () => Promise<readonly Cell[]>;
  cells: readonly Cell[] = [{ text: "Loading…", tone: "quiet" }];
  /** Infinity keeps the end in view. */
  #top: number;
  #left = 0;
  readonly #followsEnd: boolean;

  constructor(title: string, load: Pager["load"], { followsEnd = false } = {}) {
    this.title = title;
    this.load = load;
    this.#followsEnd = followsEnd;
    this.#top = followsEnd ? Infinity : 0;
  }

  press(key: string, { height }: Size): void {
    const page = Math.max(1, height - 2);
    const last = Math.max(0, this.cells.length - page);
    const steps: Record<string, number> = {
      j: 1,
      Down: 1,
      k: -1,
      Up: -1,
      " ": page,
      PageDown: page,
      b: -page,
      PageUp: -page,
      "C-d": page >> 1,
      "C-u": -(page >> 1),
      g: -last,
      Home: -last,
      G: last,
      End: last,
    };
    if (key === "l" || key === "Right") this.#left += SIDE_STEP;
    if (key === "h" || key === "Left") this.#left = Math.max(0, this.#left - SIDE_STEP);
    if (!Object.hasOwn(steps, key)) return;
    const top = Math.max(0, Math.min(last, Math.min(this.#top, last) + (steps[key] ?? 0)));
    this.#top = this.#followsEnd && top === last ? Infinity : top;
  }

  lines(size: Size): Line[] {
    const page = size.height - 2;
    const top = Math.min(this.#top, Math.max(0, this.cells.length - page));
    const shown = this.cells.slice(top, top + page).map((cell) =>
      lineOf(typeof cell === "string" ? cell.slice(this.#left) : { ...cell, text: cell.text.slice(this.#left) })
    );
    return [
      rule(this.title, size, `lines ${top + 1}-${top + shown.length} of ${this.cells.length}`),
      ...filled(shown, page),
      keyHints([["j/k", "scroll"], ["space/b", "page"], ["g/G", "top, end"], ["h/l", "sideways"], ["q", "back"]]),
    ];
  }
}

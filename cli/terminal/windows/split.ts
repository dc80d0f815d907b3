import type { Context } from "../../platform/context.ts";
import type { Cell } from "../../platform/tmux/layout.ts";
import type { Command } from "../../platform/tmux/syntax.ts";
import { panesOf } from "./layout.ts";
import type { Starter } from "./starter.ts";

/** A part of the layout that is still one pane, and the position of its first pane in the whole. */
interface Part {
  cell: Cell;
  position: number;
}

function partsOf({ cell, position }: Part): Part[] {
  let next = position;
  return cell.children.map((child) => {
    const part = { cell: child, position: next };
    next += panesOf(child).length;
    return part;
  });
}

/** Splits a window's one pane into a layout, with one tmux call for each level of it. Returns the panes in order. */
export async function splitInto(
  { tmux }: Context,
  plan: { first: string; layout: Cell; starter: Starter; before: readonly Command[] },
): Promise<string[]> {
  const panes = [plan.first];
  let before = plan.before;
  for (let level: Part[] = [{ cell: plan.layout, position: 0 }]; level.length > 0; level = level.flatMap(partsOf)) {
    // Each split takes its cell off the end of the first pane, so they run from last to first.
    const cuts = level.flatMap((whole) =>
      partsOf(whole).slice(1).reverse().map(({ cell, position }) => {
        const length = whole.cell.direction === "across"
          ? ["-h", "-l", `${cell.width}`]
          : ["-v", "-l", `${cell.height}`];
        const split = ["split-window", "-d", ...length, "-t", panes[whole.position] ?? "", "-P", "-F", "#{pane_id}"];
        return { position, command: [...split, ...plan.starter.paneOptions(position)] };
      })
    );
    const made = (await tmux.run([...before, ...cuts.map(({ command }) => command)])).match(/^%\d+$/gm);
    cuts.forEach(({ position }, index) => panes[position] = made?.[index] ?? "");
    before = [];
  }
  return panes;
}

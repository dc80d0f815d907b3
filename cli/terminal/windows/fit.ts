// Sizes a grid's window for a viewer that is no tmux client.
import type { Context } from "../../platform/context.ts";
import { type Cell, formatLayout } from "../../platform/tmux/layout.ts";
import { allOf, equals, when } from "../../platform/tmux/syntax.ts";
import type { Pane } from "../panes/listing.ts";
import { resizeOnce } from "./create.ts";
import { evenOut, type Size, span } from "./layout.ts";
import { equalize, expectSize, layoutOf } from "./window.ts";

/** Agents stay at this size when the viewer has gone, and their dialogs must still be readable then. */
const SMALLEST: Size = { width: 60, height: 20 };
/** tmux's limit. */
const LONGEST_SIDE = 10_000;

/** A pane's part of its window once that is evened out, in fractions of the window's sides. */
export interface Share extends Size {
  left: number;
  top: number;
}

/** By the panes' ids in tmux. */
export function sharesOf(cell: Cell, share: Share = { left: 0, top: 0, width: 1, height: 1 }): Map<string, Share> {
  const { direction, children, pane } = cell;
  if (!direction) return new Map([[`%${pane}`, share]]);
  const [start, side] = direction === "across" ? ["left", "width"] as const : ["top", "height"] as const;
  let edge = share[start];
  return new Map(children.flatMap((child) => {
    const part = { ...share, [start]: edge, [side]: share[side] * span(child, direction) / span(cell, direction) };
    edge += part[side];
    return [...sharesOf(child, part)];
  }));
}

/**
 * Makes each window as large as it can be with every pane within its room. A window that a client shows keeps that
 * client's size, and one that is the user's own, with an adopted pane, is left alone.
 */
export async function fitPanes(context: Context, rooms: readonly { pane: Pane; room: Size }[]): Promise<void> {
  for (const [window, members] of Map.groupBy(rooms, ({ pane }) => pane.window)) {
    const layout = await layoutOf(context, window);
    const shares = sharesOf(layout);
    const length = (side: keyof Size, count: number): number => {
      const limits = members.map(({ pane, room }) => (room[side] + 1) / (shares.get(pane.id)?.[side] ?? 1));
      return Math.min(LONGEST_SIDE, Math.max((SMALLEST[side] + 1) * count, Math.round(Math.min(...limits))));
    };
    // Each pane has a border above it, and all but the last in a row have one to the right.
    const size = { width: length("width", span(layout, "across")) - 1, height: length("height", span(layout, "down")) };
    if (formatLayout(evenOut(layout, size)) === formatLayout(layout)) continue;
    const isFree = allOf(equals("session_attached", "0"), equals("window_active_clients", "0"), "#{@ag_grid}");
    const resize = [expectSize(window, size), ...resizeOnce(window, size), ["display", "-p", "resized"]];
    if (await context.tmux.run([when(window, isFree, resize)])) await equalize(context, window);
  }
}

// Sizes a grid's window for a viewer that is no tmux client.
import type { Context } from "../../platform/context.ts";
import { allOf, equals, when } from "../../platform/tmux/syntax.ts";
import type { Pane } from "../panes/listing.ts";
import { resizeOnce } from "./create.ts";
import { type Size, span } from "./layout.ts";
import { equalize, expectSize, layoutOf } from "./window.ts";

/** Agents stay at this size when the viewer has gone, and their dialogs must still be readable then. */
const SMALLEST: Size = { width: 60, height: 20 };
/** tmux's limit. */
const LONGEST_SIDE = 10_000;

/**
 * Makes the smallest pane of each window this size. A window that a client shows keeps that client's size, and one that
 * is the user's own, with an adopted pane, is left alone.
 */
export async function fitPanes(context: Context, panes: readonly Pane[], wanted: Size): Promise<void> {
  for (const window of new Set(panes.map((pane) => pane.window))) {
    const layout = await layoutOf(context, window);
    const length = (side: keyof Size, count: number): number =>
      Math.min(LONGEST_SIDE, (Math.max(SMALLEST[side], wanted[side]) + 1) * count);
    // Each pane has a border above it, and all but the last in a row have one to the right.
    const size = { width: length("width", span(layout, "across")) - 1, height: length("height", span(layout, "down")) };
    if (size.width === layout.width && size.height === layout.height) continue;
    const isFree = allOf(equals("session_attached", "0"), equals("window_active_clients", "0"), "#{@ag_grid}");
    const resize = [expectSize(window, size), ...resizeOnce(window, size), ["display", "-p", "resized"]];
    if (await context.tmux.run([when(window, isFree, resize)])) await equalize(context, window);
  }
}

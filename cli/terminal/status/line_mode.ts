import type { Context } from "../../platform/context.ts";
import { isInLineMode } from "../../platform/line_mode.ts";
import { onPane, type Pane } from "../panes/listing.ts";

/** Whether the pane's terminal is in line mode, which buffers input until Enter. */
export async function readsLines(context: Context, pane: Pane): Promise<boolean> {
  const terminal = await context.tmux.run([onPane(pane, [["display", "-p", "-t", pane.id, "#{pane_tty}"]])]);
  return await isInLineMode(terminal.trim());
}

import { parseScreen, type Screen } from "../../agents/screen.ts";
import type { Context } from "../../platform/context.ts";
import { PRINTED_BEFORE, rowFormat } from "../../platform/tmux/client.ts";
import { onPane, type Pane } from "../panes/listing.ts";

/** An input box can be taller than a short pane. */
const SCROLLBACK_LINES = 30;

export interface Capture {
  screen: Screen;
  width: number;
  title: string;
  cwd: string;
  foregroundCommand: string;
}

const ROWS = rowFormat({
  capture: PRINTED_BEFORE,
  pane: "pane_id",
  width: "pane_width",
  height: "pane_height",
  cursor: "?cursor_flag,#{cursor_y},",
  title: "pane_title",
  cwd: "pane_current_path",
  command: "pane_current_command",
});

/** The screens of some panes, by pane id, in one tmux call. A pane that has just closed is left out. */
export async function capturePanes(context: Context, panes: readonly Pane[]): Promise<Map<string, Capture>> {
  const output = await context.tmux.run(panes.map((pane) =>
    onPane(pane, [
      ["capture-pane", "-p", "-e", "-S", String(-SCROLLBACK_LINES), "-t", pane.id],
      ["display", "-p", "-t", pane.id, ROWS.format],
    ])
  ));
  return new Map(
    ROWS.parse(output).map((row) => {
      const view = { height: Number(row.height), cursorRow: row.cursor ? Number(row.cursor) : undefined };
      const screen = parseScreen(row.capture, view);
      return [row.pane, {
        screen,
        width: Number(row.width),
        title: row.title,
        cwd: row.cwd,
        foregroundCommand: row.command,
      }];
    }),
  );
}

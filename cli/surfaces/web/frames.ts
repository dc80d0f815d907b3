import type { Context } from "../../platform/context.ts";
import { newId } from "../../platform/ids.ts";
import { onPane, type Pane } from "../../terminal/panes/listing.ts";

const FIELDS = "#{pane_width} #{pane_height} #{cursor_x} #{cursor_y} #{cursor_flag} #{keypad_cursor_flag} " +
  "#{&&:#{mouse_any_flag},#{mouse_sgr_flag}} #{history_size}";

export interface ScreenFrame {
  columns: number;
  rows: number;
  /** Escape sequences that draw the screen in a terminal of this size, replacing its contents. */
  text: string;
  /** Its program has enabled mouse reporting, and so handles the wheel itself. */
  takesWheel: boolean;
  hasHistory: boolean;
}

function frameOf(fields: readonly string[], lines: readonly string[]): ScreenFrame {
  const [columns = 0, rows = 0, x = 0, y = 0, hasCursor, hasApplicationKeys, mouse, history] = fields.map(Number);
  const mode = (number: number, isOn: number | undefined): string => `\x1b[?${number}${isOn ? "h" : "l"}`;
  // tmux carries colours on from line to line, so nothing is erased between them.
  const body = lines.slice(0, rows).map((line, at) => `\x1b[${at + 1}H${line}`).join("");
  return {
    columns,
    rows,
    takesWheel: Boolean(mouse),
    hasHistory: Boolean(history),
    text: `\x1b[m\x1b[H\x1b[J${body}\x1b[${y + 1};${x + 1}H${mode(25, hasCursor)}${mode(1, hasApplicationKeys)}`,
  };
}

/** What panes show now, with colours, by their agents' ids. No client is attached, so no size changes. */
export async function captureScreens(context: Context, panes: readonly Pane[]): Promise<Map<string, ScreenFrame>> {
  const mark = `~${newId(10)}`;
  const output = await context.tmux.run(
    panes.map((pane) =>
      onPane(pane, [["display", "-p", "-t", pane.id, `${mark}${pane.record.id} ${FIELDS}`], [
        "capture-pane",
        "-p",
        "-e",
        "-N",
        "-t",
        pane.id,
      ]])
    ),
  );
  return new Map(
    output.split(mark).slice(1).map((part) => {
      const [head = "", ...lines] = part.split("\n");
      const [id = "", ...fields] = head.split(" ");
      return [id, frameOf(fields, lines)];
    }),
  );
}

import type { Context } from "../../platform/context.ts";
import { unlessMissing } from "../../platform/files.ts";
import { onPane, type Pane } from "../panes/listing.ts";
import { callerAmong } from "../panes/targets.ts";

export async function closePanes(context: Context, panes: readonly Pane[]): Promise<void> {
  // Closing the caller's own pane hangs up on this process, which still has work to finish.
  if (callerAmong(context, panes)) Deno.addSignalListener("SIGHUP", () => {});
  await context.tmux.run(panes.map((pane) => onPane(pane, [["kill-pane", "-t", pane.id]])));
  for (const { record } of panes) unlessMissing(() => Deno.writeTextFileSync(context.state.closedFile(record.id), ""));
}

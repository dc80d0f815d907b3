import type { Context } from "../../platform/context.ts";
import { namesIn, statOf } from "../../platform/files.ts";
import { markRemoved } from "../panes/records.ts";
import { lockLaunches } from "./tmux_sessions.ts";

/** Ends the panes that still wait for their script, because the command that made them was killed. */
export async function endAbandonedStarts(context: Context): Promise<void> {
  const { state, store } = context;
  using _lock = await lockLaunches(context);
  for (const id of namesIn(state.agentFolder("")).filter((id) => statOf(state.startFifo(id))?.isFifo)) {
    markRemoved(store, [id]);
    // Opening for both reading and writing never blocks, and closing gives the pane's shell an empty script.
    using _fifo = Deno.openSync(state.startFifo(id), { read: true, write: true });
    Deno.removeSync(state.agentFolder(id), { recursive: true });
  }
}

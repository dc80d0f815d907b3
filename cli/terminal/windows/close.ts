import type { Context } from "../../platform/context.ts";
import { unlessMissing } from "../../platform/files.ts";
import { ProcessTable } from "../../platform/processes/table.ts";
import { delay } from "../../platform/time.ts";
import { endOrphans, openPrompts } from "../delivery/prompts.ts";
import { forgetArrangement, recordArrangements } from "../panes/arrangements.ts";
import { listPanes, onPane, type Pane } from "../panes/listing.ts";
import { callerAmong } from "../panes/targets.ts";
import { lockPlacement } from "./place.ts";
import { equalize } from "./window.ts";

export async function closePanes(context: Context, panes: readonly Pane[]): Promise<void> {
  // Closing the caller's own pane hangs up on this process, which still has work to finish.
  if (callerAmong(context, panes)) Deno.addSignalListener("SIGHUP", () => {});
  await context.tmux.run(panes.map((pane) => onPane(pane, [["kill-pane", "-t", pane.id]])));
  for (const { record } of panes) unlessMissing(() => Deno.writeTextFileSync(context.state.closedFile(record.id), ""));
}

/** How long the programs of a closed pane get to end, before they are killed. */
const HANG_UP_MS = 3000;
/** A process can start another while it is being killed. */
const SWEEPS = 5;

/** Waits for processes that have been told to end, and kills those that take too long. */
export async function untilEnded(pids: readonly number[]): Promise<void> {
  const alive = (): number[] => {
    const { source } = new ProcessTable();
    return pids.filter((pid) => source.info(pid));
  };
  for (const deadline = Date.now() + HANG_UP_MS; alive().length > 0 && Date.now() < deadline;) await delay(25);
  for (const pid of alive()) unlessMissing(() => Deno.kill(pid, "SIGKILL"));
}

/** Closes a pane for good, and ends all its processes. Unlike after `kill`, `restore --last` does not bring it back. */
export async function stopPane(context: Context, pane: Pane): Promise<void> {
  const isOwn = pane.id === context.tmux.callerPane;
  const pids = isOwn ? [] : new ProcessTable().descendantsOf(pane.pid).map(({ pid }) => pid);
  const open = openPrompts(context);
  {
    using _placing = await lockPlacement(context);
    await closePanes(context, [pane]);
  }
  await untilEnded(pids);
  const allPanes = await listPanes(context);
  endOrphans(context, open, allPanes);
  // A grid must not be restored with a pane whose worktree has gone.
  recordArrangements(context.store, allPanes);
  if (allPanes.some(({ window }) => window === pane.window)) await equalize(context, pane.window);
  if (!allPanes.some(({ record }) => record.grid.id === pane.record.grid.id)) {
    forgetArrangement(context.store, pane.record.grid.id);
  }
}

/** Kills what agents have started that has left their panes, such as a daemon. It still carries their id. */
export function killLeftovers(ids: readonly string[]): void {
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    const { source } = new ProcessTable();
    const left = source.all().filter(({ pid }) =>
      pid !== Deno.pid && ids.includes(source.environment(pid)?.AGENTGRID_AGENT_ID ?? "")
    );
    if (left.length === 0) return;
    for (const { pid } of left) unlessMissing(() => Deno.kill(pid, "SIGKILL"));
  }
}

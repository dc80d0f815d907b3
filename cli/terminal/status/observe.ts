import type { Context } from "../../platform/context.ts";
import { unlessMissing } from "../../platform/files.ts";
import { TmuxError } from "../../platform/tmux/client.ts";
import { recordArrangements } from "../panes/arrangements.ts";
import { logConversation } from "../panes/conversation_log.ts";
import { listPanes, type Pane } from "../panes/listing.ts";
import { saveNotes } from "../panes/records.ts";
import type { LiveAgent } from "./conversations.ts";
import { gather } from "./gather.ts";
import { isFollowed, type PaneObservation } from "./observation.ts";
import { borderUpdate } from "./publish.ts";
import { needsPolling } from "./statuses.ts";
import { ensureWatcher, markFollowed } from "./watcher_start.ts";

/** The status of some panes, with no effect on them, on tmux or on the store. */
export async function inspect(
  context: Context,
  panes: readonly Pane[],
  allPanes: readonly Pane[],
): Promise<PaneObservation[]> {
  return (await gather(context, panes, { allPanes, isReadOnly: true })).observations;
}

/** Like `inspect`, and it also stores what it learns and updates the panes' borders. */
export async function observe(
  context: Context,
  panes: readonly Pane[],
  allPanes: readonly Pane[],
): Promise<PaneObservation[]> {
  const { observations, learned } = await gather(context, panes, { allPanes, isReadOnly: false });
  for (const { pane, agent, evidence } of observations) {
    if (agent) continueIfSuspended(agent);
    const id = evidence?.kind === "agent" && evidence.lastTurn ? agent?.conversation : undefined;
    if (!agent || !id || id === pane.record.spoken_in) continue;
    logConversation(context.store, pane, { ...agent.probe, id, adapter: agent.adapter.name });
    learned.set(pane, { ...learned.get(pane), spoken_in: id });
  }
  if (learned.size > 0) {
    context.store.transaction(() => learned.forEach((notes, pane) => saveNotes(context.store, pane.record, notes)));
  }
  await context.tmux.run(observations.flatMap((observation) => borderUpdate(context, observation)));
  // Only now that tmux has answered is it sure that the agent did not go in a crash.
  for (const { pane: { record }, foreground } of observations) {
    const { manual } = record;
    if (manual && !manual.hasLeft && foreground.kind !== "agent") {
      saveNotes(context.store, record, { manual: { ...manual, hasLeft: true } });
    }
  }
  return observations;
}

/**
 * What a command does before anything else: it looks at the whole grid of each pane that it is about, so that a
 * change which gave no signal is recorded, and starts the watcher if any agent is working.
 */
export async function observeGrids(
  context: Context,
  panes: readonly Pane[],
  allPanes: readonly Pane[],
): Promise<PaneObservation[]> {
  if (allPanes.length > 0) recordArrangements(context.store, allPanes);
  const grids = new Set(panes.map((pane) => pane.record.grid.id));
  const observations = await observe(context, allPanes.filter((pane) => grids.has(pane.record.grid.id)), allPanes);
  const inMotion = observations.filter((observation) => isFollowed(observation) && needsPolling(observation.status));
  // A pane that a failed watcher left awake would wake no other, and its prompts would wait for ever.
  if (inMotion.length > 0 || observations.some(({ pane }) => pane.published.awake)) {
    await ensureWatcher(context, inMotion.flatMap(({ pane }) => markFollowed(pane)));
  }
  const byPane = new Map(observations.map((observation) => [observation.pane, observation]));
  return panes.flatMap((pane) => byPane.get(pane) ?? []);
}

/** A fresh look at agents by id, in the grid's order. Those whose panes have closed are left out. */
export async function observeAgents(context: Context, ids: readonly string[]): Promise<PaneObservation[]> {
  const allPanes = await listPanes(context);
  return await observeGrids(context, allPanes.filter((pane) => ids.includes(pane.record.id)), allPanes);
}

/** For agents that have just been started. A pane outlives its program, so with none left, tmux has died. */
export async function observeStarted(context: Context, ids: readonly string[]): Promise<PaneObservation[]> {
  const observations = await observeAgents(context, ids);
  if (observations.length === 0 && ids.length > 0) {
    throw new TmuxError("the new panes are gone, as if the server exited");
  }
  return observations;
}

/** Ctrl-Z stops an agent that has no shell above it to say `fg` to. tmux undoes that for its own children too. */
function continueIfSuspended({ probe: { pids, processes, marks, screen, box }, isManual }: LiveAgent): void {
  if (isManual || marks.pasteMode) return;
  // The kernel ignores the agent's own SIGTSTP here, and the agent waits to be continued all the same.
  const shown = screen.lines.slice(screen.top).join("");
  const looksSuspended = !box && marks.pasteModeAt !== undefined && (shown === "" || /suspended\b.*\bfg\b/.test(shown));
  for (const pid of pids.filter((pid) => looksSuspended || processes.info(pid)?.isStopped)) {
    unlessMissing(() => Deno.kill(pid, "SIGCONT"));
  }
}

// The setting `sleep_after`. The timers are tmux's own, so no process of ours waits for them.
import type { Context } from "../platform/context.ts";
import { messageOf } from "../platform/errors.ts";
import { readText, replaceFile } from "../platform/files.ts";
import { newId } from "../platform/ids.ts";
import { loadConfig } from "../settings/config.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { runInBackground } from "../terminal/status/watcher_start.ts";

/** tmux cannot cancel a timer. Only the latest for an agent counts, and this file names it. */
function timerFile({ state }: Context, id: string): string {
  return `${state.sleepFile(id)}_timer`;
}

export function isLatestTimer(context: Context, id: string, timer: string): boolean {
  return readText(timerFile(context, id)) === timer;
}

export async function startSleepTimer(context: Context, id: string, delayMs: number): Promise<void> {
  const timer = newId(8);
  replaceFile(timerFile(context, id), timer);
  await context.tmux.run([runInBackground(context, ["_sleep", id, timer], { delayMs })]);
}

/** For the agents that the watcher has stopped following. A failure must not stop the watcher. */
export async function startSleepTimers(context: Context, observations: readonly PaneObservation[]): Promise<void> {
  const resting = observations.filter(({ pane, agent, status }) =>
    agent && pane.published.sleep === "able" && (status === "idle" || status === "done")
  );
  try {
    const afterMs = resting.length > 0 ? (await loadConfig(context)).sleepAfterMs : Infinity;
    for (const { pane } of afterMs < Infinity ? resting : []) await startSleepTimer(context, pane.record.id, afterMs);
  } catch (error) {
    context.notice?.(`no timer was set for sleep_after: ${messageOf(error)}`);
  }
}

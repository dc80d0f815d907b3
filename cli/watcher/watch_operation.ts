import * as z from "zod/mini";
import { startSleepTimers } from "../conversations/sleep_timer.ts";
import type { Context } from "../platform/context.ts";
import { runIfElected } from "../platform/election.ts";
import { asAgentgridError, classifyFileError, messageOf } from "../platform/errors.ts";
import { statOf } from "../platform/files.ts";
import { defineOperation } from "../platform/operation.ts";
import { delay } from "../platform/time.ts";
import { TmuxError } from "../platform/tmux/client.ts";
import { handleTeamRequests } from "../team/handle_requests.ts";
import { isAboutToRun, needsPerson } from "../terminal/delivery/obstacles.ts";
import { endOrphans, isDue, isPending, openPrompts, type Prompt } from "../terminal/delivery/prompts.ts";
import { listPanes, type Pane } from "../terminal/panes/listing.ts";
import { Changes } from "../terminal/status/changes.ts";
import { isFollowed, type PaneObservation } from "../terminal/status/observation.ts";
import { observe } from "../terminal/status/observe.ts";
import { needsPolling } from "../terminal/status/statuses.ts";
import { markFollowed, markUnfollowed, rearmWatcherStart, watcherLocks } from "../terminal/status/watcher_start.ts";
import { Alerter } from "./alerter.ts";
import { PromptDeliverer } from "./deliverer.ts";

/** A wake-up can come before the evidence that it is about. */
const LINGER_MS = 800;
/** A wake-up is swallowed while a pane is marked as followed, so we look on for a while after unmarking it. */
const LAST_LOOK_MS = 600;
const PAUSE_MS_FOR_EACH = 4;
const LOG_CAP_BYTES = 1024 * 1024;
const FULL_DISK_RETRY_MS = 1000;

function isUnderWay(prompt: Prompt): boolean {
  return prompt.status === null && prompt.state !== "unconfirmed" && isDue(prompt);
}

function needsWatching(pane: Pane, open: readonly Prompt[]): boolean {
  return pane.published.awake !== "" || open.some((prompt) => prompt.agent_id === pane.record.id && isUnderWay(prompt));
}

function isActive(observation: PaneObservation, open: readonly Prompt[]): boolean {
  return (isFollowed(observation) && needsPolling(observation.status)) || isAboutToRun(observation) ||
    open.some((prompt) => prompt.agent_id === observation.pane.record.id && isUnderWay(prompt));
}

/** Keeps borders true and prompts moving until no pane is working. One round is one batch of tmux calls. */
async function follow(context: Context): Promise<void> {
  const deliverer = new PromptDeliverer(context);
  const alerter = new Alerter(context);
  using changes = new Changes(context);
  const followed = new Map<string, { activeAt: number; isLetGo: boolean }>();
  while (true) {
    const filed = openPrompts(context);
    const allPanes = await listPanes(context);
    const open = endOrphans(context, filed, allPanes);
    // Most runs have no mission that waits, and then load none of that code.
    if (!open.every(isDue)) await (await import("./missions.ts")).advanceMissions(context, open);
    const now = Date.now();
    for (const pane of allPanes.filter((pane) => needsWatching(pane, open))) {
      if (followed.get(pane.record.id)?.isLetGo ?? true) {
        followed.set(pane.record.id, { activeAt: now, isLetGo: false });
      }
    }
    const panes = allPanes.filter(({ record }) => followed.has(record.id));
    if (panes.length === 0) return;

    // A team's folder is the agents' to write, and no trouble there may stop a prompt.
    const hasDropped = await handleTeamRequests(context, allPanes).catch((error) =>
      context.notice?.(`a dropped file was not handled: ${messageOf(error)}`)
    );
    const observations = await observe(context, panes, allPanes);
    await deliverer.advance(observations, open.filter(isDue));
    const unsettled = await alerter.review(
      observations,
      (pane) =>
        open.some((prompt) =>
          prompt.agent_id === pane.record.id && isDue(prompt) && isPending(prompt) && !needsPerson(prompt.hold)
        ),
    );
    const atRest: PaneObservation[] = [];
    await context.tmux.run(observations.flatMap((observation) => {
      const { id } = observation.pane.record;
      const activeAt = isActive(observation, open) || hasDropped || unsettled.includes(observation)
        ? Date.now()
        : followed.get(id)?.activeAt ?? now;
      const restMs = now - activeAt;
      if (restMs > LINGER_MS + LAST_LOOK_MS && !observation.pane.published.awake) {
        followed.delete(id);
        atRest.push(observation);
        return [];
      }
      followed.set(id, { activeAt, isLetGo: restMs > LINGER_MS });
      return restMs > LINGER_MS ? markUnfollowed(observation.pane) : markFollowed(observation.pane);
    }));

    if (atRest.length > 0) await startSleepTimers(context, atRest);

    const isDelivering = open.some((prompt) => isPending(prompt) && !prompt.hold);
    // No event marks the end of a pane's lingering, or of a slash command.
    const isSettling = unsettled.length > 0 ||
      observations.some(({ pane, status }) =>
        !needsPolling(status) && !open.some((prompt) => prompt.agent_id === pane.record.id && prompt.hold === "draft")
      );
    // With nothing at work it only lingers, which must not keep a server of many panes busy.
    if (!observations.some((observation) => isActive(observation, open))) {
      await delay((allPanes.length - 1) * PAUSE_MS_FOR_EACH);
    }
    await changes.next(observations, { isEager: isDelivering, isSettling });
  }
}

/** Nothing would wake a watcher that gave up on a full disk, and what is queued has been promised. */
async function followThroughFullDisk(context: Context): Promise<void> {
  while (true) {
    try {
      return await follow(context);
    } catch (error) {
      const { message } = asAgentgridError(error);
      if (classifyFileError(message)?.code !== "disk_full") throw error;
      context.notice?.(`${message}; trying again`);
      await delay(FULL_DISK_RETRY_MS);
    }
  }
}

async function hasWork(context: Context): Promise<boolean> {
  rearmWatcherStart(context);
  const open = openPrompts(context);
  return (await listPanes(context)).some((pane) => needsWatching(pane, open));
}

async function watch(context: Context): Promise<void> {
  const job = { work: () => followThroughFullDisk(context), hasMoreWork: () => hasWork(context) };
  if (!await runIfElected(watcherLocks(context), job)) context.state.notifyChange();
}

export default defineOperation({
  effect: "write",
  input: z.object({}),
  async run(context): Promise<object> {
    const { state } = context;
    // The state folder has been removed from under a grid that is still open.
    if (!statOf(state.database)) return {};
    if ((statOf(state.watcherLog)?.size ?? 0) > LOG_CAP_BYTES) Deno.truncateSync(state.watcherLog);
    await watch(context).catch((error) => {
      if (!(error instanceof TmuxError && error.serverIsDown)) throw error;
    });
    return {};
  },
  present: () => [],
});

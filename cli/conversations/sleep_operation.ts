import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { EXIT } from "../platform/errors.ts";
import { defineOperation, described } from "../platform/operation.ts";
import type { View } from "../platform/view.ts";
import { loadConfig } from "../settings/config.ts";
import { wake } from "../terminal/delivery/keys.ts";
import { refuseSelf } from "../terminal/leads/guards.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { isAsleep, listPanes, onPane, type Pane } from "../terminal/panes/listing.ts";
import { selectPanes } from "../terminal/panes/targets.ts";
import { START_UP_MS } from "../terminal/status/derive.ts";
import { type Agent, describe } from "../terminal/status/describe.ts";
import { observeAgents, observeGrids } from "../terminal/status/observe.ts";
import { observeUntil } from "../terminal/status/until.ts";
import { canEverSleep, putToSleep } from "./sleep.ts";
import { isLatestTimer, startSleepTimer } from "./sleep_timer.ts";

/** How soon an agent that had to stay awake is looked at again, at the most. */
const RETRY_MS = 300_000;

const INPUT = z.object({
  target: described(z.string(), "Panes: positions, labels or ids with commas between, or `all`"),
  grid: GRID,
});

interface Sleeper extends Agent {
  /** Why it is still awake. */
  refusal: string | null;
}

export const sleepOperation = defineOperation({
  effect: "write",
  details: "Its pane, label and conversation stay. A prompt, mail or a key wakes it. One that is at work, or has a " +
    "draft, a dialog or a background job, stays awake. The setting `sleep_after` does this by itself.",
  input: INPUT,
  commandLine: { arguments: ["target"], examples: ["sleep all"] },

  async run(context, input): Promise<{ panes: Sleeper[] }> {
    const allPanes = await listPanes(context);
    const chosen = selectPanes(context, allPanes, input);
    refuseSelf(context, chosen, "put to sleep");
    const isAll = input.target.trim().toLowerCase() === "all";
    const ids = (await observeGrids(context, chosen, allPanes))
      .filter((observation) => !isAll || observation.foreground.kind === "agent").map(({ pane }) => pane.record.id);
    const refusals = await Promise.all(ids.map((id) => putToSleep(context, id)));
    const agents = describe(await observeAgents(context, ids));
    return { panes: agents.map((agent) => ({ ...agent, refusal: refusals[ids.indexOf(agent.id)] ?? null })) };
  },
  present: ({ panes }): View =>
    panes.length === 0
      ? ["The grid has no agent."]
      : panes.map(({ label, refusal }) =>
        refusal ? { text: `${label} stays awake: ${refusal}`, tone: "attention" } : `${label} is asleep`
      ),
  exitCode: ({ panes }) => panes.some(({ refusal }) => refusal) ? EXIT.failed : EXIT.ok,
});

async function wakeAndWait(context: Context, pane: Pane): Promise<void> {
  const limitMs = START_UP_MS;
  await observeUntil(context, pane, { isReached: (now) => now.pane.published.sleep !== "stopping", limitMs });
  await wake(context, pane);
  await observeUntil(context, pane, { isReached: (now) => !isAsleep(now.pane) && now.status !== "starting", limitMs });
}

export const wakeOperation = defineOperation({
  effect: "write",
  details: "It returns once they are ready. A prompt wakes an agent too, so this is only to save the wait.",
  input: INPUT,
  commandLine: { arguments: ["target"] },

  async run(context, input): Promise<{ panes: Agent[] }> {
    const chosen = selectPanes(context, await listPanes(context), input);
    // One that something else has just woken is not ready either.
    const awaited = chosen.filter((pane) => isAsleep(pane) || pane.published.status === "starting");
    await Promise.all(awaited.map((pane) => wakeAndWait(context, pane)));
    return { panes: describe(await observeAgents(context, chosen.map(({ record }) => record.id))) };
  },
  present: ({ panes }) =>
    panes.map(({ label, status, reason }) => `${label} is ${status}${reason ? `: ${reason}` : ""}`),
  exitCode: ({ panes }) =>
    panes.some(({ asleep, status, exit_code }) => asleep || status === "starting" || exit_code !== null)
      ? EXIT.failed
      : EXIT.ok,
});

/** Somebody has it in front of them, or is scrolling through it. */
async function isLookedAt({ tmux }: Context, pane: Pane): Promise<boolean> {
  const format = "#{||:#{pane_in_mode},#{&&:#{pane_active},#{window_active_clients}}}";
  return (await tmux.run([onPane(pane, [["display", "-p", "-t", pane.id, format]])])).trim() === "1";
}

export const timerOperation = defineOperation({
  effect: "write",
  input: z.object({ id: z.string(), timer: z.string() }),
  commandLine: { arguments: ["id", "timer"] },

  async run(context, { id, timer }): Promise<object> {
    if (!isLatestTimer(context, id, timer)) return {};
    const [{ sleepAfterMs }, [observation]] = [await loadConfig(context), await observeAgents(context, [id])];
    // The watcher sets a new timer when an agent that is at work comes to rest.
    const isAtRest = observation?.status === "idle" || observation?.status === "done";
    if (!isAtRest || !canEverSleep(observation) || sleepAfterMs === Infinity) return {};
    const leftMs = observation.since + sleepAfterMs - Date.now();
    if (leftMs > 0) await startSleepTimer(context, id, leftMs);
    else if (await isLookedAt(context, observation.pane) || await putToSleep(context, id)) {
      await startSleepTimer(context, id, Math.min(sleepAfterMs, RETRY_MS));
    }
    return {};
  },
  present: () => [],
});

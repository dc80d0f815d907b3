// Stops sub-agents that outlast the turn. The key that interrupts a turn does not reach them.
import type { Context } from "../../platform/context.ts";
import type { PaneObservation } from "../status/observation.ts";
import { observeUntil } from "../status/until.ts";
import { KEY_GAP_MS, REACTION_MS, SHOWN_BY_MS } from "./dialog_keys.ts";
import { pressKeys } from "./keys.ts";

/** The most threads of one agent that are checked for work. */
const MAX_THREADS = 24;

/** Whether it is running only because its sub-agents are. */
export function waitsForSubAgents({ status, evidence, agent }: PaneObservation): boolean {
  if (status !== "running" || evidence?.kind !== "agent" || !agent?.adapter.terminal.keyboard.subAgentKeys) {
    return false;
  }
  const { workingSubAgents, lastTurn } = evidence;
  return agent.adapter.terminal.countWorkingSubAgents ? workingSubAgents > 0 : (lastTurn?.outcome ?? "open") !== "open";
}

function showsWork({ evidence }: PaneObservation): boolean {
  return evidence?.kind === "agent" && evidence.signal?.activity === "working";
}

/** Returns the last observation, or undefined if the pane has closed. */
export async function stopSubAgents(
  context: Context,
  first: PaneObservation,
  isOver: (now: PaneObservation) => boolean,
): Promise<PaneObservation | undefined> {
  const { stop = [], threads } = first.agent?.adapter.terminal.keyboard.subAgentKeys ?? {};
  const waitUntil = (
    isReached: (now: PaneObservation) => boolean,
    limitMs: number,
  ): Promise<PaneObservation | undefined> => observeUntil(context, first.pane, { isReached, limitMs });
  let now: PaneObservation | undefined = first;
  if (!threads) {
    // The agent asks for the keys a second time, as confirmation.
    for (const limitMs of [KEY_GAP_MS, SHOWN_BY_MS]) {
      if (now && !isOver(now) && await pressKeys(context, now, stop)) now = await waitUntil(isOver, limitMs);
    }
    return now;
  }
  // In a box with text, these keys would move the cursor.
  for (let place = 1; place <= MAX_THREADS && now && !isOver(now) && now.agent?.probe.box?.text === ""; place++) {
    if (!await pressKeys(context, now, Array(place).fill(threads.next))) break;
    now = await waitUntil(showsWork, REACTION_MS);
    if (!now) break;
    // Stop and switch back in one call, or a queued prompt could be pasted into the thread that has just stopped.
    await pressKeys(context, now, [...showsWork(now) ? stop : [], ...Array(place).fill(threads.previous)]);
    now = await waitUntil(isOver, REACTION_MS);
  }
  return now;
}

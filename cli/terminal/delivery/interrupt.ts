import { boxHolds } from "../../agents/text_match.ts";
import type { Context } from "../../platform/context.ts";
import type { PaneObservation } from "../status/observation.ts";
import { isAtRest, type Status } from "../status/statuses.ts";
import { observeUntil } from "../status/until.ts";
import { clearInput, PANE_CHANGED, pressKeys } from "./keys.ts";
import { openPrompts, recentPrompts, textOfMessage } from "./prompts.ts";
import { stopSubAgents, waitsForSubAgents } from "./sub_agents.ts";

/** How long a turn gets to stop, and a put-back prompt to be cleared. */
const STOP_MS = 10_000;

/** How long after the turn stops its prompt may still come back to the box. */
const PUT_BACK_MS = 500;

/** Two Escapes at once read as one key with Alt. */
const KEY_GAP_MS = 200;

/** On a busy machine an agent reads them at once all the same, so they are tried again. */
const ROUNDS = 3;

const PLAIN_STOP_MS = 1000;

const SETTLE_MS = 1000;

/** A model can make several calls at once, and each is asked about in turn. */
const MAX_REFUSALS = 8;

export interface Interruption {
  /** Null for an agent that is headless or on a pool. */
  pane: string | null;
  label: string;
  interrupted: boolean;
  status: Status;
  reason: string | null;
}

function outcome({ pane, status }: PaneObservation, interrupted: boolean, reason: string | null): Interruption {
  return { pane: pane.id, label: pane.label, interrupted, status, reason };
}

/** Only a prompt of ours is cleared, and only from a box that was empty: a person's text stays. */
async function clearOwnPrompt(context: Context, stopped: PaneObservation, text: string): Promise<void> {
  const boxOf = (observation: PaneObservation): string => observation.agent?.probe.box?.text ?? "";
  const placeholder = stopped.agent?.adapter.terminal.keyboard.pastePlaceholder;
  let observation = await observeUntil(context, stopped.pane, {
    isReached: (now) => boxOf(now) !== "",
    limitMs: PUT_BACK_MS,
  });
  const deadline = Date.now() + STOP_MS;
  while (
    observation?.status === "idle" && placeholder && boxHolds(boxOf(observation), text, placeholder) &&
    Date.now() < deadline
  ) {
    // A new paste in the box is the next prompt on its way in.
    if (observation.pane.published.pasted !== stopped.pane.published.pasted) return;
    const before = boxOf(observation);
    await clearInput(context, observation);
    observation = await observeUntil(context, stopped.pane, {
      isReached: (now) => boxOf(now) !== before,
      limitMs: PUT_BACK_MS,
    });
  }
}

async function interruptAgent(
  context: Context,
  running: PaneObservation,
  keys: readonly string[],
): Promise<Interruption> {
  const { pane } = running;
  const turn = recentPrompts(context.store, [pane.record.id], 1000)
    .findLast(({ state, status }) => state === "confirmed" && status === null);
  // A queued prompt can start the next turn before we see this one end.
  const isOver = (now: PaneObservation): boolean =>
    now.status !== "running" || now.pane.published.pasted !== pane.published.pasted;
  // Just after a turn begins, and just after it is stopped, an agent works while its transcript shows no open turn.
  const settle = (now: PaneObservation): Promise<PaneObservation | undefined> =>
    observeUntil(context, now.pane, { isReached: (now) => isOver(now) || !waitsForSubAgents(now), limitMs: SETTLE_MS });
  let observation = waitsForSubAgents(running) ? await settle(running) : running;
  const rounds = keys.length > 1 ? ROUNDS : 1;
  for (const [index, key] of Array.from({ length: rounds }, () => [...keys.entries()]).flat()) {
    // With its own turn over, the key would do something else.
    if (!observation || isOver(observation) || waitsForSubAgents(observation)) break;
    if (!await pressKeys(context, observation, [key])) return outcome(running, false, PANE_CHANGED);
    observation = await observeUntil(context, pane, {
      isReached: (now) => isOver(now) || waitsForSubAgents(now),
      limitMs: index < keys.length - 1 ? KEY_GAP_MS : STOP_MS / rounds,
    });
    if (observation && !isOver(observation) && waitsForSubAgents(observation)) observation = await settle(observation);
  }
  if (observation && !isOver(observation) && waitsForSubAgents(observation)) {
    observation = await stopSubAgents(context, observation, isOver);
  }
  if (!observation) return outcome({ ...running, status: "killed" }, true, "its pane closed");
  if (!isOver(observation)) return outcome(observation, false, "it did not stop");
  if (turn && !running.agent?.probe.box?.text) {
    await clearOwnPrompt(context, { ...observation, pane }, textOfMessage(context.store, turn.message_id));
  }
  return outcome(observation, true, null);
}

/** An agent can be at work on a prompt for a moment before it gives any sign of that. */
function isTurnBeginning(context: Context, { agent, status, pane }: PaneObservation): boolean {
  const prompts = agent ? openPrompts(context).filter(({ agent_id }) => agent_id === pane.record.id) : [];
  return prompts.some(({ state, hold, after }) =>
    hold === null && after === null && (state === "entered" || (isAtRest(status) && state !== "unconfirmed"))
  );
}

/** Ends the turn of an agent that goes on after a refusal. `asking` is the look at its dialog, which has been declined. */
export async function interruptAfterRefusal(context: Context, asking: PaneObservation): Promise<void> {
  const { agent, pane } = asking;
  if (!agent?.adapter.terminal.goesOnAfterRefusal) return;
  for (let round = 0; round < MAX_REFUSALS; round++) {
    const now = await observeUntil(context, pane, {
      isReached: ({ status }) => status !== "needs-input",
      limitMs: SETTLE_MS,
    });
    // A paste since then has begun the next turn.
    if (!now || isAtRest(now.status) || now.pane.published.pasted !== pane.published.pasted) return;
    if (now.status === "needs-input") await pressKeys(context, now, ["Escape"]);
    else await interruptAgent(context, now, agent.adapter.terminal.keyboard.interruptKeys);
  }
}

export async function interrupt(context: Context, seen: PaneObservation): Promise<Interruption> {
  const observation = isTurnBeginning(context, seen)
    ? await observeUntil(context, seen.pane, { isReached: (now) => !isTurnBeginning(context, now), limitMs: STOP_MS })
    : seen;
  if (!observation) return outcome({ ...seen, status: "killed" }, false, "its pane closed");
  const { status, agent, pane } = observation;
  if (status === "needs-input") {
    return outcome(observation, false, "it is at a dialog; decline that with `input --key Escape`");
  }
  if (status !== "running") return outcome(observation, false, "it is not in a turn");
  if (agent) return await interruptAgent(context, observation, agent.adapter.terminal.keyboard.interruptKeys);
  if (!await pressKeys(context, observation, ["C-c"])) return outcome(observation, false, PANE_CHANGED);
  // A plain program may take Ctrl-C and carry on, so that it still runs is no failure.
  const after = await observeUntil(context, pane, {
    isReached: (now) => now.status !== "running",
    limitMs: PLAIN_STOP_MS,
  });
  return outcome(after ?? observation, true, null);
}

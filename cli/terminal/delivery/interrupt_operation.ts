import * as z from "zod/mini";
import { boxHolds } from "../../agents/text_match.ts";
import type { Context } from "../../platform/context.ts";
import { EXIT } from "../../platform/errors.ts";
import { defineOperation } from "../../platform/operation.ts";
import { refuseSelf } from "../leads/guards.ts";
import { GRID, TARGET } from "../panes/inputs.ts";
import { listPanes } from "../panes/listing.ts";
import { selectPanes } from "../panes/targets.ts";
import type { Sighting } from "../status/observation.ts";
import { survey } from "../status/observe.ts";
import { BADGES, type Status } from "../status/statuses.ts";
import { observeUntil } from "../status/until.ts";
import { PANE_CHANGED, pressKeys, rubOut } from "./keys.ts";
import { recentPrompts, textOfMessage } from "./prompts.ts";
import { stopSubAgents, waitsForSubAgents } from "./sub_agents.ts";
import { worstCode } from "./waiting.ts";

/** How long a turn gets to stop, and a put-back prompt to be rubbed out. */
const STOP_MS = 10_000;
/** How long after the turn stops its prompt may still come back to the box. */
const PUT_BACK_MS = 500;
/** Two Escapes at once read as one key with Alt. */
const KEY_GAP_MS = 200;
const PLAIN_STOP_MS = 1000;
const SETTLE_MS = 1000;

interface Interruption {
  pane: string;
  label: string;
  interrupted: boolean;
  status: Status;
  reason: string | null;
}

function outcome({ pane, status }: Sighting, interrupted: boolean, reason: string | null): Interruption {
  return { pane: pane.id, label: pane.label, interrupted, status, reason };
}

/** Only a prompt of ours is rubbed out, and only from a box that was empty: a person's text stays. */
async function clearOwnPrompt(context: Context, stopped: Sighting, text: string): Promise<void> {
  const boxOf = (sighting: Sighting): string => sighting.agent?.probe.box?.text ?? "";
  const placeholder = stopped.agent?.adapter.keyboard.pastePlaceholder;
  let sighting = await observeUntil(context, stopped.pane, {
    isReached: (now) => boxOf(now) !== "",
    limitMs: PUT_BACK_MS,
  });
  const deadline = Date.now() + STOP_MS;
  while (
    sighting?.status === "idle" && placeholder && boxHolds(boxOf(sighting), text, placeholder) && Date.now() < deadline
  ) {
    // A new paste in the box is the next prompt on its way in.
    if (sighting.pane.published.pasted !== stopped.pane.published.pasted) return;
    const before = boxOf(sighting);
    await rubOut(context, sighting);
    sighting = await observeUntil(context, stopped.pane, {
      isReached: (now) => boxOf(now) !== before,
      limitMs: PUT_BACK_MS,
    });
  }
}

async function interruptAgent(context: Context, running: Sighting, keys: readonly string[]): Promise<Interruption> {
  const { pane } = running;
  const turn = recentPrompts(context.store, [pane.record.id], 1000)
    .findLast(({ state, status }) => state === "confirmed" && status === null);
  // A queued prompt can start the next turn before we see this one end.
  const isOver = (now: Sighting): boolean =>
    now.status !== "running" || now.pane.published.pasted !== pane.published.pasted;
  let sighting: Sighting | undefined = running;
  for (const [index, key] of keys.entries()) {
    // With its own turn over, the key would do something else.
    if (waitsForSubAgents(sighting)) break;
    if (!await pressKeys(context, sighting, [key])) return outcome(running, false, PANE_CHANGED);
    sighting = await observeUntil(context, pane, {
      isReached: (now) => isOver(now) || waitsForSubAgents(now),
      limitMs: index < keys.length - 1 ? KEY_GAP_MS : STOP_MS,
    });
    if (!sighting || isOver(sighting)) break;
  }
  if (sighting && !isOver(sighting) && waitsForSubAgents(sighting)) {
    // An agent that has just been stopped says for a moment that it still works.
    sighting = await observeUntil(context, pane, { isReached: isOver, limitMs: SETTLE_MS });
    if (sighting && !isOver(sighting)) sighting = await stopSubAgents(context, sighting, isOver);
  }
  if (!sighting) return outcome({ ...running, status: "killed" }, true, "its pane closed");
  if (!isOver(sighting)) return outcome(sighting, false, "it did not stop");
  if (turn && !running.agent?.probe.box?.text) {
    await clearOwnPrompt(context, { ...sighting, pane }, textOfMessage(context.store, turn.message_id));
  }
  return outcome(sighting, true, null);
}

async function interrupt(context: Context, sighting: Sighting): Promise<Interruption> {
  const { status, agent, pane } = sighting;
  if (status === "needs-input") {
    return outcome(sighting, false, "it is at a dialog; decline that with `input --key Escape`");
  }
  if (status !== "running") return outcome(sighting, false, "it is not in a turn");
  if (agent) return await interruptAgent(context, sighting, agent.adapter.keyboard.interruptKeys);
  if (!await pressKeys(context, sighting, ["C-c"])) return outcome(sighting, false, PANE_CHANGED);
  // A plain program may take Ctrl-C and carry on, so that it still runs is no failure.
  const after = await observeUntil(context, pane, {
    isReached: (now) => now.status !== "running",
    limitMs: PLAIN_STOP_MS,
  });
  return outcome(after ?? sighting, true, null);
}

export default defineOperation({
  effect: "write",
  details: "If the agent puts our prompt back in its box, that is cleared. Queued prompts stay, and go in next. " +
    "A plain program gets Ctrl-C. At a dialog it does nothing and exits 3.",
  input: z.object({ target: TARGET, grid: GRID }),
  commandLine: { arguments: ["target"] },
  tool: { details: "Queued prompts stay, and go in next." },

  async run(context, input): Promise<{ results: Interruption[] }> {
    const roster = await listPanes(context);
    const panes = selectPanes(context, roster, input);
    refuseSelf(context, panes, "interrupt");
    const sightings = await survey(context, panes, roster);
    return { results: await Promise.all(sightings.map((sighting) => interrupt(context, sighting))) };
  },
  present: ({ results }) => [{
    columns: ["Label", "Status", "Result"],
    rows: results.map(({ label, status, reason }) => [label, BADGES[status], reason ?? "interrupted"]),
  }],
  exitCode: ({ results }) =>
    worstCode(
      results.map(({ interrupted, status }) =>
        interrupted
          ? EXIT.ok
          : status === "needs-input"
          ? EXIT.needsPerson
          : status === "running"
          ? EXIT.failed
          : EXIT.ok
      ),
    ),
});

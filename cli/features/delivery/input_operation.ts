import * as z from "zod/mini";
import type { Context } from "../../platform/context.ts";
import { AgentgridError, usageError } from "../../platform/errors.ts";
import { newId } from "../../platform/ids.ts";
import { defineOperation, optionalText } from "../../platform/operation.ts";
import { refuseSelf, requireMayApprove } from "../leads/guards.ts";
import { GRID, TARGET } from "../panes/inputs.ts";
import { listPanes } from "../panes/roster.ts";
import { selectPanes } from "../panes/targets.ts";
import { type Agent, describe, presentAgents } from "../status/describe.ts";
import { type Sighting, survey, surveyAgents } from "../status/observe.ts";
import { withdrawReports } from "../status/reports.ts";
import { isAtRest } from "../status/statuses.ts";
import { observeUntil } from "../status/until.ts";
import { keyName, type Keystroke, parseKeystrokes } from "./keystrokes.ts";
import { PANE_CHANGED, paste, pressKeys } from "./keys.ts";
import { cutOffReason } from "./plain.ts";
import { openPrompts } from "./prompts.ts";

/** How long an agent gets to react to one keystroke on screen. */
const REACTION_MS = 1500;
/** Agents take keys that follow one another closely for a paste, in which Enter is a line break. */
const KEY_GAP_MS = 300;
/** Agents ignore keys for a moment after a dialog opens, in case they were meant for the input box. */
const NEW_DIALOG_MS = 800;
/** Codex reports a dialog at once, but draws it only a second or so after the last key. */
const DRAWN_BY_MS = 2500;
const ANSWERING_KEYS = ["Enter", "Escape", "C-c"];

function refuse(sighting: Sighting, why: string, hint: string): never {
  throw new AgentgridError("input_refused", `${sighting.pane.label} ${why}`, { hint });
}

function checkTakesInput(context: Context, sighting: Sighting): void {
  if (sighting.occupant.kind !== "agent") return;
  if (sighting.status === "running") {
    refuse(
      sighting,
      "is in a turn, where a key could answer a dialog that nobody has seen",
      "Use `send` to queue a prompt, or `interrupt` to stop the turn.",
    );
  }
  const isGoingIn = openPrompts(context).some(({ agent_id, state, hold }) =>
    agent_id === sighting.pane.record.id && (state === "pasted" || state === "entered") && !hold
  );
  if (isGoingIn && sighting.status !== "needs-input") refuse(sighting, "is taking a prompt", "Try again in a moment.");
}

/** In doubt, an agent's dialog is taken for one that grants something. A plain program's is only if it says so. */
function couldApprove({ status, reason, occupant, pane }: Sighting, [first, ...more]: readonly Keystroke[]): boolean {
  if (occupant.kind !== "agent" && !(occupant.kind === "command" && pane.record.program.traits.declared)) {
    return status === "needs-input" && /permission|approv|trust/i.test(reason ?? "");
  }
  const closesMenu = reason === "menu" && first !== undefined && "key" in first && first.key === "Escape" &&
    more.length === 0;
  return !isAtRest(status) && reason !== "question" && !closesMenu;
}

async function strike(context: Context, sighting: Sighting, stroke: Keystroke): Promise<void> {
  const isTaken = "key" in stroke
    ? await pressKeys(context, sighting, [stroke.key])
    : (await paste(context, [{ sighting, id: newId(10) }], { text: stroke.text, style: "keys" })).has(sighting.pane.id);
  if (!isTaken) refuse(sighting, `took nothing: ${PANE_CHANGED}`, "Check it with `agentgrid status`.");
}

function shown(sighting: Sighting): string {
  return sighting.agent?.probe.screen.lines.join("\n") ?? "";
}

function isDialogDrawn({ evidence }: Sighting): boolean {
  return evidence?.kind !== "agent" || evidence.rule?.activity === "blocked" || !evidence.box;
}

/** Lets a dialog that has only just opened become ready for keys. */
async function settleDialog(
  context: Context,
  first: Sighting,
  hasMovedOn: (sighting: Sighting) => boolean,
): Promise<Sighting | undefined> {
  const limitMs = first.since + DRAWN_BY_MS - Date.now();
  if (first.status !== "needs-input" || limitMs <= 0) return first;
  await observeUntil(context, first.pane, { isReached: (now) => hasMovedOn(now) || isDialogDrawn(now), limitMs });
  return await observeUntil(context, first.pane, { isReached: hasMovedOn, limitMs: NEW_DIALOG_MS });
}

/** One keystroke at a time, because a first one can close the dialog that the rest were meant for. */
async function typeIntoAgent(context: Context, first: Sighting, strokes: readonly Keystroke[]): Promise<void> {
  const hasMovedOn = ({ status, since }: Sighting): boolean =>
    status !== first.status || since > first.since + KEY_GAP_MS;
  let sighting = await settleDialog(context, first, hasMovedOn);
  if (!sighting || hasMovedOn(sighting)) {
    refuse(first, "left its dialog by itself", "Check it with `agentgrid status`.");
  }
  for (const stroke of strokes) {
    const before: Sighting = sighting;
    await strike(context, before, stroke);
    const settledAt = Date.now() + KEY_GAP_MS;
    sighting = await observeUntil(context, before.pane, {
      isReached: (now) => now.status !== before.status || (shown(now) !== shown(before) && Date.now() >= settledAt),
      limitMs: REACTION_MS,
    });
    if (!sighting?.agent || hasMovedOn(sighting)) return;
  }
}

async function typeIntoProgram(context: Context, sighting: Sighting, strokes: readonly Keystroke[]): Promise<void> {
  const text = strokes.map((stroke) => "text" in stroke ? stroke.text : "\n").join("");
  const cutOff = await cutOffReason(context, sighting, text);
  if (cutOff) refuse(sighting, `took nothing: ${cutOff}`, "Send shorter lines.");
  const [only] = strokes;
  await strike(context, sighting, only && "key" in only && only.key !== "Enter" ? only : { text });
  // Until the answer is complete the dialog is open, and queued prompts must stay out of it.
  if (!strokes.some((stroke) => "key" in stroke && ANSWERING_KEYS.includes(stroke.key))) return;
  withdrawReports(context.store, sighting.pane.record);
  context.state.ring();
}

export default defineOperation({
  effect: "write",
  details: "This is the one deliberate way to answer a dialog. It is refused while a known agent is in a turn. " +
    "If a key closes the dialog, the keys after it are not sent.",
  input: z.object({
    target: TARGET,
    text: optionalText("What to type. `\\n` is Enter, and `\\\\` a backslash"),
    key: optionalText("One key by its tmux name, such as Escape, Enter, Down, Tab or C-c"),
    grid: GRID,
  }),
  commandLine: { arguments: ["target"], text: "text", examples: ["input 2 'y\\n'", "input API --key Escape"] },
  tool: {
    details:
      "Use it to answer a question. A permission dialog is the user's to answer, unless their settings allow it.",
  },

  async run(context, input): Promise<{ panes: Agent[] }> {
    if (Boolean(input.text) === (input.key !== undefined)) {
      throw usageError("Give either text or --key", "For example: agentgrid input 2 --key Enter");
    }
    const strokes = input.key === undefined ? parseKeystrokes(input.text ?? "") : [{ key: keyName(input.key) }];
    const roster = await listPanes(context);
    const panes = selectPanes(context, roster, input);
    refuseSelf(context, panes, "type into");
    const sightings = await survey(context, panes, roster);
    for (const sighting of sightings) {
      checkTakesInput(context, sighting);
      if (couldApprove(sighting, strokes)) {
        await requireMayApprove(context, sighting.pane, sighting.reason ?? sighting.status);
      }
    }
    await Promise.all(
      sightings.map((sighting) => (sighting.agent ? typeIntoAgent : typeIntoProgram)(context, sighting, strokes)),
    );
    return { panes: describe(await surveyAgents(context, sightings.map(({ pane }) => pane.record.id))) };
  },
  present: ({ panes }) => presentAgents(panes),
});

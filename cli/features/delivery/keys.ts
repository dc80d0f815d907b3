// The only code that puts text or keys into a pane.
import type { Context } from "../../platform/context.ts";
import { newId } from "../../platform/ids.ts";
import { type Command, equals, setPaneOption } from "../../platform/tmux/syntax.ts";
import { OPTION } from "../panes/options.ts";
import { onPane, type Pane } from "../panes/roster.ts";
import type { Sighting } from "../status/observe.ts";

export const PANE_CHANGED = "the pane changed or takes no input, so nothing was typed";

/** What `paste` last recorded on a pane. */
export function lastPaste(pane: Pane): { id: string; at: number } {
  const [id = "", at] = pane.published.pasted.split(" ");
  return { id, at: Number(at ?? 0) };
}

/** Acts only if the program that we saw still has the pane, and prints the pane's id if so. */
function guarded({ pane, agent }: Sighting, commands: readonly Command[], ...more: string[]): Command {
  const conditions = [equals(OPTION.exit, pane.published.exit), "#{==:#{pane_input_off}#{pane_dead},00}", ...more];
  // Nothing wraps an agent that was started by hand, so its exit shows only here.
  if (agent?.isGuest) conditions.push(equals("pane_current_command", agent.foregroundCommand));
  // In copy mode keys never reach the program, and a paste loses its brackets.
  const leaveMode = ["copy-mode", "-q", "-t", pane.id];
  return onPane(pane, [leaveMode, ...commands, ["display", "-p", "-t", pane.id, "#{pane_id}"]], ...conditions);
}

function reached(output: string): Set<string> {
  return new Set(output.split("\n"));
}

/** A buffer, unlike a key, is not repeated to other panes under the user's `synchronize-panes`. */
function enter(pane: Pane): Command[] {
  const name = `agentgrid-enter-${pane.record.id}`;
  return [["set-buffer", "-b", name, "\r"], ["paste-buffer", "-d", "-b", name, "-t", pane.id]];
}

export interface Paste {
  sighting: Sighting;
  /** Recorded on the pane, in one step with the paste. */
  id: string;
}

/** How text goes in: to an agent's box, as a line for a plain program, or as if from the keyboard. */
export type PasteStyle = "box" | "line" | "keys";

/** Pastes one text into panes, in one step for each, and returns the ids of the panes that it reached. */
export async function paste(
  context: Context,
  pastes: readonly Paste[],
  { text, style }: { text: string; style: PasteStyle },
): Promise<Set<string>> {
  const name = `agentgrid-${newId(10)}`;
  const flags = { box: ["-p", "-r"], line: ["-p"], keys: [] }[style];
  const commands = pastes.map(({ sighting, sighting: { pane }, id }) => {
    const steps = [
      ["paste-buffer", ...flags, "-b", name, "-t", pane.id],
      ...(style === "line" ? enter(pane) : []),
      setPaneOption(pane.id, OPTION.pasted, `${id} ${Date.now()}`),
    ];
    return guarded(sighting, steps, `#{!=:#{=${id.length}:${OPTION.pasted}},${id}}`);
  });
  return reached(await context.tmux.runWithBuffer({ name, text }, commands));
}

export async function pressEnter(context: Context, sightings: readonly Sighting[]): Promise<Set<string>> {
  return reached(await context.tmux.run(sightings.map((sighting) => guarded(sighting, enter(sighting.pane)))));
}

/** Presses keys by their tmux names. */
export async function pressKeys(context: Context, sighting: Sighting, keys: readonly string[]): Promise<boolean> {
  const { id } = sighting.pane;
  const commands = [
    setPaneOption(id, "synchronize-panes", "off"),
    ["send-keys", "-t", id, "--", ...keys],
    setPaneOption(id, "synchronize-panes", null),
  ];
  return reached(await context.tmux.run([guarded(sighting, commands)])).has(id);
}

/** Rubs out some lines of an input box. Ctrl-C would be quicker, but it quits an agent whose box has just emptied. */
export async function rubOut(context: Context, sighting: Sighting): Promise<void> {
  const lines = sighting.agent?.probe.box?.text.split("\n").length ?? 1;
  await pressKeys(context, sighting, ["C-e", ...Array(lines).fill(["C-u", "BSpace"]).flat()]);
}

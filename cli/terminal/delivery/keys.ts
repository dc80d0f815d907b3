// The only code that puts text or keys into a pane.
import type { Context } from "../../platform/context.ts";
import { replaceFile } from "../../platform/files.ts";
import { newId } from "../../platform/ids.ts";
import { allOf, type Command, commandLine, equals, literal, setPaneOption, when } from "../../platform/tmux/syntax.ts";
import { onPane, type Pane } from "../panes/listing.ts";
import { OPTION } from "../panes/options.ts";
import type { PaneObservation } from "../status/observation.ts";

export const PANE_CHANGED = "the pane changed or takes no input, so nothing was typed";

/** Runs the commands only if the observed program is still in the pane. Otherwise tmux prints the pane's id. */
function guarded({ pane, agent }: PaneObservation, commands: readonly Command[], ...more: string[]): Command {
  const isUnchanged =
    `#{==:#{${OPTION.id}}/#{${OPTION.exit}}/#{pane_input_off}#{pane_dead},${pane.record.id}/${pane.published.exit}/00}`;
  // A manually started agent has no wrapper to record its exit, so check the pane's current command.
  const manual = agent?.isManual ? [equals("pane_current_command", agent.foregroundCommand)] : [];
  const awake = pane.published.sleep && !pane.published.exit ? [equals(OPTION.sleep, "able")] : [];
  // In copy mode keys never reach the program, and a paste loses its brackets.
  const leaveMode = ["copy-mode", "-q", "-t", pane.id];
  // `display` expands strftime's sequences.
  const reportMiss = commandLine([["display", "-p", `%${pane.id}`]]);
  return [...when(pane.id, allOf(isUnchanged, ...manual, ...awake, ...more), [leaveMode, ...commands]), reportMiss];
}

function reached(observations: readonly PaneObservation[], output: string): Set<string> {
  const missed = output.split("\n");
  return new Set(observations.map(({ pane }) => pane.id).filter((id) => !missed.includes(id)));
}

/** Enter as a buffer, which unlike a key is not repeated to other panes under the user's `synchronize-panes`. */
function withEnter(commandsFor: (enter: (pane: Pane) => Command) => Command[]): Command[] {
  const name = `agentgrid-${newId(10)}`;
  const commands = commandsFor((pane) => ["paste-buffer", "-b", name, "-t", pane.id]);
  return [["set-buffer", "-b", name, "\r"], ...commands, ["delete-buffer", "-b", name]];
}

/** The control characters that a terminal treats as keys, except Tab and Enter. */
const CONTROLS = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g;

/** From 3.7 on, tmux pastes Escape as the text `^[` unless it is given -S, which earlier ones refuse. */
async function flagsForKeys({ tmux }: Context, text: string): Promise<string[]> {
  if (text.search(CONTROLS) < 0) return [];
  return /\[-\w*S\w*\]/.test(await tmux.run([["list-commands", "paste-buffer"]])) ? ["-S"] : [];
}

export interface Paste {
  observation: PaneObservation;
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
  const flags = style === "keys" ? await flagsForKeys(context, text) : { box: ["-p", "-r"], line: ["-p"] }[style];
  const commands = withEnter((enter) =>
    pastes.map(({ observation, observation: { pane, foreground }, id }) => {
      const steps = [["paste-buffer", ...flags, "-b", name, "-t", pane.id], ...(style === "line" ? [enter(pane)] : [])];
      // Setting an option makes tmux lay out every window again, so skip the record where nothing will read it.
      if (foreground.kind === "command" && !pane.record.program.traits.declared) return guarded(observation, steps);
      const record = setPaneOption(pane.id, OPTION.pasted, `${id} ${Date.now()}`);
      return guarded(observation, [...steps, record], `#{!=:#{=${id.length}:${OPTION.pasted}},${id}}`);
    })
  );
  return reached(pastes.map(({ observation }) => observation), await withBuffer(context, { name, text }, commands));
}

/** The text goes by a file, because tmux logs its commands and anyone can list a process's arguments. */
async function withBuffer(
  context: Context,
  { name, text }: { name: string; text: string },
  commands: readonly Command[],
): Promise<string> {
  const file = `${context.state.root}/run/${name}`;
  replaceFile(file, text);
  try {
    return await context.tmux.run([["load-buffer", "-b", name, literal(file)], ...commands, [
      "delete-buffer",
      "-b",
      name,
    ]]);
  } finally {
    Deno.removeSync(file);
  }
}

/** Passes on what a person types or pastes while they look at the pane, as their terminal would. */
export async function relayKeyboard(
  context: Context,
  pane: Pane,
  { text, isPaste }: { text: string; isPaste: boolean },
): Promise<void> {
  const name = `agentgrid-${newId(10)}`;
  // A control character could end a paste early, and what followed would be keys.
  const typed = isPaste ? text.replace(CONTROLS, "") : text;
  if (typed === "") return;
  const flags = isPaste ? ["-p"] : ["-r", ...await flagsForKeys(context, text)];
  await withBuffer(context, { name, text: typed }, [
    onPane(pane, [["paste-buffer", ...flags, "-b", name, "-t", pane.id]]),
  ]);
}

/** Any key does it. None is sent once the wrapper has had one, so none reaches the agent. */
export async function wake(context: Context, pane: Pane): Promise<void> {
  const ifAsleep = equals(OPTION.sleep, "asleep");
  await context.tmux.run(
    withEnter((enter) => [onPane(pane, [["copy-mode", "-q", "-t", pane.id], enter(pane)], ifAsleep)]),
  );
}

export async function pressEnter(context: Context, observation: PaneObservation): Promise<void> {
  await context.tmux.run(withEnter((enter) => [guarded(observation, [enter(observation.pane)])]));
}

/** Presses keys by their tmux names. */
export async function pressKeys(
  context: Context,
  observation: PaneObservation,
  keys: readonly string[],
): Promise<boolean> {
  const { id } = observation.pane;
  const commands = [
    setPaneOption(id, "synchronize-panes", "off"),
    ["send-keys", "-t", id, "--", ...keys],
    setPaneOption(id, "synchronize-panes", null),
  ];
  return reached([observation], await context.tmux.run([guarded(observation, commands)])).has(id);
}

/** Deletes the text in an input box. Ctrl-C would be quicker, but it quits an agent whose box has just emptied. */
export async function clearInput(context: Context, observation: PaneObservation): Promise<void> {
  const lines = observation.agent?.probe.box?.text.split("\n").length ?? 1;
  await pressKeys(context, observation, ["C-e", ...Array(lines).fill(["C-u", "BSpace"]).flat()]);
}

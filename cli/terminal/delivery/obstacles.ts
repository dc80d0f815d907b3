import { isAsleep, lastPaste } from "../panes/listing.ts";
import { START_UP_MS } from "../status/derive.ts";
import { isFollowed, isWarmingUp, type PaneObservation } from "../status/observation.ts";
import { isAtRest } from "../status/statuses.ts";
import type { HoldKind, Prompt } from "./prompts.ts";

/** An input box can be missing for a moment while the screen is redrawn. */
const REDRAW_MS = 1500;
/** A shell is still at its prompt for a moment after a command is typed. */
const SHELL_START_MS = 300;
/** An agent that is known only by its screen rules looks idle for a moment after it gets a prompt. */
const TURN_START_MS = 2000;

/** A dialog or a draft that goes by itself within this time needed nobody. */
export const FLASH_MS = 300;

export interface Hold {
  hold: HoldKind;
  reason: string;
}

const STARTING: Hold = { hold: "starting", reason: "it is still starting" };

export function needsPerson(hold: HoldKind | null | undefined): boolean {
  return hold === "dialog" || hold === "draft" || hold === "stalled";
}

/** Only the watcher can tell a person's text from a prompt on its way in, so its record is what counts. */
export function isHeldForPerson({ hold, step_at }: Prompt): boolean {
  return needsPerson(hold) && Date.now() - step_at >= FLASH_MS;
}

/** Whether it looks at rest only because it has not reacted yet to what it was sent. */
export function isAboutToRun(observation: PaneObservation): boolean {
  const { foreground, pane, status, since } = observation;
  const { at } = lastPaste(pane);
  if (foreground.kind === "shell") return status === "idle" && Date.now() - at < SHELL_START_MS;
  return foreground.kind === "command" && isFollowed(observation) && isAtRest(status) && since < at &&
    Date.now() - at < TURN_START_MS;
}

/** Why a pane can take no prompt at all. Text meant for an agent that has gone would run as a command. */
export function refusalFor(
  { foreground, pane, reason }: PaneObservation,
  options: { shells?: boolean | undefined } = {},
): string | undefined {
  const { manual, program } = pane.record;
  if (foreground.kind === "exit") return `${program.name} is gone (${reason}), and the pane is now a shell`;
  if (foreground.kind === "shell" && program.traits.standsFor?.kind === "agent" && !options.shells) {
    return `${program.traits.standsFor.agent} was not started in this pane; pass --shells to type into its shell`;
  }
  if (foreground.kind === "agent" || !manual || options.shells) return undefined;
  return `${manual.name} has exited from this pane; pass --shells to type into it anyway`;
}

/** What keeps a pane from taking keys now, leaving aside any text in its box. `since` is when the prompt began to wait. */
export function obstacleAt(observation: PaneObservation, since: number): Hold | undefined {
  const { status, reason, foreground, agent } = observation;
  // A shell at its prompt is at no dialog, whatever was reported from it.
  if (foreground.kind === "shell" && foreground.job === undefined) return undefined;
  if (status === "needs-input") return { hold: "dialog", reason: `it is waiting at a dialog (${reason ?? "input"})` };
  if (!isFollowed(observation)) return isWarmingUp(observation) ? STARTING : undefined;
  if (isAsleep(observation.pane)) return { hold: "starting", reason: "it is waking" };
  if (status === "running") return { hold: "busy", reason: "it is in a turn" };
  if (status === "unknown") return { hold: "unknown", reason: "its status is unknown" };
  if (status === "starting" || (!agent && foreground.kind === "agent")) {
    const isOverdue = Date.now() - observation.since > START_UP_MS && status === "starting";
    return isOverdue ? { ...STARTING, hold: "unknown" } : STARTING;
  }
  if (!agent) return undefined;
  const { box } = agent.probe;
  if (box?.isShellMode) return { hold: "draft", reason: "its input box is in shell mode" };
  if (box) return undefined;
  const isLasting = Date.now() - Math.max(since, observation.since) > REDRAW_MS;
  return { hold: isLasting ? "draft" : "starting", reason: "its input box is not on screen" };
}

/** What keeps a new prompt from being pasted now. */
export function holdAt(observation: PaneObservation, since: number): Hold | undefined {
  const hasDraft = Boolean(observation.agent?.probe.box?.text);
  return obstacleAt(observation, since) ??
    (hasDraft ? { hold: "draft", reason: "its input box holds a draft" } : undefined);
}

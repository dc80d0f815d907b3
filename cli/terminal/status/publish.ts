import type { Context } from "../../platform/context.ts";
import { type Command, equals, setPaneOption } from "../../platform/tmux/syntax.ts";
import { onPane } from "../panes/listing.ts";
import { OPTION } from "../panes/options.ts";
import type { PaneObservation } from "./observation.ts";
import { removeWakeHook, wakeHook } from "./watcher_start.ts";

export function agentNameOf({ foreground, pane }: PaneObservation): string {
  return foreground.kind === "agent" ? foreground.adapter.name : pane.record.program.name;
}

/** The tmux commands that update a pane's options, and so its border, to match an observation. */
export function borderUpdate(context: Context, observation: PaneObservation): Command[] {
  const { pane, foreground, status } = observation;
  const { published } = pane;
  const name = agentNameOf(observation);
  if (status === published.status && name === published.agent) return [];

  const commands = [
    setPaneOption(pane.id, OPTION.status, status),
    setPaneOption(pane.id, OPTION.since, String(observation.since)),
    setPaneOption(pane.id, OPTION.agent, name),
  ];
  if (foreground.kind === "agent" && foreground.isManual) commands.push(wakeHook(context, pane.id));
  else if (foreground.kind !== "agent" && pane.record.manual) commands.push(removeWakeHook(pane.id));
  // If the options have changed since we read them, another process has a newer observation, so leave them.
  return [
    onPane(pane, commands, ...(["status", "exit", "sleep"] as const).map((key) => equals(OPTION[key], published[key]))),
  ];
}

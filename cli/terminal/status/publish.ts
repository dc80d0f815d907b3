import type { Context } from "../../platform/context.ts";
import { type Command, equals, setPaneOption } from "../../platform/tmux/syntax.ts";
import { onPane } from "../panes/listing.ts";
import { OPTION } from "../panes/options.ts";
import type { Sighting } from "./observation.ts";
import { removeWakeHook, wakeHook } from "./watcher_start.ts";

export function agentNameOf({ occupant, pane }: Sighting): string {
  return occupant.kind === "agent" ? occupant.adapter.name : pane.record.program.name;
}

/** The tmux commands that bring a pane's options, and so its border, in line with a sighting. */
export function borderUpdate(context: Context, sighting: Sighting): Command[] {
  const { pane, occupant, status } = sighting;
  const { published } = pane;
  const name = agentNameOf(sighting);
  if (status === published.status && name === published.agent) return [];

  const commands = [
    setPaneOption(pane.id, OPTION.status, status),
    setPaneOption(pane.id, OPTION.since, String(sighting.since)),
    setPaneOption(pane.id, OPTION.agent, name),
  ];
  if (occupant.kind === "agent" && occupant.isGuest) commands.push(wakeHook(context, pane.id));
  else if (occupant.kind !== "agent" && pane.record.guest) commands.push(removeWakeHook(pane.id));
  // Whoever changed the options since we read them has looked more lately than we have.
  return [onPane(pane, commands, equals(OPTION.status, published.status), equals(OPTION.exit, published.exit))];
}

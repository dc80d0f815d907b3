import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { usageError } from "../platform/errors.ts";
import { optionalText } from "../platform/operation.ts";
import type { Environment } from "../platform/state_folder.ts";
import { admitPanes } from "../terminal/leads/guards.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { checkFreeLabel, firstFree } from "../terminal/panes/labels.ts";
import { listPanes } from "../terminal/panes/listing.ts";
import { gridOf, selectCurrentPane } from "../terminal/panes/targets.ts";
import type { Agent } from "../terminal/status/describe.ts";
import { addPane } from "../terminal/windows/add.ts";
import { PROGRAM_INPUTS, programFor } from "../terminal/windows/inputs.ts";
import { type Program, withTraits } from "../terminal/windows/program.ts";
import { lockLaunches } from "../terminal/windows/tmux_sessions.ts";
import { equalize } from "../terminal/windows/window.ts";
import { launchAgents } from "./launch_agents.ts";
import { teamBrief } from "./team_brief.ts";

const DIRECTIONS = new Map<string | undefined, "right" | "down">([
  ["right", "right"],
  ["r", "right"],
  ["down", "down"],
  ["d", "down"],
  ["below", "down"],
]);

export const ADDING = z.object({
  direction: optionalText("`right` (the default), or `down` or `below`"),
  ...PROGRAM_INPUTS,
  label: optionalText("Its label"),
  cwd: optionalText("Its folder (default: that of the pane it is added to)"),
  pane: optionalText("The pane to split (default: yours, or the grid's last)"),
  grid: GRID,
});

interface Adding {
  /** An agent that is added to a team is briefed, and is one of it. */
  joinsTeam?: boolean;
  env?: Environment;
  adjust?(program: Program): Program;
}

export async function addTo(
  context: Context,
  input: z.output<typeof ADDING>,
  { joinsTeam, env = {}, adjust = (program) => program }: Adding = {},
): Promise<{ grid: string; panes: Agent[] }> {
  const direction = DIRECTIONS.get(input.direction?.toLowerCase());
  if (!direction && input.direction !== undefined && input.agent !== undefined) {
    throw usageError(`"${input.direction}" is not a direction`, "Use `right` or `down`, and quote a command line.");
  }
  using _turn = await lockLaunches(context);
  const allPanes = await listPanes(context);
  const current = selectCurrentPane(context, allPanes, { grid: input.grid, target: input.pane });
  // From outside the grid it goes last, so that the other panes keep their positions.
  const isChosen = input.pane !== undefined || current.id === context.tmux.callerPane;
  const beside = isChosen ? current : gridOf(current, allPanes).at(-1) ?? current;
  const labels = gridOf(beside, allPanes).map((pane) => pane.label);
  const label = checkFreeLabel(
    input.label ?? firstFree(labels, (count) => `Agent ${count}`, labels.length + 1),
    labels,
  );
  // With the direction left out, the first argument is the agent.
  const agent = direction ? input.agent : input.agent ?? input.direction;
  const own = adjust(await programFor(context, { ...input, agent, env, cwd: input.cwd ?? beside.record.program.cwd }));
  const team = gridOf(beside, allPanes).filter(({ record }) => record.program.traits.isTeammate);
  const prompt = joinsTeam && team.length > 0 && own.record.kind !== "shell"
    ? teamBrief(label, team.map((pane) => pane.label), undefined)
    : undefined;
  const program = prompt ? withTraits(own, { isTeammate: true }) : own;
  const depth = await admitPanes(context, allPanes, 1);
  const { grid, panes } = await launchAgents(context, {
    panes: [{ program, prompt }],
    leavesPrompts: true,
    async place([program]) {
      const { id } = await addPane(context, {
        beside,
        direction: direction ?? "right",
        program: program as Program,
        label,
        depth,
      });
      await equalize(context, beside.window);
      return { ids: [id] };
    },
  });
  return { grid, panes };
}

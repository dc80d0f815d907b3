import * as z from "zod/mini";
import { usageError } from "../../platform/errors.ts";
import { defineOperation, optionalText } from "../../platform/operation.ts";
import { GRID } from "../panes/inputs.ts";
import { checkLabel, firstFree } from "../panes/labels.ts";
import { listPanes } from "../panes/roster.ts";
import { gridOf, selectCurrentPane } from "../panes/targets.ts";
import { type Agent, describe, presentAgents } from "../status/describe.ts";
import { surveyAgents } from "../status/observe.ts";
import { addPane } from "./add.ts";
import { AGENT, AGENT_ARGS } from "./inputs.ts";
import { resolveProgram } from "./program.ts";
import { equalize } from "./window.ts";

const DIRECTIONS = new Map<string | undefined, "right" | "down">([
  ["right", "right"],
  ["r", "right"],
  ["down", "down"],
  ["d", "down"],
  ["below", "down"],
]);

export default defineOperation({
  effect: "write",
  input: z.object({
    direction: optionalText("`right` (the default) or `down`"),
    agent: AGENT,
    args: AGENT_ARGS,
    label: optionalText("Its label"),
    cwd: optionalText("Its folder (default: that of the pane it is added to)"),
    pane: optionalText("The pane to split (default: yours, or the grid's last)"),
    grid: GRID,
  }),
  commandLine: { arguments: ["direction", "agent"], passthrough: "args", examples: ["add down codex", "add claude"] },

  async run(context, input): Promise<{ grid: string; panes: Agent[] }> {
    const direction = DIRECTIONS.get(input.direction?.toLowerCase());
    if (!direction && input.direction !== undefined && input.agent !== undefined) {
      throw usageError(`"${input.direction}" is not a direction`, "Use `right` or `down`, and quote a command line.");
    }
    const roster = await listPanes(context);
    const current = selectCurrentPane(context, roster, { grid: input.grid, target: input.pane });
    // From outside the grid it goes last, so that the other panes keep their positions.
    const isChosen = input.pane !== undefined || current.id === context.tmux.callerPane;
    const beside = isChosen ? current : gridOf(current, roster).at(-1) ?? current;
    const labels = gridOf(beside, roster).map((pane) => pane.label);
    const label = checkLabel(input.label ?? firstFree(labels, (count) => `Agent ${count}`, labels.length + 1));
    // With the direction left out, the first argument is the agent.
    const agent = direction ? input.agent : input.agent ?? input.direction;
    const program = resolveProgram(context, { agent, args: input.args, cwd: input.cwd ?? beside.record.program.cwd });
    const id = await addPane(context, { beside, direction: direction ?? "right", program, label });
    await equalize(context, beside.window);
    return { grid: beside.record.grid.name, panes: describe(await surveyAgents(context, [id])) };
  },
  present: ({ panes }) => presentAgents(panes),
});

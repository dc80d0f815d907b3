import * as z from "zod/mini";
import { type Launched, SHOW_LAUNCHED } from "../launch/launch_agents.ts";
import { openGrid } from "../launch/open_grid.ts";
import { usageError } from "../platform/errors.ts";
import { defineOperation, described, optionalText } from "../platform/operation.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import { mixIn } from "../terminal/windows/agent_lists.ts";
import { parseShape } from "../terminal/windows/create.ts";
import { PROGRAM_INPUTS, programFor } from "../terminal/windows/inputs.ts";
import { gridOfPanes } from "../terminal/windows/layout.ts";
import type { Program } from "../terminal/windows/program.ts";
import { isolatorFor, OPENING_INPUTS } from "./inputs.ts";

export default defineOperation({
  effect: "write",
  details:
    "AGENT may be a comma list, which is dealt out in turn. The grid is a new tmux window. Inside tmux it opens in your session; outside, in the session `agentgrid`, " +
    "to which a terminal is attached. When a program exits, its output and exit code stay and the pane drops to a shell.",
  input: z.object({
    size: described(z.string(), "ROWSxCOLS, each from 1 to 10"),
    ...PROGRAM_INPUTS,
    name: optionalText("The grid's name (default: the project's folder name)"),
    cwd: optionalText("The folder that the panes start in"),
    prompt: optionalText("A first prompt for every pane. A plain command also finds it in AGENTGRID_PROMPT"),
    ...OPENING_INPUTS,
  }),
  needsCleanUp: true,
  commandLine: {
    arguments: ["size", "agent"],
    passthrough: "args",
    examples: [
      "2x2 claude",
      "2x2 claude,codex",
      '1x3 codex --name api --prompt "read the docs"',
      "2x1 claude -- --model opus",
      '1x2 "python my_agent.py"',
    ],
  },
  tool: {
    details: "It opens in a new tmux window. With no `agent` it runs the user's default agent, or Claude Code. " +
      "Prompts may be sent at once: they wait until an agent has started.",
    omits: ["tool", "trust"],
    blocks: true,
  },

  async run(context, input): Promise<Launched> {
    const shape = parseShape(input.size);
    const prompt = input.prompt === undefined ? undefined : cleanText(input.prompt);
    const agents = input.agent === undefined ? [undefined] : mixIn(input.agent);
    const count = shape.rows * shape.columns;
    if (agents.length > count) {
      throw usageError(`${input.size} has no room for ${agents.length} agents`, "Give a larger size.");
    }
    if (agents.length > 1 && input.args?.length) {
      throw usageError("Each agent of a list has its own arguments", 'For example: 1x2 "claude --model opus,codex"');
    }
    const programs: Program[] = [];
    for (const agent of agents) programs.push(await programFor(context, { ...input, agent }));
    const panes = Array.from(
      { length: count },
      (_, at) => ({ label: `Agent ${at + 1}`, program: programs[at % programs.length] as Program, prompt }),
    );
    return await openGrid(context, {
      layout: gridOfPanes(shape),
      panes,
      name: input.name,
      isTeam: input.team,
      isolate: isolatorFor(context, input),
    });
  },
  ...SHOW_LAUNCHED,
});

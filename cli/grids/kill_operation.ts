import * as z from "zod/mini";
import { defineOperation, optionalText } from "../platform/operation.ts";
import { shellLine } from "../platform/shell.ts";
import { type View, warningOf, withWarnings } from "../platform/view.ts";
import { killPanes } from "../restore/kill.ts";
import { selectToStop, stopPaneless, type Stopped } from "../sessions/stopping.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { listPanes } from "../terminal/panes/listing.ts";
import { callerAmong, selectGrid } from "../terminal/panes/targets.ts";
import { describeAgentInfo, type ListedAgent } from "../terminal/registry/describe.ts";
import type { Agent } from "../terminal/status/describe.ts";

interface Killed {
  killed: (Agent | ListedAgent)[];
  panes: Agent[];
  /** The grid was cleared, and the one pane in `panes` is a shell that was opened in its place. */
  new_shell: boolean;
  warning?: string;
}

function wordsFor({ agent: { label }, wasOver, warnings }: Stopped): string[] {
  const over = `${label} had ended its turn already, so its work goes on to its check. ` +
    "To hold a task back: agentgrid task update ID --state blocked";
  return [...warnings, ...wasOver ? [over] : []];
}

function present({ killed, panes: [shell], new_shell, warning }: Killed): View {
  if (killed.length === 0) return ["Nothing to close.", ...warningOf(warning)];
  const closed = `Closed ${killed.map(({ label }) => label).join(", ")}.`;
  if (!new_shell || !shell) return [closed, ...warningOf(warning)];
  const command = shellLine(["agentgrid", "kill", "all", "--grid", shell.grid]);
  return [closed, `The grid stays open, with a new shell. To close that too: ${command}`];
}

export default defineOperation({
  effect: "destructive",
  details: "With no pane named, it clears the grid to one pane: yours if you are in it, or else a new shell. " +
    "`kill all` leaves no shell, so from outside it closes the grid. " +
    "Prompts queued for a closed pane become `failed`. `restore --last` brings back closed panes. " +
    "An agent that is headless or on a pool is stopped only if it is named.",
  input: z.object({ target: optionalText("The panes to close (default: the whole grid)"), grid: GRID }),
  commandLine: { arguments: ["target"] },
  tool: { details: "With no `pane` it clears the whole grid. Your own pane is never closed." },

  async run(context, input): Promise<Killed> {
    const allPanes = await listPanes(context);
    if (input.target === undefined) {
      const grid = selectGrid(context, allPanes, input.grid);
      const kept = callerAmong(context, grid);
      const result = await killPanes(context, grid.filter((pane) => pane !== kept), { allPanes, grid });
      return { ...result, new_shell: !kept };
    }
    const { panes: doomed, paneless } = await selectToStop(context, allPanes, input, "close");
    const [{ killed, panes }, stopped] = await Promise.all([
      killPanes(context, doomed, { allPanes }),
      Promise.all(paneless.map((agent) => stopPaneless(context, agent, "close"))),
    ]);
    const ended = stopped.filter(({ wasOver }) => !wasOver).map(({ agent }) => describeAgentInfo(agent));
    return withWarnings<Killed>({ killed: [...killed, ...ended], panes, new_shell: false }, stopped.flatMap(wordsFor));
  },
  present,
});

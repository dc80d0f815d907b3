import * as z from "zod/mini";
import { defineOperation, optionalText } from "../platform/operation.ts";
import { killPanes } from "../restore/kill.ts";
import { refuseSelf } from "../terminal/leads/guards.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { listPanes } from "../terminal/panes/listing.ts";
import { callerAmong, selectGrid, selectPanes } from "../terminal/panes/targets.ts";
import type { Agent } from "../terminal/status/describe.ts";

export default defineOperation({
  effect: "destructive",
  details: "With no pane named, it clears the grid to one pane: yours if you are in it, or else a new shell. " +
    "Prompts queued for a closed pane become `failed`. `restore --last` brings back what was closed.",
  input: z.object({ target: optionalText("The panes to close (default: the whole grid)"), grid: GRID }),
  commandLine: { arguments: ["target"] },
  tool: { details: "With no `pane` it clears the whole grid. Your own pane is never closed." },

  async run(context, input): Promise<{ killed: Agent[]; panes: Agent[] }> {
    const allPanes = await listPanes(context);
    const isWholeGrid = input.target === undefined;
    const meant = isWholeGrid ? selectGrid(context, allPanes, input.grid) : selectPanes(context, allPanes, input);
    const kept = isWholeGrid ? callerAmong(context, meant) : undefined;
    const doomed = meant.filter((pane) => pane !== kept);
    refuseSelf(context, doomed, "close");
    return await killPanes(context, doomed, { allPanes, grid: isWholeGrid ? meant : undefined });
  },
  present: (
    { killed },
  ) => [killed.length > 0 ? `Closed ${killed.map(({ label }) => label).join(", ")}.` : "Nothing to close."],
});

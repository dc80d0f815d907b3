import * as z from "zod/mini";
import { defineOperation } from "../platform/operation.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { listPanes } from "../terminal/panes/listing.ts";
import { selectGrid } from "../terminal/panes/targets.ts";
import { type Agent, describe } from "../terminal/status/describe.ts";
import { observeGrids } from "../terminal/status/observe.ts";
import { equalize } from "../terminal/windows/window.ts";

export default defineOperation({
  effect: "write",
  details: "Rows and columns stay as they are. This also happens by itself whenever the window is resized.",
  input: z.object({ grid: GRID }),

  async run(context, input): Promise<{ grid: string; panes: Agent[] }> {
    const allPanes = await listPanes(context);
    const panes = selectGrid(context, allPanes, input.grid);
    await equalize(context, panes[0].window);
    return { grid: panes[0].record.grid.name, panes: describe(await observeGrids(context, panes, allPanes)) };
  },
  present: ({ grid }) => [`Evened out ${grid}.`],
});

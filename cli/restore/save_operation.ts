import * as z from "zod/mini";
import { defineOperation, optionalText, toggle } from "../platform/operation.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { listPanes } from "../terminal/panes/listing.ts";
import { isKnownAgent } from "../terminal/panes/records.ts";
import { selectGrid } from "../terminal/panes/targets.ts";
import { type Agent, describe } from "../terminal/status/describe.ts";
import { observeGrids } from "../terminal/status/observe.ts";
import { withCurrentFolders } from "./folders.ts";
import { savedPlainPaneOf } from "./plain_pane.ts";
import { savedLiveGrid } from "./saved_grid.ts";
import { sessionFiles, writeSession } from "./session_file.ts";

export default defineOperation({
  effect: "write",
  details:
    "It records the layout, and each pane's label, folder, agent, arguments and conversation. No secret is saved.",
  input: z.object({
    name: optionalText("The name to save under (default `default`)"),
    grid: GRID,
    all: toggle("Save every grid"),
  }),
  commandLine: { arguments: ["name"] },

  async run(context, input): Promise<{ name: string; path: string; grids: string[]; panes: Agent[] }> {
    const file = sessionFiles(context).find(input.name ?? "default");
    const allPanes = await listPanes(context);
    const panes = input.all && allPanes.length > 0 ? allPanes : selectGrid(context, allPanes, input.grid);
    const observations = await observeGrids(context, panes, allPanes);
    const hasAgents = panes.some(({ record }) => isKnownAgent(record) || record.program.traits.standsFor);
    const savePane = hasAgents ? (await import("./agent_pane.ts")).savedPaneOf : savedPlainPaneOf;
    const grids = [...Map.groupBy(panes, ({ record }) => record.grid.id).values()].map((own) =>
      savedLiveGrid(context, own, savePane)
    );
    writeSession(file, await Promise.all(grids.map((grid) => withCurrentFolders(context, grid))));
    return { ...file, grids: grids.map(({ name }) => name), panes: describe(observations) };
  },
  present: (
    { name, path, panes },
  ) => [`Saved ${panes.length} ${panes.length === 1 ? "pane" : "panes"} as ${name}, in ${path}`],
});

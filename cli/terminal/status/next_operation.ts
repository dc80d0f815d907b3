import * as z from "zod/mini";
import { defineOperation, optionalText } from "../../platform/operation.ts";
import { GRID } from "../panes/inputs.ts";
import { listPanes, onPane } from "../panes/listing.ts";
import { selectGrid } from "../panes/targets.ts";
import { type Agent, describe } from "./describe.ts";
import { observeGrids } from "./observe.ts";

export default defineOperation({
  effect: "write",
  details: "It looks in every grid unless one is named.",
  input: z.object({ grid: GRID, client: optionalText("The tmux client to take there, for a key binding") }),

  async run(context, { grid, client }): Promise<{ pane: Agent | null }> {
    const allPanes = await listPanes(context);
    const observations = await observeGrids(
      context,
      grid === undefined ? allPanes : selectGrid(context, allPanes, grid),
      allPanes,
    );
    const [first] = observations.filter(({ status }) => status === "needs-input").sort((a, b) => a.since - b.since);
    if (!first) {
      if (client) await context.tmux.run([["display-message", "-c", client, "No agent needs you."]]);
      return { pane: null };
    }
    const { id } = first.pane;
    const follow = client ? [["switch-client", "-c", client, "-t", id]] : [];
    await context.tmux.run([onPane(first.pane, [["select-window", "-t", id], ["select-pane", "-t", id], ...follow])]);
    return { pane: describe([first])[0] ?? null };
  },
  present: (
    { pane },
  ) => [pane ? `${pane.label} in ${pane.grid} needs you: ${pane.reason ?? "input"}` : "No agent needs you."],
  focus: ({ pane }) => pane?.pane,
});

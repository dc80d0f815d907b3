import * as z from "zod/mini";
import { AgentgridError } from "../platform/errors.ts";
import { defineOperation, described } from "../platform/operation.ts";
import { CURRENT_PANE, GRID } from "../terminal/panes/inputs.ts";
import { listPanes, onPane } from "../terminal/panes/listing.ts";
import { selectCurrentPane } from "../terminal/panes/targets.ts";
import { type Agent, describe, presentAgents } from "../terminal/status/describe.ts";
import { observeAgents } from "../terminal/status/observe.ts";
import { neighbour, panesOf } from "../terminal/windows/layout.ts";
import { layoutOf } from "../terminal/windows/window.ts";

export default defineOperation({
  effect: "write",
  input: z.object({
    direction: described(
      z.enum(["up", "down", "left", "right", "prev", "next"]),
      "The neighbour to change places with; `prev` and `next` go by position",
    ),
    pane: CURRENT_PANE,
    grid: GRID,
  }),
  commandLine: { arguments: ["direction"] },

  async run(context, { direction, ...input }): Promise<{ panes: Agent[] }> {
    const allPanes = await listPanes(context);
    const pane = selectCurrentPane(context, allPanes, { grid: input.grid, target: input.pane });
    const cells = panesOf(await layoutOf(context, pane.window));
    const at = cells.findIndex((cell) => `%${cell.pane}` === pane.id);
    const from = cells[at];
    const to = direction === "prev" || direction === "next"
      ? cells[at + (direction === "next" ? 1 : -1)]
      : from && neighbour(cells, from, direction);
    const other = allPanes.find(({ id }) => id === `%${to?.pane}`);
    if (!other) {
      throw new AgentgridError("no_neighbour", `${pane.label} has no pane of the grid on that side (${direction})`, {
        hint: "Try another direction, or choose the pane with --pane.",
      });
    }
    const keepFocus = pane.isActive ? [["select-pane", "-t", pane.id]] : [];
    await context.tmux.run([onPane(pane, [["swap-pane", "-d", "-s", pane.id, "-t", other.id], ...keepFocus])]);
    return { panes: describe(await observeAgents(context, [pane.record.id, other.record.id])) };
  },
  present: ({ panes }) => presentAgents(panes),
});

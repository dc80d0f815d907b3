import * as z from "zod/mini";
import { defineOperation, described } from "../platform/operation.ts";
import { setPaneOption } from "../platform/tmux/syntax.ts";
import { CURRENT_PANE, GRID } from "../terminal/panes/inputs.ts";
import { checkFreeLabel } from "../terminal/panes/labels.ts";
import { listPanes, onPane } from "../terminal/panes/listing.ts";
import { OPTION } from "../terminal/panes/options.ts";
import { gridOf, selectCurrentPane } from "../terminal/panes/targets.ts";
import { type Agent, describe, presentAgents } from "../terminal/status/describe.ts";
import { observeAgents } from "../terminal/status/observe.ts";

export default defineOperation({
  effect: "write",
  details:
    "A program's own title never overwrites it. Commands can then name the pane by it, in any letter case. Without --pane, a first word that is a position or a pane id says which pane.",
  input: z.object({ label: described(z.string(), "The new label"), pane: CURRENT_PANE, grid: GRID }),
  commandLine: { text: "label", examples: ["name 2 API", "name Backend --pane API"] },
  tool: { details: "", renames: { label: "name" }, requires: ["pane"] },

  async run(context, input): Promise<{ panes: Agent[] }> {
    const [, target = input.pane, text = input.label] =
      (input.pane === undefined && /^(%?\d+) +(.+)$/s.exec(input.label)) || [];
    const allPanes = await listPanes(context);
    const pane = selectCurrentPane(context, allPanes, { grid: input.grid, target });
    const label = checkFreeLabel(text, gridOf(pane, allPanes).flatMap((other) => other === pane ? [] : other.label));
    await context.tmux.run([onPane(pane, [setPaneOption(pane.id, OPTION.label, label)])]);
    return { panes: describe(await observeAgents(context, [pane.record.id])) };
  },
  present: ({ panes }) => presentAgents(panes),
});

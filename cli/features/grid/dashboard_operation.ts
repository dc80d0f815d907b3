import * as z from "zod/mini";
import { defineOperation } from "../../platform/operation.ts";
import { GRID } from "../panes/inputs.ts";
import { listPanes } from "../panes/roster.ts";
import { selectShown } from "../panes/targets.ts";
import { type Agent, describe, presentAgents } from "../status/describe.ts";
import { survey } from "../status/observe.ts";
import { BADGES } from "../status/statuses.ts";
import { panesOf, parseLayout } from "./layout.ts";
import { drawMap } from "./map.ts";

export default defineOperation({
  effect: "read",
  input: z.object({ grid: GRID }),
  tool: { showsView: true },

  async run(context, input): Promise<{ panes: Agent[]; maps: Record<string, string[]> }> {
    const roster = await listPanes(context);
    const shown = selectShown(context, roster, input);
    const panes = describe(await survey(context, shown, roster));
    const maps = shown.filter(({ index }) => index === 1).map(({ layout: text, record }) => {
      const layout = parseLayout(text);
      const texts = panesOf(layout).map((cell) => {
        const agent = panes.find(({ pane }) => pane === `%${cell.pane}`);
        return agent ? [`${agent.index} ${agent.label}`, BADGES[agent.status].text] : [];
      });
      return [record.grid.name, drawMap(layout, texts)];
    });
    return { panes, maps: Object.fromEntries(maps) };
  },

  present({ panes, maps }) {
    if (panes.length === 0) return ["No grid is open. Open one, for example: agentgrid 2x2 claude"];
    return [...Map.groupBy(panes, ({ grid }) => grid)].flatMap(([grid, members], at) => {
      const [title = "", ...table] = presentAgents(members);
      return [...(at > 0 ? [""] : []), title, ...maps[grid] ?? [], ...table];
    });
  },
});

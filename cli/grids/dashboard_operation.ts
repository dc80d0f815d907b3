import * as z from "zod/mini";
import { type HostStatus, presentHostErrors } from "../hosts/host_status.ts";
import type { Context } from "../platform/context.ts";
import { defineOperation } from "../platform/operation.ts";
import { parseLayout } from "../platform/tmux/layout.ts";
import { ALL_HOSTS, GRID } from "../terminal/panes/inputs.ts";
import { listPanes } from "../terminal/panes/listing.ts";
import { type Selection, selectShown } from "../terminal/panes/targets.ts";
import { type Agent, describe, gridTitleOf, presentAgents, presentNoGrid } from "../terminal/status/describe.ts";
import { observeGrids } from "../terminal/status/observe.ts";
import { BADGES } from "../terminal/status/statuses.ts";
import { panesOf } from "../terminal/windows/layout.ts";
import { drawMap } from "./map.ts";

type Drawn = { panes: Agent[]; maps: Record<string, string[]>; hosts?: HostStatus[] };

async function draw(context: Context, input: Selection): Promise<Drawn> {
  const allPanes = await listPanes(context);
  const shown = selectShown(context, allPanes, input);
  const panes = describe(await observeGrids(context, shown, allPanes));
  const maps = shown.filter(({ index }) => index === 1).map(({ layout: text, record }) => {
    const layout = parseLayout(text);
    const texts = panesOf(layout).map((cell) => {
      const agent = panes.find(({ pane }) => pane === `%${cell.pane}`);
      return agent ? [`${agent.index} ${agent.label}`, BADGES[agent.status].text] : [];
    });
    return [record.grid.name, drawMap(layout, texts)];
  });
  return { panes, maps: Object.fromEntries(maps) };
}

export default defineOperation({
  effect: "read",
  details: "In a terminal, one key then runs a quick action.",
  input: z.object({ grid: GRID, all_hosts: ALL_HOSTS }),
  tool: { details: "", omits: ["all_hosts"], showsView: true },

  async run(context, { all_hosts, ...input }): Promise<Drawn> {
    if (!all_hosts) return await draw(context, input);
    const { panesOfAllHosts } = await import("../terminal/status/all_hosts.ts");
    const call = { operation: "grid_dashboard", input };
    const { panes, hosts, answers } = await panesOfAllHosts(context, call, (here) => draw(here, input));
    const maps = answers.flatMap(({ host, result }) =>
      Object.entries(result.maps).map(([grid, map]) => [gridTitleOf({ grid, host }), map])
    );
    return { panes, maps: Object.fromEntries(maps), hosts };
  },

  present({ panes, maps, hosts }) {
    if (panes.length === 0) return presentNoGrid(hosts);
    const grids = [...Map.groupBy(panes, gridTitleOf)].flatMap(([grid, members], at) => {
      const [title = "", ...table] = presentAgents(members);
      return [...(at > 0 ? [""] : []), title, ...maps[grid] ?? [], ...table];
    });
    return [...grids, ...presentHostErrors(hosts)];
  },

  offers({ maps, hosts }) {
    const [grid, ...others] = Object.keys(maps);
    const forAll = [{ key: "l", label: "live view", words: ["dash"] }, {
      key: "n",
      label: "next waiting",
      words: ["next"],
    }];
    if (grid !== undefined && hosts) return forAll.slice(0, 1);
    if (grid === undefined || others.length > 0) return grid === undefined ? [] : forAll;
    const named = `--grid=${grid}`;
    return [
      ...forAll,
      { key: "b", label: "broadcast", words: ["broadcast", named], question: "Prompt:" },
      { key: "a", label: "add", words: ["add", named] },
      { key: "e", label: "equalize", words: ["equalize", named] },
      { key: "s", label: "save", words: ["save", named] },
    ];
  },
});

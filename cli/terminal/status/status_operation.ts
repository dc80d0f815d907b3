import * as z from "zod/mini";
import { type HostStatus, presentHostErrors } from "../../hosts/host_status.ts";
import type { Context } from "../../platform/context.ts";
import { defineOperation, toggle } from "../../platform/operation.ts";
import { ALL_HOSTS, GRID, OPTIONAL_TARGET } from "../panes/inputs.ts";
import { listPanes } from "../panes/listing.ts";
import { type Selection, selectShown } from "../panes/targets.ts";
import { type AskingAgent, describeAsking, presentAgents, presentNoGrid, presentRequests } from "./describe.ts";
import { explain } from "./explain.ts";
import { observeGrids } from "./observe.ts";

type Listing = { panes: (AskingAgent & { evidence?: string[] })[]; hosts?: HostStatus[] };

async function listStatus(context: Context, input: Selection & { explain?: boolean | undefined }): Promise<Listing> {
  const allPanes = await listPanes(context);
  const observations = await observeGrids(context, selectShown(context, allPanes, input), allPanes);
  const agents = await describeAsking(context, observations);
  if (!input.explain) return { panes: agents };
  const explanations = observations.map(explain);
  return { panes: agents.map((agent, index) => ({ ...agent, evidence: explanations[index] ?? [] })) };
}

export default defineOperation({
  effect: "read",
  details:
    "Inside a grid it shows that grid; outside, every grid. It says what each waiting agent asks, and it puts stale borders right.",
  input: z.object({
    target: OPTIONAL_TARGET,
    grid: GRID,
    explain: toggle("Show the evidence for each status"),
    all_hosts: ALL_HOSTS,
  }),
  commandLine: { arguments: ["target"] },
  tool: { details: "", omits: ["all_hosts"], ignores: { json: toggle("Has no effect") } },

  async run(context, { all_hosts, ...input }): Promise<Listing> {
    if (!all_hosts) return await listStatus(context, input);
    const { panesOfAllHosts } = await import("./all_hosts.ts");
    const { panes, hosts } = await panesOfAllHosts(
      context,
      { operation: "grid_status", input },
      (here) => listStatus(here, input),
    );
    return { panes, hosts };
  },

  present({ panes, hosts }) {
    if (panes.length === 0) return presentNoGrid(hosts);
    const explanations = panes.flatMap(({ label, status, evidence }) =>
      evidence ? ["", `${label} is ${status}`, ...evidence.map((line) => `  ${line}`)] : []
    );
    return [...presentAgents(panes), ...presentRequests(panes), ...explanations, ...presentHostErrors(hosts)];
  },
});

import * as z from "zod/mini";
import { defineOperation, toggle } from "../../platform/operation.ts";
import { GRID, OPTIONAL_TARGET } from "../panes/inputs.ts";
import { listPanes } from "../panes/roster.ts";
import { selectShown } from "../panes/targets.ts";
import { type Agent, describe, presentAgents } from "./describe.ts";
import { explain } from "./explain.ts";
import { survey } from "./observe.ts";

export default defineOperation({
  effect: "read",
  details: "Inside a grid it shows that grid; outside, every grid. It also puts stale borders right.",
  input: z.object({ target: OPTIONAL_TARGET, grid: GRID, explain: toggle("Show the evidence for each status") }),
  commandLine: { arguments: ["target"] },
  tool: { details: "", ignores: { json: toggle("Has no effect") } },

  async run(context, input): Promise<{ panes: (Agent & { evidence?: string[] })[] }> {
    const roster = await listPanes(context);
    const sightings = await survey(context, selectShown(context, roster, input), roster);
    const agents = describe(sightings);
    if (!input.explain) return { panes: agents };
    const explanations = sightings.map(explain);
    return { panes: agents.map((agent, index) => ({ ...agent, evidence: explanations[index] ?? [] })) };
  },

  present({ panes }) {
    if (panes.length === 0) return ["No grid is open. Open one, for example: agentgrid 2x2 claude"];
    const explanations = panes.flatMap(({ label, status, evidence }) =>
      evidence ? ["", `${label} is ${status}`, ...evidence.map((line) => `  ${line}`)] : []
    );
    return [...presentAgents(panes), ...explanations];
  },
});

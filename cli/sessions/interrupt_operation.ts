import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { EXIT } from "../platform/errors.ts";
import { defineOperation } from "../platform/operation.ts";
import { interrupt, type Interruption } from "../terminal/delivery/interrupt.ts";
import { worstCode } from "../terminal/delivery/waiting.ts";
import { GRID, TARGET } from "../terminal/panes/inputs.ts";
import { listPanes } from "../terminal/panes/listing.ts";
import type { AgentInfo } from "../terminal/registry/agents.ts";
import { observeGrids } from "../terminal/status/observe.ts";
import { BADGES } from "../terminal/status/statuses.ts";
import { selectToStop, stopPaneless } from "./stopping.ts";

async function interruptPaneless(context: Context, agent: AgentInfo): Promise<Interruption> {
  const { label, status } = await stopPaneless(context, agent, "cancel");
  return { pane: null, label, interrupted: true, status, reason: null };
}

export default defineOperation({
  effect: "write",
  details: "If the agent puts our prompt back in its box, that is cleared. Queued prompts stay, and go in next. " +
    "A plain program gets Ctrl-C. At a dialog it does nothing and exits 3.",
  input: z.object({ target: TARGET, grid: GRID }),
  commandLine: { arguments: ["target"] },
  tool: { details: "Queued prompts stay, and go in next." },

  async run(context, input): Promise<{ results: Interruption[] }> {
    const allPanes = await listPanes(context);
    const { panes, paneless } = await selectToStop(context, allPanes, input, "interrupt");
    const observations = await observeGrids(context, panes, allPanes);
    const results = await Promise.all([
      ...observations.map((observation) => interrupt(context, observation)),
      ...paneless.map((agent) => interruptPaneless(context, agent)),
    ]);
    return { results };
  },
  present: ({ results }) => [{
    columns: ["Label", "Status", "Result"],
    rows: results.map(({ label, status, reason }) => [label, BADGES[status], reason ?? "interrupted"]),
  }],
  exitCode: ({ results }) =>
    worstCode(
      results.map(({ interrupted, status }) =>
        interrupted
          ? EXIT.ok
          : status === "needs-input"
          ? EXIT.needsPerson
          : status === "running"
          ? EXIT.failed
          : EXIT.ok
      ),
    ),
});

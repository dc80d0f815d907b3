import * as z from "zod/mini";
import { asAgentgridError, type ErrorReport } from "../../platform/errors.ts";
import { defineOperation, described, toggle } from "../../platform/operation.ts";
import { GRID, TARGET } from "../panes/inputs.ts";
import { listPanes } from "../panes/listing.ts";
import { selectPanes } from "../panes/targets.ts";
import { type Agent, describe, presentAgents } from "../status/describe.ts";
import { observeGrids } from "../status/observe.ts";
import { STATUSES } from "../status/statuses.ts";
import { waitForAgents, worstCode } from "./waiting.ts";

export default defineOperation({
  effect: "read",
  details: "It returns once the agent is neither starting nor running, and has nothing queued that can go in. " +
    "Exit code: 0 idle or done; 3 at a dialog, or with a draft holding up its queue; 1 after a failed turn; " +
    "the program's own once it has exited (130 if killed). `unknown` keeps it waiting.",
  input: z.object({
    target: TARGET,
    grid: GRID,
    any: toggle("Return with the first of the targets, and list only those that are there"),
    until: described(z.optional(z.enum(STATUSES)), "Wait for this status instead"),
  }),
  commandLine: { arguments: ["target"], examples: ["wait all --timeout 600 && ./deploy"] },
  tool: {
    details:
      "`exit_code` is 0 when idle or done, 3 at a dialog, 1 after a failed turn, or that of a program that has exited.",
    blocks: true,
    passesOnExitCode: true,
  },

  async run(context, input): Promise<{ panes: Agent[]; exit_code: number; error?: ErrorReport }> {
    const allPanes = await listPanes(context);
    const agents = describe(await observeGrids(context, selectPanes(context, allPanes, input), allPanes));
    const { results, isTimedOut } = await waitForAgents(context, agents, input);
    const panes = results.filter(({ code }) => isTimedOut || code !== null).map(({ agent }) => agent);
    const stopped = isTimedOut && asAgentgridError(context.signal.reason);
    if (stopped) return { panes, exit_code: stopped.exitCode, error: stopped.toJSON() };
    return { panes, exit_code: worstCode(results.flatMap(({ code }) => code ?? [])) };
  },
  present: ({ panes }) => presentAgents(panes),
  exitCode: (result) => result.exit_code,
});

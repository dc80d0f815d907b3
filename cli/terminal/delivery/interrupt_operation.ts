import * as z from "zod/mini";
import { EXIT } from "../../platform/errors.ts";
import { defineOperation } from "../../platform/operation.ts";
import { refuseSelf } from "../leads/guards.ts";
import { GRID, TARGET } from "../panes/inputs.ts";
import { listPanes } from "../panes/listing.ts";
import { selectPanes } from "../panes/targets.ts";
import { observeGrids } from "../status/observe.ts";
import { BADGES } from "../status/statuses.ts";
import { interrupt, type Interruption } from "./interrupt.ts";
import { worstCode } from "./waiting.ts";

export default defineOperation({
  effect: "write",
  details: "If the agent puts our prompt back in its box, that is cleared. Queued prompts stay, and go in next. " +
    "A plain program gets Ctrl-C. At a dialog it does nothing and exits 3.",
  input: z.object({ target: TARGET, grid: GRID }),
  commandLine: { arguments: ["target"] },
  tool: { details: "Queued prompts stay, and go in next." },

  async run(context, input): Promise<{ results: Interruption[] }> {
    const allPanes = await listPanes(context);
    const panes = selectPanes(context, allPanes, input);
    refuseSelf(context, panes, "interrupt");
    const observations = await observeGrids(context, panes, allPanes);
    return { results: await Promise.all(observations.map((observation) => interrupt(context, observation))) };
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

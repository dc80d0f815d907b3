import * as z from "zod/mini";
import { EXIT } from "../platform/errors.ts";
import { defineOperation } from "../platform/operation.ts";
import { warningOf, withWarnings } from "../platform/view.ts";
import { interrupt, type Interruption } from "../terminal/delivery/interrupt.ts";
import { worstCode } from "../terminal/delivery/waiting.ts";
import { GRID, TARGET } from "../terminal/panes/inputs.ts";
import { listPanes } from "../terminal/panes/listing.ts";
import { observeGrids } from "../terminal/status/observe.ts";
import { BADGES } from "../terminal/status/statuses.ts";
import { selectToStop, stopPaneless, type Stopped } from "./stopping.ts";

interface Interrupted {
  results: Interruption[];
  warning?: string;
}

function interruptionOf({ agent: { label, status }, wasOver }: Stopped): Interruption {
  return { pane: null, label, interrupted: !wasOver, status, reason: wasOver ? "it is not in a turn" : null };
}

export default defineOperation({
  effect: "write",
  details: "If the agent puts our prompt back in its box, that is cleared. Queued prompts stay, and go in next. " +
    "A plain program gets Ctrl-C. At a dialog it does nothing and exits 3.",
  input: z.object({ target: TARGET, grid: GRID }),
  commandLine: { arguments: ["target"] },
  tool: { details: "Queued prompts stay, and go in next." },

  async run(context, input): Promise<Interrupted> {
    const allPanes = await listPanes(context);
    const { panes, paneless } = await selectToStop(context, allPanes, input, "interrupt");
    const observations = await observeGrids(context, panes, allPanes);
    const [results, stopped] = await Promise.all([
      Promise.all(observations.map((observation) => interrupt(context, observation))),
      Promise.all(paneless.map((agent) => stopPaneless(context, agent, "cancel"))),
    ]);
    const warnings = stopped.flatMap(({ warnings }) => warnings);
    return withWarnings<Interrupted>({ results: [...results, ...stopped.map(interruptionOf)] }, warnings);
  },
  present: ({ results, warning }) => [{
    columns: ["Label", "Status", "Result"],
    rows: results.map(({ label, status, reason }) => [label, BADGES[status], reason ?? "interrupted"]),
  }, ...warningOf(warning)],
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

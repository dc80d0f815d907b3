import * as z from "zod/mini";
import { AgentgridError } from "../../platform/errors.ts";
import { defineOperation, described } from "../../platform/operation.ts";
import { ProcessTable } from "../../platform/processes/table.ts";
import { listPanes } from "../panes/listing.ts";
import { saveNotes } from "../panes/records.ts";
import { callerAmong } from "../panes/targets.ts";
import { type Agent, describe } from "./describe.ts";
import { foregroundOf } from "./foreground.ts";
import { observe } from "./observe.ts";
import { STATUSES } from "./statuses.ts";
import { ensureWatcher, markFollowed } from "./watcher_start.ts";

export default defineOperation({
  effect: "write",
  details:
    "It holds until the next report, until the pane is sent a line, Escape or C-c, or until the program exits. " +
    "Prompts queue while it is `needs-input`. A known agent's own evidence outranks it.",
  input: z.object({
    status: described(z.enum(STATUSES), "The status of the pane that this runs in"),
    reason: described(z.optional(z.string().check(z.maxLength(1000))), "Why, in a few words"),
  }),
  commandLine: { arguments: ["status"], examples: ['report needs-input --reason "pick a database"'] },

  async run(context, { status, reason }): Promise<{ panes: Agent[] }> {
    const allPanes = await listPanes(context);
    const pane = callerAmong(context, allPanes);
    if (!pane) {
      throw new AgentgridError("not_in_grid", "This is not a pane of a grid", {
        hint: "`report` sets the status of its own pane. Run it from a program inside one.",
      });
    }
    const foreground = await foregroundOf(pane, new ProcessTable());
    // Typed at a prompt, this command is the whole job, and the report is meant to outlast it.
    const job = foreground.kind === "shell" && foreground.job !== Deno.pid ? foreground.job : undefined;
    saveNotes(context.store, pane.record, { report: { status, reason, at: Date.now(), job } });
    const observations = await observe(context, [pane], allPanes);
    context.state.notifyChange();
    // The watcher gives the alert, and releases missions that wait for this pane.
    if (status !== "running" && status !== "starting") await ensureWatcher(context, markFollowed(pane));
    return { panes: describe(observations) };
  },
  present: () => [],
});

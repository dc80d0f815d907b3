import * as z from "zod/mini";
import { count, defineOperation } from "../../platform/operation.ts";
import { readRuns } from "../../platform/run_log.ts";

export default defineOperation({
  effect: "read",
  details: "Oldest first. The log has a line for each command that changes something, and never the text of a prompt.",
  input: z.object({ limit: count(20, "How many of the last runs") }),
  commandLine: { shortFlags: { n: "limit" } },

  run: (context, { limit }) => ({ runs: readRuns(context.state.runLog, limit) }),
  present: ({ runs }) =>
    runs.length === 0 ? ["Nothing has been run yet."] : [{
      columns: ["Time (UTC)", "Result", "Took", "Command"],
      rows: runs.map(({ ts, outcome, error, duration_ms, command, args }) => [
        ts.replace("T", " ").slice(0, 19),
        outcome === "ok" ? { text: "ok", tone: "good" } : { text: String(error ?? "error"), tone: "bad" },
        `${duration_ms} ms`,
        [command, ...args].join(" "),
      ]),
    }],
});

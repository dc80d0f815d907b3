import { blockedReason } from "../../agents/marks.ts";
import type { Store } from "../../platform/store/store.ts";
import type { AgentRecord } from "../panes/records.ts";
import type { Evidence } from "./derive.ts";
import type { Foreground } from "./foreground.ts";
import { needsPolling, type Status } from "./statuses.ts";

const OSC_STATUSES: Readonly<Record<string, Status>> = {
  idle: "idle",
  working: "running",
  blocked: "needs-input",
  done: "done",
  error: "failed",
};

/** The status that is stored in place of a withdrawn report. */
const WITHDRAWN = "withdrawn";

/** Withdraws the status that a plain program had reported when `record` was read. A newer report is kept. */
export function withdrawReports(store: Store, record: AgentRecord): void {
  const at = Math.max(record.report?.at ?? 0, record.marks?.report?.at ?? 0);
  if (at === 0) return;
  const sql = "UPDATE agents SET report = ? WHERE id = ? AND coalesce(report ->> 'at', 0) <= ?";
  store.run(sql, JSON.stringify({ status: WITHDRAWN, at }), record.id, at);
}

/** The latest status that a plain program reported, by `agentgrid report` or OSC 7501, if it still applies. */
export function reportedEvidence({ marks, report }: AgentRecord, foreground: Foreground): Evidence | undefined {
  const osc = marks?.report;
  const oscStatus = osc && OSC_STATUSES[osc.state];
  const isAtPrompt = foreground.kind === "shell" && foreground.job === undefined;
  if (osc && oscStatus && osc.at > (report?.at ?? 0) && !(isAtPrompt && needsPolling(oscStatus))) {
    const reason = oscStatus === "needs-input" ? blockedReason(osc) : undefined;
    return { kind: "report", status: oscStatus, reason, source: `its OSC 7501 report says ${osc.state}` };
  }
  // Clearing an OSC report does not bring back the one that it replaced.
  if (!report || report.status === WITHDRAWN || (!osc && report.at < (marks?.reportedAt ?? 0))) return undefined;

  const status = report.status as Status;
  if (foreground.kind === "shell" && report.job !== undefined && report.job !== foreground.job) {
    // A job that has ended is not at work, and its result stands only until the next one starts.
    if (needsPolling(status) || !isAtPrompt) return undefined;
  }
  return { kind: "report", status, reason: report.reason, source: `it ran \`agentgrid report ${status}\`` };
}

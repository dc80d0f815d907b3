import { blockedReason } from "../../agents/marks.ts";
import type { AgentRecord, Notes } from "../panes/records.ts";
import type { Occupant } from "./occupant.ts";
import { isInMotion, type Status } from "./statuses.ts";
import type { Evidence } from "./verdict.ts";

const OSC_STATUSES: Readonly<Record<string, Status>> = {
  idle: "idle",
  working: "running",
  blocked: "needs-input",
  done: "done",
  error: "failed",
};

/** Withdraws what a plain program has said of itself. Typing into it makes that out of date. */
export function withoutReports({ marks, report }: AgentRecord): Partial<Notes> {
  return { ...(report && { report: null }), ...(marks?.report && { marks: { ...marks, report: undefined } }) };
}

/** The newest thing that a plain program has said of itself, by `agentgrid report` or OSC 7501, if it still holds. */
export function reportedEvidence({ marks, report }: AgentRecord, occupant: Occupant): Evidence | undefined {
  const osc = marks?.report;
  const oscStatus = osc && OSC_STATUSES[osc.state];
  const isAtPrompt = occupant.kind === "shell" && occupant.job === undefined;
  if (osc && oscStatus && osc.at > (report?.at ?? 0) && !(isAtPrompt && isInMotion(oscStatus))) {
    const reason = oscStatus === "needs-input" ? blockedReason(osc) : undefined;
    return { kind: "report", status: oscStatus, reason, source: `its OSC 7501 report says ${osc.state}` };
  }
  if (!report) return undefined;

  const status = report.status as Status;
  if (occupant.kind === "shell" && report.job !== undefined && report.job !== occupant.job) {
    // A job that has ended is not at work, and its result stands only until the next one starts.
    if (isInMotion(status) || !isAtPrompt) return undefined;
  }
  return { kind: "report", status, reason: report.reason, source: `it ran \`agentgrid report ${status}\`` };
}

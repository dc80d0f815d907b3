import type { Dialogs } from "../dialogs/dialog.ts";
import { type CallEntry, openCallOf, openCallsIn } from "../dialogs/open_calls.ts";
import { toolEventsOf } from "./history.ts";
import type { Entry } from "./rollouts.ts";

/** These stay open while a sub-agent asks. */
const DELEGATING = /^(?!mcp__)(wait|\w+_agents?)$/;

function callEntryOf(entry: Entry): CallEntry {
  return {
    at: Date.parse(entry.timestamp ?? ""),
    beginsTurn: ["task_started", "turn_aborted"].includes(entry.payload?.type ?? ""),
    events: toolEventsOf(entry),
  };
}

export const dialogs: Dialogs = {
  isStart: (line) => /^ {2}(Would you like|Do you want|Question \d+\/\d|Field \d+\/\d)/.test(line),
  hiddenLines: /\[… \d+ lines?\]/,
  asksFirst: true,
  // It keeps the rollout of each thread open, those of its sub-agents too. The npm launcher is the first process.
  openCalls: ({ pids, processes, startedAt }) =>
    [...new Set(pids.slice(0, 3).flatMap((pid) => processes.openFiles(pid)))]
      .filter((path) => /\/rollout-[^/]*\.jsonl$/.test(path))
      .flatMap((path) => openCallsIn(path, startedAt, callEntryOf))
      .filter(({ name }) => !DELEGATING.test(name))
      .map((call) => ({ ...openCallOf(call, "request_user_input"), isScript: call.name === "exec" })),
  // A digit would submit "None of the above" with no notes.
  textSteps: (id) => [{ moveTo: id }, { key: "Tab" }],
  isTyping: ({ lines }) => lines.some((line) => /^\s*tab or esc to cl/.test(line)),
  leaveTextKey: "Tab",
};

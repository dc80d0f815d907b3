import { parseObject } from "../../platform/json_lines.ts";
import type { Dialogs } from "../dialogs/dialog.ts";
import { type CallEvent, openCallsIn, questionsIn } from "../dialogs/open_calls.ts";

interface Entry {
  timestamp?: string;
  payload?: { type?: string; call_id?: string; name?: string; namespace?: string; arguments?: string; input?: string };
}

/** These stay open while a sub-agent asks. */
const DELEGATING = /^(wait|\w+_agents?)$/;

function callEventOf({ timestamp, payload = {} }: Entry): CallEvent {
  const at = Date.parse(timestamp ?? "");
  const { type = "", call_id: id, name, namespace = "" } = payload;
  if (!id) return { at, beginsTurn: type === "task_started" || type === "turn_aborted" };
  if (type.endsWith("_output")) return { at, closes: [id] };
  const isServers = namespace.startsWith("mcp__");
  if (!type.endsWith("_call") || !name || (DELEGATING.test(name) && !isServers)) return { at };
  const input = payload.input ?? parseObject(payload.arguments) ?? payload.arguments;
  const questions = name === "request_user_input" ? questionsIn(input) : undefined;
  return {
    at,
    opens: [{ id, tool: isServers ? `${namespace}__${name}` : name, input, questions, isScript: name === "exec" }],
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
      .flatMap((path) => openCallsIn(path, startedAt, callEventOf)),
  // A digit would submit "None of the above" with no notes.
  textSteps: (id) => [{ moveTo: id }, { key: "Tab" }],
  isTyping: ({ lines }) => lines.some((line) => /^\s*tab or esc to cl/.test(line)),
  leaveTextKey: "Tab",
};

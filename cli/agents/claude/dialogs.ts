import type { Dialogs } from "../dialogs/dialog.ts";
import { type CallEvent, openCallsIn, questionsIn, transcriptsIn } from "../dialogs/open_calls.ts";
import { type Entry, eventOf, transcriptOf } from "./transcript.ts";

interface Block {
  type?: string;
  id?: string;
  name?: string;
  input?: unknown;
  tool_use_id?: string;
}

/** These stay open while a sub-agent asks. */
const DELEGATING = ["Agent", "Task", "TaskOutput", "Workflow"];

function callEventOf(entry: Entry): CallEvent {
  const blocks: readonly Block[] = Array.isArray(entry.message?.content) ? entry.message.content : [];
  return {
    at: Date.parse(entry.timestamp ?? ""),
    beginsTurn: eventOf(entry)?.prompt !== undefined,
    opens: blocks.flatMap(({ type, id = "", name: tool = "", input }) =>
      type === "tool_use" && !DELEGATING.includes(tool)
        ? { id, tool, input, questions: tool === "AskUserQuestion" ? questionsIn(input) : undefined }
        : []
    ),
    closes: blocks.flatMap(({ tool_use_id }) => tool_use_id ?? []),
  };
}

export const dialogs: Dialogs = {
  isStart: (line) => /^[─▔]{6}/.test(line),
  hiddenLines: /[↑↓+] ?\d+ more/,
  openCalls(probe, conversation) {
    const own = conversation && transcriptOf(probe, conversation);
    if (!own) return [];
    const subAgents = transcriptsIn(`${own.replace(/\.jsonl$/, "")}/subagents`, probe.startedAt);
    return [own, ...subAgents].flatMap((path) => openCallsIn(path, probe.startedAt, callEventOf));
  },
  textSteps: (id) => [{ text: id }],
  leaveTextKey: "Up",
  review: /^\s*❯? *1\. Submit answers$/,
};

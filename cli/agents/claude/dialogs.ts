import type { Dialogs } from "../dialogs/dialog.ts";
import { callEntryParser, openCallOf, openCallsIn, transcriptsIn } from "../dialogs/open_calls.ts";
import { toolEventsOf } from "./history.ts";
import { type Entry, eventOf, transcriptOf } from "./transcript.ts";

/** These stay open while a sub-agent asks. */
const DELEGATING = ["Agent", "Task", "TaskOutput", "Workflow"];

const callEntryOf = callEntryParser<Entry>(eventOf, toolEventsOf);

export const dialogs: Dialogs = {
  isStart: (line) => /^[─▔]{6}/.test(line),
  hiddenLines: /[↑↓+] ?\d+ more/,
  openCalls(probe, conversation) {
    const own = conversation && transcriptOf(probe, conversation);
    if (!own) return [];
    const subAgents = transcriptsIn(`${own.replace(/\.jsonl$/, "")}/subagents`, probe.startedAt);
    return [own, ...subAgents].flatMap((path) => openCallsIn(path, probe.startedAt, callEntryOf))
      .filter(({ name }) => !DELEGATING.includes(name)).map((call) => openCallOf(call, "AskUserQuestion"));
  },
  textSteps: (id) => [{ text: id }],
  leaveTextKey: "Up",
  review: /^\s*❯? *1\. Submit answers$/,
};

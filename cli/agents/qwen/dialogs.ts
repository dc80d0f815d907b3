import type { Dialogs } from "../dialogs/dialog.ts";
import { callEntryParser, openCallOf, openCallsIn, transcriptsIn } from "../dialogs/open_calls.ts";
import { chatOf, type Entry, eventOf } from "./chats.ts";
import { toolEventsOf } from "./history.ts";
import { subAgentsFolder } from "./sub_agents.ts";

const callEntryOf = callEntryParser<Entry>(eventOf, toolEventsOf);

/** Takes away the scroll bar, the margin of a frame and the spinner, and puts an option's number before its check box. */
function tidy(lines: readonly string[]): string[] {
  return lines.filter((line) => !/^ +[\u2800-\u28ff] Waiting for/.test(line)).map((line) =>
    line.replace(/ *[█│]$/, "").replace(/^ +(?=[│╭╰┌└])/, "").replace(/^([ ❯]+)(\[.\]) (\d+\.) /, "$1$3 $2 ")
  );
}

export const dialogs: Dialogs = {
  tidy,
  isStart: (line) => /^( {2}\? |[╭┌])/.test(line),
  hiddenLines: /\.\.\. (\w+ )?\d+ (lines? )?hi/,
  openCalls(probe, conversation) {
    const own = conversation && chatOf(probe, conversation);
    if (!own) return [];
    const callsIn = (path: string): ReturnType<typeof openCallsIn> => openCallsIn(path, probe.startedAt, callEntryOf);
    const ofSubAgents = transcriptsIn(subAgentsFolder(probe, conversation), probe.startedAt).flatMap(callsIn);
    // The call that started a sub-agent stays open while that asks.
    return [...callsIn(own).filter(({ name }) => name !== "agent" || ofSubAgents.length === 0), ...ofSubAgents]
      .map((call) => openCallOf(call, "ask_user_question"));
  },
  textSteps: (id) => [{ text: id }],
  leaveTextKey: "Up",
  checkKey: "Space",
  doneKey: "Enter",
  review: /^\s*Ready to submit your/,
};

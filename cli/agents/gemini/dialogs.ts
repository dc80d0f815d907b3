import { dirname } from "node:path";
import type { Dialogs } from "../dialogs/dialog.ts";
import { callEntryParser, openCallOf, openCallsIn, transcriptsIn } from "../dialogs/open_calls.ts";
import { chatOf, type Entry, eventOf } from "./chats.ts";
import { toolEventsOf } from "./history.ts";

const callEntryOf = callEntryParser<Entry>(eventOf, toolEventsOf);

export const dialogs: Dialogs = {
  isStart: (line) => /^ ?╭/.test(line),
  hiddenLines: /\.\.\. (\w+ )?\d+ (lines? )?hi/,
  halfDrawn: /╭─+╮ │\n│ ╰/,
  openCalls(probe, conversation) {
    const own = conversation && chatOf(probe, conversation);
    if (!own) return [];
    return [own, ...transcriptsIn(`${dirname(own)}/${conversation}`, probe.startedAt)]
      .flatMap((path) => openCallsIn(path, probe.startedAt, callEntryOf))
      // This one stays open while a sub-agent asks.
      .filter(({ name }) => name !== "invoke_agent").map((call) => openCallOf(call, "ask_user"));
  },
  textSteps: (id) => [{ text: id }],
  leaveTextKey: "Up",
  review: /^\s*Review your answers/,
};

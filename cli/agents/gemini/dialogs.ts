import { dirname } from "node:path";
import type { Dialogs } from "../dialogs/dialog.ts";
import { type CallEntry, openCallOf, openCallsIn, transcriptsIn } from "../dialogs/open_calls.ts";
import { chatOf, type Entry, eventOf } from "./chats.ts";
import { toolEventsOf } from "./history.ts";

function callEntryOf(entry: Entry): CallEntry {
  return {
    at: Date.parse(entry.timestamp ?? ""),
    beginsTurn: eventOf(entry)?.prompt !== undefined,
    events: toolEventsOf(entry),
  };
}

export const dialogs: Dialogs = {
  isStart: (line) => /^ ?╭/.test(line),
  hiddenLines: /\.\.\. (\w+ )?\d+ (lines? )?hi/,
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

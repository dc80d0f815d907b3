import { dirname } from "node:path";
import type { Dialogs } from "../dialogs/dialog.ts";
import { type CallEvent, openCallsIn, questionsIn, transcriptsIn } from "../dialogs/open_calls.ts";
import { chatOf, type Entry, eventOf } from "./chats.ts";

interface Call {
  id?: string;
  name?: string;
  args?: unknown;
  status?: string;
}

const ENDED = ["success", "error", "cancelled"];

function callEventOf(entry: Entry): CallEvent {
  const calls: readonly Call[] = entry.toolCalls ?? [];
  return {
    at: Date.parse(entry.timestamp ?? ""),
    beginsTurn: eventOf(entry)?.prompt !== undefined,
    opens: calls.filter(({ name }) => name !== "invoke_agent").map(({ id = "", name: tool = "", args: input }) => (
      { id, tool, input, questions: tool === "ask_user" ? questionsIn(input) : undefined }
    )),
    closes: calls.flatMap(({ id = "", status = "" }) => ENDED.includes(status) ? id : []),
  };
}

export const dialogs: Dialogs = {
  isStart: (line) => /^ ?╭/.test(line),
  hiddenLines: /\.\.\. (\w+ )?\d+ (lines? )?hi/,
  openCalls(probe, conversation) {
    const own = conversation && chatOf(probe, conversation);
    if (!own) return [];
    return [own, ...transcriptsIn(`${dirname(own)}/${conversation}`, probe.startedAt)]
      .flatMap((path) => openCallsIn(path, probe.startedAt, callEventOf));
  },
  textSteps: (id) => [{ text: id }],
  leaveTextKey: "Up",
  review: /^\s*Review your answers/,
};

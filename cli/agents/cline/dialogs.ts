import { choiceOf, type Dialog, type Dialogs, type DialogView, ENTER, type PermissionMenu } from "../dialogs/dialog.ts";
import type { OpenCall } from "../dialogs/open_calls.ts";
import { squeezed } from "../text_match.ts";
import { toolEventsOf, transcriptsOf } from "./history.ts";
import { messagesAt } from "./sessions.ts";

/** These stay open while a sub-agent asks. */
const DELEGATING = /^(team_run_task|team_await\w*)$/;

function readPermission(): PermissionMenu {
  return {
    question: "Approve tool call?",
    choices: [
      choiceOf("1", "Approve", [{ text: "y" }], { effect: "allow", is_selected: true }),
      choiceOf("2", "Deny", [{ key: "Escape" }], { effect: "refuse" }),
    ],
    cursor: undefined,
  };
}

/** Its options have no numbers, and the last row is a field for one's own words. */
function readQuestion({ lines }: DialogView, calls: readonly OpenCall[]): Dialog | undefined {
  const call = calls.find(({ tool }) => /^ask_(followup_)?question$/.test(tool));
  if (!call) return undefined;
  const { question = "", options = [] } = call.input as { question?: string; options?: string[] };
  const field = String(options.length + 1);
  const pointed = lines.map((line) => /^ {2}> (.*)/.exec(line)?.[1]).findLast((text) => text !== undefined);
  const shown = squeezed(pointed ?? "");
  const labels = options.map(squeezed);
  const at = labels.includes(shown) ? labels.indexOf(shown) : labels.findIndex((label) => label.startsWith(shown));
  const cursor = pointed === undefined ? undefined : at < 0 ? field : String(at + 1);
  return {
    kind: "question",
    question,
    tool: call.tool,
    detail: "",
    source: "agent",
    choices: options.map((label, at) => {
      const id = String(at + 1);
      return choiceOf(id, label, [{ moveTo: id }, ENTER], { is_selected: id === cursor });
    }),
    takes_reason: false,
    fingerprint: call.id,
    callId: call.id,
    cursor,
    textSteps: [{ moveTo: field }],
    isTyping: cursor === field,
    typedLength: /^ {2}> (.*)\|/ms.exec(lines.join("\n"))?.[1]?.length ?? 0,
    answeredBy: "cursor",
  };
}

export const dialogs: Dialogs = {
  isStart: (line) => /^ Cline (needs permission|is asking a question)/.test(line),
  // It cuts a long command short, and shows only the path of an edit.
  hiddenLines: /^/,
  // The results of a message's calls are saved later, with the model's next message.
  openCalls: (probe, conversation) =>
    (conversation ? transcriptsOf(probe, conversation) : []).flatMap((path) => {
      const last = messagesAt(path).at(-1);
      return last && (last.ts ?? 0) >= probe.startedAt ? toolEventsOf(last) : [];
    }).flatMap((event) =>
      event.type === "tool_call" && !DELEGATING.test(event.name)
        ? { id: event.id, tool: event.name, input: event.input }
        : []
    ),
  readPermission,
  readQuestion,
  textSteps: (id) => [{ moveTo: id }],
  leaveTextKey: "Up",
};

import { choiceOf, type Dialogs, type DialogView, ENTER, ESCAPE, type PermissionMenu } from "../dialogs/dialog.ts";
import { openCallOf } from "../dialogs/open_calls.ts";
import { query } from "./database.ts";
import { toolEventsOf } from "./history.ts";

/** `task` stays open while a sub-agent asks. */
const OPEN_CALLS = `
  WITH RECURSIVE family(id) AS (SELECT ?1 UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
  SELECT json_set(data, '$.id', id) AS part FROM part
  WHERE session_id IN family AND time_created >= ?2 AND data ->> 'type' = 'tool' AND data ->> 'tool' != 'task'
    AND data ->> '$.state.status' = 'running'
  ORDER BY time_created, id`;

/** The position of the button that is lit. Its background is the colour of the bar at the dialog's left. */
function litButton({ styled }: DialogView, labels: readonly string[]): string | undefined {
  const plain = (line: string): string => line.replace(/\x1b\[[\d;:]*m/g, "");
  const at = styled.findLastIndex((line) => new RegExp(`┃ {3}${labels[0]}( {3}|\\s*$)`).test(plain(line)));
  const bar = styled[at]?.indexOf("┃") ?? 0;
  // A colour is only written where it changes.
  const before = [...styled.slice(0, at), styled[at]?.slice(0, bar)].join("");
  const colour = [...before.matchAll(/\x1b\[38(;[\d;]+m)/g)].at(-1)?.[1];
  if (at < 0 || !colour) return undefined;
  const lit = styled[at]?.slice(bar).split(`\x1b[48${colour}`);
  if (!lit || lit.length < 2) return "hidden";
  const starts = labels.map((_, index) => labels.slice(0, index).join("").length + 3 * index + 3);
  return String(starts.indexOf(plain(lit[0] ?? "").length) + 1);
}

function readPermission(view: DialogView): PermissionMenu {
  const [title = ""] = view.lines.join("\n").trim().split(/\n\s*\n/);
  const question = title.replace(/\s+/g, " ").replace(/^△ (Permission required \W? ?)?/, "");
  // A sub-agent's refusal has a second step.
  if (/^△ Reject\s+permission/.test(title)) {
    return { question, choices: [choiceOf("no", "Reject", [ENTER], { effect: "refuse" })], cursor: undefined };
  }
  const isConfirming = /^△ Always\s+allow/.test(title);
  const cursor = litButton(view, isConfirming ? ["Confirm", "Cancel"] : ["Allow once", "Allow always", "Reject"]);
  const allowing = isConfirming
    ? [["Confirm", "allow_more"]] as const
    : [["Allow once", "allow"], ["Allow always", "allow_more"]] as const;
  // In a short pane its buttons show only in the full-screen view.
  const reveal = cursor ? [] : [{ key: "C-f" }];
  const choices = allowing.map(([label, effect], at) => {
    const id = String(at + 1);
    return choiceOf(id, label, [...reveal, { moveTo: id, by: "Right" }, ENTER], { effect, is_selected: id === cursor });
  });
  const id = String(choices.length + 1);
  const refusal = choiceOf(id, "Reject", [ESCAPE], { effect: "refuse", is_selected: id === cursor });
  const patterns = view.lines.filter((line) => /^\s*- /.test(line)).map((line) => line.trim().slice(2));
  return {
    question: isConfirming ? `Always allow ${patterns.join(", ") || "this"}, until OpenCode is restarted?` : question,
    choices: [...choices, refusal],
    cursor,
  };
}

export const dialogs: Dialogs = {
  // A dialog is the last block with a bar at its left.
  isStart: (line, above) => /^ {2}┃/.test(line) && !/^ {2}┃/.test(above ?? ""),
  // It leaves out the end of a long command, and does not say so.
  hiddenLines: /^/,
  openCalls: (probe, conversation) =>
    query<{ part: string }>(probe, OPEN_CALLS, conversation ?? "", probe.startedAt)
      .flatMap(({ part }) => toolEventsOf(JSON.parse(part)))
      .flatMap((event) => event.type === "tool_call" ? openCallOf(event, "question") : []),
  readPermission,
  textSteps: (id) => [{ text: id }],
  isTyping: ({ showsCursor }) => showsCursor,
  leaveTextKey: "Escape",
  doneKey: "Tab",
  review: /^ {2}Review$/,
};

// What the two parties to a task can do with it.
import { isoSeconds } from "../../platform/time.ts";
import type { Input, TaskState } from "../protocol.ts";
import { presenceOf } from "./directory.ts";
import { type Hub, memberNamed, memberWithId, refusal, type Visit } from "./hub.ts";
import {
  addMessage,
  cancel,
  change,
  followUp,
  inSight,
  messagesOf,
  openTask,
  requireOpen,
  sentBefore,
  settle,
  submit,
  type Task,
  taskOf,
  textOf,
} from "./tasks.ts";

const EXCERPT_LENGTH = 200;

export interface TaskSummary {
  task_id: string;
  state: TaskState;
  /** The recipient's answer or question, or why it failed. */
  reply: string | null;
  from: string;
  to: string;
  context_id: string;
  created_at: string;
  updated_at: string;
}

export interface TaskDetails extends TaskSummary {
  messages: { from: string; text: string; at: string }[];
}

function summarise(hub: Hub, task: Task): TaskSummary {
  return {
    task_id: task.id,
    state: task.state,
    reply: textOf(hub, task.reply),
    from: memberWithId(hub, task.sender).name,
    to: memberWithId(hub, task.recipient).name,
    context_id: task.context,
    created_at: isoSeconds(task.created_at),
    updated_at: isoSeconds(task.updated_at),
  };
}

export function sendTask(visit: Visit, input: Input<"task_send">): TaskSummary & { presence: string | null } {
  const { caller } = visit;
  const to = memberNamed(visit, input.to);
  if (to.id === caller.id && visit.parent !== undefined) {
    throw refusal("forbidden", "That is you", "Do the work yourself, or find another agent.");
  }
  const sending = { to, text: input.text };
  const earlier = input.task ? taskOf(visit, input.task) : undefined;
  // The same words may well answer another question.
  const twin = earlier?.state === "input-required"
    ? undefined
    : sentBefore(visit, { ...sending, context: earlier?.context });
  const task = twin ?? (earlier ? followUp(visit, earlier, sending) : openTask(visit, sending));
  return { ...summarise(visit, task), presence: to.kind === "agent" ? presenceOf(visit, to) : null };
}

export function listTasks(visit: Visit, input: Input<"task_list">): { tasks: (TaskSummary & { text: string })[] } {
  const party = { received: "recipient = ?2", sent: "sender = ?2", both: "(recipient = ?2 OR sender = ?2)" };
  const [condition, strangers] = inSight(visit);
  const tasks = visit.store.all<Task>(
    `SELECT * FROM tasks WHERE ${condition} AND ${party[input.box ?? "both"]}
       AND (?3 IS NULL OR state = ?3 OR (?3 = 'open' AND is_open)) ORDER BY seq DESC LIMIT ?4`,
    strangers,
    visit.caller.id,
    input.state ?? null,
    input.limit,
  );
  const cut = (text: string): string => text.length > EXCERPT_LENGTH ? `${text.slice(0, EXCERPT_LENGTH)}…` : text;
  return {
    tasks: tasks.reverse().map((task) => {
      const summary = summarise(visit, task);
      return { ...summary, reply: summary.reply && cut(summary.reply), text: cut(textOf(visit, task.round) ?? "") };
    }),
  };
}

export function readTask(visit: Visit, input: Input<"task_read">): TaskDetails {
  const task = taskOf(visit, input.task);
  const summary = summarise(visit, task);
  const messages = messagesOf(visit, task).map(({ role, text, at }) => (
    { from: role === "sender" ? summary.from : summary.to, text, at: isoSeconds(at) }
  ));
  return { ...summary, messages };
}

function openAs(role: "sender" | "recipient", visit: Visit, id: string): Task {
  const task = taskOf(visit, id);
  if (task[role] === visit.caller.id) return requireOpen(task);
  throw refusal("forbidden", `Only the ${role} of ${task.id} can do that`, `See: agentgrid net read ${task.id}`);
}

export function acknowledgeTask(visit: Visit, input: Input<"task_acknowledge">): TaskSummary {
  const task = openAs("recipient", visit, input.task);
  return summarise(visit, task.state === "submitted" ? change(visit, task, { state: "working" }) : task);
}

export function answerTask(visit: Visit, { task: id, text, ask }: Input<"task_answer">): TaskSummary {
  const task = taskOf(visit, id);
  if (task.sender === visit.caller.id && task.state === "input-required") {
    return summarise(visit, submit(visit, task, { text }));
  }
  return summarise(visit, settle(visit, openAs("recipient", visit, id), ask ? "input-required" : "completed", text));
}

export function rejectTask(visit: Visit, { task, reason }: Input<"task_reject">): TaskSummary {
  return summarise(visit, settle(visit, openAs("recipient", visit, task), "rejected", reason));
}

export function cancelTask(visit: Visit, { task }: Input<"task_cancel">): TaskSummary {
  return summarise(visit, cancel(visit, openAs("sender", visit, task)));
}

/** The sender may do this too, where it leaves a question unanswered because it has what it needs. */
export function completeTask(visit: Visit, { task: id, text }: Input<"task_complete">): TaskSummary {
  const task = taskOf(visit, id);
  if (task.sender === visit.caller.id && task.state === "input-required") {
    if (text) addMessage(visit, task, { role: "sender", text });
    return summarise(visit, change(visit, task, { state: "completed" }));
  }
  return summarise(visit, settle(visit, openAs("recipient", visit, id), "completed", text));
}

// What the two parties to a task can do with it.
import { isoSeconds } from "../../platform/time.ts";
import type { Input, TaskState } from "../protocol.ts";
import { presenceOf } from "./directory.ts";
import { type Hub, memberNamed, memberWithId, refusal, type RequestContext } from "./hub.ts";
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

export function sendTask(
  requestContext: RequestContext,
  input: Input<"task_send">,
): TaskSummary & { presence: string | null } {
  const { caller } = requestContext;
  const to = memberNamed(requestContext, input.to);
  if (to.id === caller.id && requestContext.parent !== undefined) {
    throw refusal("forbidden", "That is you", "Do the work yourself, or find another agent.");
  }
  const sending = { to, text: input.text };
  const earlier = input.task ? taskOf(requestContext, input.task) : undefined;
  // The same words may well answer another question.
  const twin = earlier?.state === "input-required"
    ? undefined
    : sentBefore(requestContext, { ...sending, context: earlier?.context });
  const task = twin ?? (earlier ? followUp(requestContext, earlier, sending) : openTask(requestContext, sending));
  return { ...summarise(requestContext, task), presence: to.kind === "agent" ? presenceOf(requestContext, to) : null };
}

export function listTasks(
  requestContext: RequestContext,
  input: Input<"task_list">,
): { tasks: (TaskSummary & { text: string })[] } {
  const party = { received: "recipient = ?2", sent: "sender = ?2", both: "(recipient = ?2 OR sender = ?2)" };
  const [condition, strangers] = inSight(requestContext);
  const tasks = requestContext.store.all<Task>(
    `SELECT * FROM tasks WHERE ${condition} AND ${party[input.box ?? "both"]}
       AND (?3 IS NULL OR state = ?3 OR (?3 = 'open' AND is_open)) ORDER BY seq DESC LIMIT ?4`,
    strangers,
    requestContext.caller.id,
    input.state ?? null,
    input.limit,
  );
  const cut = (text: string): string => text.length > EXCERPT_LENGTH ? `${text.slice(0, EXCERPT_LENGTH)}…` : text;
  return {
    tasks: tasks.reverse().map((task) => {
      const summary = summarise(requestContext, task);
      return {
        ...summary,
        reply: summary.reply && cut(summary.reply),
        text: cut(textOf(requestContext, task.round) ?? ""),
      };
    }),
  };
}

export function readTask(requestContext: RequestContext, input: Input<"task_read">): TaskDetails {
  const task = taskOf(requestContext, input.task);
  const summary = summarise(requestContext, task);
  const messages = messagesOf(requestContext, task).map(({ role, text, at }) => (
    { from: role === "sender" ? summary.from : summary.to, text, at: isoSeconds(at) }
  ));
  return { ...summary, messages };
}

function openAs(role: "sender" | "recipient", requestContext: RequestContext, id: string): Task {
  const task = taskOf(requestContext, id);
  if (task[role] === requestContext.caller.id) return requireOpen(task);
  throw refusal("forbidden", `Only the ${role} of ${task.id} can do that`, `See: agentgrid net read ${task.id}`);
}

export function acknowledgeTask(requestContext: RequestContext, input: Input<"task_acknowledge">): TaskSummary {
  const task = openAs("recipient", requestContext, input.task);
  return summarise(
    requestContext,
    task.state === "submitted" ? change(requestContext, task, { state: "working" }) : task,
  );
}

export function answerTask(requestContext: RequestContext, { task: id, text, ask }: Input<"task_answer">): TaskSummary {
  const task = taskOf(requestContext, id);
  if (task.sender === requestContext.caller.id && task.state === "input-required") {
    return summarise(requestContext, submit(requestContext, task, { text }));
  }
  return summarise(
    requestContext,
    settle(requestContext, openAs("recipient", requestContext, id), ask ? "input-required" : "completed", text),
  );
}

export function rejectTask(requestContext: RequestContext, { task, reason }: Input<"task_reject">): TaskSummary {
  return summarise(
    requestContext,
    settle(requestContext, openAs("recipient", requestContext, task), "rejected", reason),
  );
}

export function cancelTask(requestContext: RequestContext, { task }: Input<"task_cancel">): TaskSummary {
  return summarise(requestContext, cancel(requestContext, openAs("sender", requestContext, task)));
}

/** The sender may do this too, where it leaves a question unanswered because it has what it needs. */
export function completeTask(requestContext: RequestContext, { task: id, text }: Input<"task_complete">): TaskSummary {
  const task = taskOf(requestContext, id);
  if (task.sender === requestContext.caller.id && task.state === "input-required") {
    if (text) addMessage(requestContext, task, { role: "sender", text });
    return summarise(requestContext, change(requestContext, task, { state: "completed" }));
  }
  return summarise(requestContext, settle(requestContext, openAs("recipient", requestContext, id), "completed", text));
}

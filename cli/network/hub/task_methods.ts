// What the two parties to a task can do with it.
import { refusal } from "../../platform/errors.ts";
import { isoSeconds } from "../../platform/time.ts";
import type { Input, TaskState } from "../protocol.ts";
import { presenceOf } from "./directory.ts";
import { type Hub, memberNamed, memberWithId, type RequestContext } from "./hub.ts";
import {
  addMessage,
  cancel,
  change,
  followUp,
  messagesOf,
  openTask,
  requireOpen,
  sentBefore,
  settle,
  submit,
  type Task,
  taskOf,
  textOf,
  visibilityCondition,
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
  request: RequestContext,
  input: Input<"task_send">,
): TaskSummary & { presence: string | null } {
  const { caller } = request;
  const to = memberNamed(request, input.to);
  if (to.id === caller.id && request.parent !== undefined) {
    throw refusal("forbidden", "That is you", "Do the work yourself, or find another agent.");
  }
  const taskInput = { to, text: input.text };
  const earlier = input.task ? taskOf(request, input.task) : undefined;
  // An answer is never taken for a duplicate, since the same text may answer a later question.
  const duplicate = earlier?.state === "input-required"
    ? undefined
    : sentBefore(request, { ...taskInput, context: earlier?.context });
  const task = duplicate ?? (earlier ? followUp(request, earlier, taskInput) : openTask(request, taskInput));
  return { ...summarise(request, task), presence: to.kind === "agent" ? presenceOf(request, to) : null };
}

export function listTasks(
  request: RequestContext,
  input: Input<"task_list">,
): { tasks: (TaskSummary & { text: string })[] } {
  const party = { received: "recipient = ?2", sent: "sender = ?2", both: "(recipient = ?2 OR sender = ?2)" };
  const [condition, thirdParties] = visibilityCondition(request);
  const tasks = request.store.all<Task>(
    `SELECT * FROM tasks WHERE ${condition} AND ${party[input.box ?? "both"]}
       AND (?3 IS NULL OR state = ?3 OR (?3 = 'open' AND is_open)) ORDER BY seq DESC LIMIT ?4`,
    thirdParties,
    request.caller.id,
    input.state ?? null,
    input.limit,
  );
  const cut = (text: string): string => text.length > EXCERPT_LENGTH ? `${text.slice(0, EXCERPT_LENGTH)}…` : text;
  return {
    tasks: tasks.reverse().map((task) => {
      const summary = summarise(request, task);
      return {
        ...summary,
        reply: summary.reply && cut(summary.reply),
        text: cut(textOf(request, task.round) ?? ""),
      };
    }),
  };
}

export function readTask(request: RequestContext, input: Input<"task_read">): TaskDetails {
  const task = taskOf(request, input.task);
  const summary = summarise(request, task);
  const messages = messagesOf(request, task).map(({ role, text, at }) => (
    { from: role === "sender" ? summary.from : summary.to, text, at: isoSeconds(at) }
  ));
  return { ...summary, messages };
}

function openAs(role: "sender" | "recipient", request: RequestContext, id: string): Task {
  const task = taskOf(request, id);
  if (task[role] === request.caller.id) return requireOpen(task);
  throw refusal("forbidden", `Only the ${role} of ${task.id} can do that`, `See: agentgrid net read ${task.id}`);
}

export function acknowledgeTask(request: RequestContext, input: Input<"task_acknowledge">): TaskSummary {
  const task = openAs("recipient", request, input.task);
  return summarise(
    request,
    task.state === "submitted" ? change(request, task, { state: "working" }) : task,
  );
}

export function answerTask(request: RequestContext, { task: id, text, ask }: Input<"task_answer">): TaskSummary {
  const task = taskOf(request, id);
  if (task.sender === request.caller.id && task.state === "input-required") {
    return summarise(request, submit(request, task, { text }));
  }
  return summarise(
    request,
    settle(request, openAs("recipient", request, id), ask ? "input-required" : "completed", text),
  );
}

export function rejectTask(request: RequestContext, { task, reason }: Input<"task_reject">): TaskSummary {
  return summarise(
    request,
    settle(request, openAs("recipient", request, task), "rejected", reason),
  );
}

export function cancelTask(request: RequestContext, { task }: Input<"task_cancel">): TaskSummary {
  return summarise(request, cancel(request, openAs("sender", request, task)));
}

/** The sender may do this too, where it leaves a question unanswered because it has what it needs. */
export function completeTask(request: RequestContext, { task: id, text }: Input<"task_complete">): TaskSummary {
  const task = taskOf(request, id);
  if (task.sender === request.caller.id && task.state === "input-required") {
    if (text) addMessage(request, task, { role: "sender", text });
    return summarise(request, change(request, task, { state: "completed" }));
  }
  return summarise(request, settle(request, openAs("recipient", request, id), "completed", text));
}

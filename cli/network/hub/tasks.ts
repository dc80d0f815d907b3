// A task and its state transitions. Callers hold a transaction.
import { refusal } from "../../platform/errors.ts";
import { newId } from "../../platform/ids.ts";
import { HEARTBEAT_MS, isOpen, isSettled, MAX_HOPS, type TaskState } from "../protocol.ts";
import { type Hub, type Member, profileOf, type RequestContext } from "./hub.ts";
import { awaitsClaim } from "./members.ts";
import { currentSenders, currentThirdParties, type HasSenders, sendersOf } from "./rights.ts";

const MAX_OPEN_TASKS = 1000;

export interface Task extends HasSenders {
  seq: number;
  id: string;
  /** Tasks of one sender to one agent that share this are one conversation. */
  context: string;
  sender: string;
  recipient: string;
  state: TaskState;
  round: number;
  reply: number | null;
  hops: number;
  parent: string | null;
  /** The room whose message made it, and which gets its reply. */
  room: string | null;
  created_at: number;
  updated_at: number;
}

export interface TaskMessage {
  id: number;
  author: string;
  role: "sender" | "recipient";
  message_id: string;
  at: number;
  text: string;
}

export function findTask({ store }: Hub, id: string): Task | undefined {
  return store.get<Task>("SELECT * FROM tasks WHERE id = ?", id);
}

/**
 * While an agent works for third parties, it sees only the tasks that were sent for each of them, or to them.
 * Returns that as an SQL condition, with the value for its `?1`.
 */
export function visibilityCondition(request: RequestContext): [condition: string, thirdParties: string] {
  return [
    `NOT EXISTS (SELECT 1 FROM json_each(?1) AS party
       WHERE party.value != recipient AND party.value NOT IN (SELECT value FROM json_each(senders)))`,
    JSON.stringify(currentThirdParties(request)),
  ];
}

/** Another member's task gives the same error as one that does not exist. */
export function taskOf(request: RequestContext, id: string): Task {
  const [condition, thirdParties] = visibilityCondition(request);
  const task = request.store.get<Task>(
    `SELECT * FROM tasks WHERE ${condition} AND id = ?2`,
    thirdParties,
    id.trim(),
  );
  if (task && [task.sender, task.recipient].includes(request.caller.id)) return task;
  throw refusal("unknown_task", `You have no task "${id}"`, "See: agentgrid net list");
}

export function messagesOf({ store }: Hub, task: Task): TaskMessage[] {
  return store.all<TaskMessage>("SELECT * FROM task_messages WHERE task = ? ORDER BY id", task.id);
}

export function textOf({ store }: Hub, message: number | null): string | null {
  return store.get<TaskMessage>("SELECT text FROM task_messages WHERE id = ?", message)?.text ?? null;
}

export function change(hub: Hub, task: Task, columns: Partial<Task>): Task {
  const all = { ...columns, updated_at: Date.now() };
  hub.store.update("tasks", all, { id: task.id });
  hub.notifications.notify(task.id);
  return Object.assign(task, all);
}

export function addMessage(
  { store }: Hub,
  task: Task,
  { role, text, messageId = crypto.randomUUID() }: { role: TaskMessage["role"]; text: string; messageId?: string },
): number {
  const message = { task: task.id, author: task[role], role, message_id: messageId, at: Date.now() };
  return store.insert("task_messages", { ...message, text: storable(text) });
}

/** SQLite would cut a text short at a NUL. */
export function storable(text: string): string {
  return text.replaceAll("\0", "\ufffd");
}

/** Records the recipient's reply and the task's new state. */
export function settle(hub: Hub, task: Task, state: TaskState, text: string | undefined): Task {
  const reply = text === undefined ? null : addMessage(hub, task, { role: "recipient", text });
  const isInOpenRoom =
    "SELECT 1 FROM room_members JOIN rooms ON id = room WHERE room = ? AND member = ? AND closed_at IS NULL";
  if (text && hub.store.get(isInOpenRoom, task.room, task.recipient)) {
    hub.store.insert("room_messages", {
      room: task.room,
      author: task.recipient,
      at: Date.now(),
      text: storable(state === "failed" || state === "rejected" ? `(${state}) ${text}` : text),
    });
  }
  return change(hub, task, { state, reply });
}

/** Its open child tasks are cancelled too. */
export function cancel(hub: Hub, task: Task): Task {
  hub.notifications.notify(task.recipient);
  change(hub, task, { state: "canceled", reply: null });
  for (const child of hub.store.all<Task>("SELECT * FROM tasks WHERE parent = ? AND is_open", task.id)) {
    cancel(hub, child);
  }
  return task;
}

/** The task that the caller works on, if it does. */
export function parentOf(request: RequestContext): Task | undefined {
  const task = request.parent === undefined ? undefined : findTask(request, request.parent);
  return task?.recipient === request.caller.id ? task : undefined;
}

export function hopsOf(request: RequestContext): number {
  const hops = (parentOf(request)?.hops ?? 0) + 1;
  if (hops <= MAX_HOPS) return hops;
  throw refusal(
    "too_many_hops",
    `This work has been handed on ${MAX_HOPS} times`,
    "Do it yourself, or say that you cannot.",
  );
}

export function requireReachable({ caller }: RequestContext, to: Member): void {
  if (to.removed_at !== null) {
    throw refusal("unknown_agent", `${to.name} has left the hub`, "See: agentgrid net search");
  }
  if (awaitsClaim(to) && to.id !== caller.id) {
    throw refusal("not_claimed", `${to.name} takes no tasks yet`, "Its owner has to run: agentgrid net claim CODE");
  }
  const mayAsk = caller.kind === "person" || (caller.owner === to.id && profileOf(caller)?.may_ask_owner);
  if (to.kind === "person" && !mayAsk) {
    throw refusal("forbidden", `You may not ask ${to.name}`, "An agent with enable_human_input may ask its own owner.");
  }
}

export interface TaskInput {
  to: Member;
  text: string;
  context?: string | undefined;
  messageId?: string | undefined;
  room?: string;
  hops?: number;
  /** On whose behalf, if not that of the caller's own task. */
  senders?: readonly string[];
}

export function openTask(request: RequestContext, taskInput: TaskInput): Task {
  const {
    to,
    text,
    context,
    messageId,
    room,
    hops = hopsOf(request),
    senders = currentSenders(request),
  } = taskInput;
  const { store, caller } = request;
  requireReachable(request, to);
  const parent = parentOf(request);
  if (parent?.state === "canceled") throw refusal("task_ended", "Your own task was cancelled", "Stop working on it.");
  const open = store.get<{ count: number }>(
    "SELECT count(*) AS count FROM tasks WHERE sender = ? AND is_open",
    caller.id,
  );
  if ((open?.count ?? 0) >= MAX_OPEN_TASKS) {
    throw refusal("too_many_tasks", `You have ${MAX_OPEN_TASKS} tasks open`, "Wait for some, or cancel them.");
  }
  const id = `t${newId(11)}`;
  store.insert("tasks", {
    id,
    context: context ?? crypto.randomUUID(),
    sender: caller.id,
    senders: JSON.stringify([...new Set([...senders, caller.id])]),
    recipient: to.id,
    state: "submitted",
    hops,
    parent: parent?.id ?? null,
    room: room ?? null,
    created_at: Date.now(),
    updated_at: Date.now(),
  });
  return submit(request, findTask(request, id) as Task, { text, messageId, hops });
}

/** Records a message from the sender: the first one, or an answer to a question. */
export function submit(
  request: RequestContext,
  task: Task,
  { hops = hopsOf(request), ...message }: Omit<TaskInput, "to">,
): Task {
  request.notifications.notify(task.recipient);
  return change(request, task, {
    state: "submitted",
    reply: null,
    // Answers count as hops, or two agents could answer each other's questions for ever.
    hops: Math.max(task.hops, hops),
    round: addMessage(request, task, { ...message, role: "sender" }),
  });
}

/** The task, if any, to which an interrupted attempt at the caller's own task already sent this text. */
export function sentBefore(request: RequestContext, { to, text, context }: TaskInput): Task | undefined {
  const parent = parentOf(request);
  if (parent?.state !== "working") return undefined;
  // Each attempt begins by updating the parent, so an older message is from an earlier attempt.
  return request.store.get<Task>(
    `SELECT tasks.* FROM tasks JOIN task_messages AS sent ON sent.task = tasks.id
     WHERE sender = ?1 AND seq > ?2 AND parent = ?3 AND recipient = ?4 AND (is_open OR state = 'completed')
       AND room IS NULL AND sent.role = 'sender' AND sent.id > ?5 AND sent.at < ?6 AND sent.text = ?7
       AND context = coalesce(?8, context) ORDER BY seq DESC`,
    request.caller.id,
    parent.seq,
    parent.id,
    to.id,
    parent.round,
    parent.updated_at,
    storable(text),
    context ?? null,
  );
}

/** Answers a task's question if it has one open, and otherwise opens the next task of its conversation. */
export function followUp(request: RequestContext, task: Task, taskInput: TaskInput): Task {
  if (task.sender !== request.caller.id || task.recipient !== taskInput.to.id) {
    throw refusal("unknown_task", `You did not send ${task.id} to ${taskInput.to.name}`, "See: agentgrid net list");
  }
  if (task.state === "input-required") return submit(request, task, taskInput);
  // A conversation stays with those for whom it began, or they could ask what was said in it for others.
  return openTask(request, { ...taskInput, context: task.context, senders: sendersOf(task) });
}

export function requireOpen(task: Task): Task {
  if (isOpen(task.state)) return task;
  throw refusal("task_ended", `${task.id} has ended: it is ${task.state}`, `See: agentgrid net read ${task.id}`);
}

/** Yields a task as it is now and after each change, until it has settled or `signal` aborts. */
export async function* follow(hub: Hub, id: string, signal: AbortSignal): AsyncGenerator<Task> {
  using changes = hub.notifications.listen(id);
  while (!signal.aborted) {
    const task = findTask(hub, id) as Task;
    yield task;
    if (isSettled(task.state)) return;
    await changes.next(HEARTBEAT_MS, signal);
  }
}

// How an agent gets its work. It says what it is running, and the rest follows from the tasks' states. So nothing
// depends on a message having arrived, and whichever side was killed, the next call puts it right.
import type { Input, TaskState } from "../protocol.ts";
import { memberWithId, type RequestContext } from "./hub.ts";
import { awaitsClaim } from "./members.ts";
import { sendersOf, thirdPartiesAmong } from "./rights.ts";
import { change, findTask, settle, type Task, taskOf, textOf } from "./tasks.ts";

export interface Assignment {
  task_id: string;
  /** Which of the sender's messages this is for. */
  round: number;
  /** The same for each task of one conversation, and for no other. */
  thread: string;
  from: string;
  /** Its senders other than the agent and its owner. A name can pass to another member, but an id cannot. */
  strangers: { id: string; name: string }[];
  room: string | null;
  text: string;
}

export const threadOf = ({ sender, context }: Task): string => `${sender}/${context}`;

/** `has_more` says that some work has to wait until a running task ends. */
export function takeWork(
  request: RequestContext,
  input: Input<"work_take">,
): { tasks: Assignment[]; canceled: string[]; has_more: boolean } {
  const { store, caller } = request;
  request.seenAt.set(caller.id, Date.now());
  request.capacities.set(caller.id, input.running.length + input.room);
  const running = input.running.flatMap((id) => findTask(request, id) ?? []).filter((task) =>
    task.recipient === caller.id
  );
  const busyThreads = new Set(running.map(threadOf));
  const waiting = awaitsClaim(caller) ? [] : store.all<Task>(
    "SELECT * FROM tasks WHERE recipient = ? AND is_open AND state != 'input-required' ORDER BY seq",
    caller.id,
  );
  const tasks: Assignment[] = [];
  for (const task of waiting) {
    if (tasks.length === input.room) break;
    if (busyThreads.has(threadOf(task))) continue;
    busyThreads.add(threadOf(task));
    change(request, task, { state: "working" });
    tasks.push({
      task_id: task.id,
      round: task.round,
      thread: threadOf(task),
      from: memberWithId(request, task.sender).name,
      strangers: thirdPartiesAmong(sendersOf(task), caller).map((id) => ({
        id,
        name: memberWithId(request, id).name,
      })),
      room: task.room && (store.get<{ name: string }>("SELECT name FROM rooms WHERE id = ?", task.room)?.name ?? null),
      text: textOf(request, task.round) ?? "",
    });
  }
  const canceled = running.filter(({ state }) => state === "canceled").map(({ id }) => id);
  const has_more = waiting.length > tasks.length + running.filter(({ state }) => state === "working").length;
  return { tasks, canceled, has_more };
}

/** A task gets one answer: one that was answered, cancelled or added to meanwhile is left as it is. */
export function finishWork(request: RequestContext, input: Input<"work_finish">): { state: TaskState } {
  const task = taskOf(request, input.task);
  const isAwaited = task.recipient === request.caller.id && task.state === "working" &&
    task.round === input.round;
  return { state: (isAwaited ? settle(request, task, input.state, input.text) : task).state };
}

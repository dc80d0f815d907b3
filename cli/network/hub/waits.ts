// Agents that wait for one another. A task that is queued behind the very task that waits for it would never start.
import { refusal } from "../../platform/errors.ts";
import { isSettled } from "../protocol.ts";
import { type Hub, memberWithId, type RequestContext } from "./hub.ts";
import { findTask, parentOf, type Task } from "./tasks.ts";
import { threadOf } from "./work.ts";

/** The tasks of which one has to end before this can go on. None if nothing holds it up. */
function blockersOf(hub: Hub, task: Task): Task[] {
  if (isSettled(task.state)) return [];
  if (task.state === "working") {
    return [...hub.waits].flatMap(({ waiter, awaited }) => waiter === task.id && findTask(hub, awaited) || []);
  }
  const running = hub.store.all<Task>(
    "SELECT * FROM tasks WHERE recipient = ? AND is_open AND state = 'working'",
    task.recipient,
  );
  const before = running.filter((other) => threadOf(other) === threadOf(task));
  return before.length > 0 || running.length < (hub.capacities.get(task.recipient) ?? Infinity) ? before : running;
}

function isStuckBehind(hub: Hub, awaited: Task, waiter: Task): boolean {
  const met = new Map([[awaited.id, awaited]]);
  for (const task of met.values()) {
    if (task.id === waiter.id) continue;
    const blockers = blockersOf(hub, task);
    if (blockers.length === 0) return false;
    for (const blocker of blockers) met.set(blocker.id, blocker);
  }
  return met.has(waiter.id);
}

/** Notes that the caller's task waits for another, until it is disposed of. A wait that could never end is refused. */
export function beginWait(request: RequestContext, awaited: Task): Disposable | undefined {
  const waiter = parentOf(request);
  if (waiter?.state !== "working") return undefined;
  if (isStuckBehind(request, awaited, waiter)) {
    throw refusal(
      "deadlock",
      `${memberWithId(request, awaited.recipient).name} cannot finish ${awaited.id} until your own task has ended`,
      "Do not wait for it. Cancel it and do without, or leave it to be done after yours.",
    );
  }
  const wait = { waiter: waiter.id, awaited: awaited.id };
  request.waits.add(wait);
  return { [Symbol.dispose]: () => void request.waits.delete(wait) };
}

// `wait` for tasks. A task outlasts its agent's turns: it is checked, may go back, and is then merged.
import type { Context } from "../../platform/context.ts";
import { isBeingDispatched } from "../../platform/dispatch_records.ts";
import { EXIT, refusal } from "../../platform/errors.ts";
import { summaryOf, taskNamed, type TaskRecord, wordsFor } from "../../platform/task_records.ts";
import { pause } from "../../platform/time.ts";

const POLL_MS = 200;

export interface TaskResult {
  task: TaskRecord;
  /** Null while it is still awaited. */
  code: number | null;
}

function resultOf(context: Context, before: TaskRecord): TaskResult {
  // A dispatcher stores what it has done before it leaves, so it is looked for first.
  const isDispatched = isBeingDispatched(context, before);
  const task = taskNamed(context, before.id);
  if (!task) throw refusal("unknown_task", `${before.id} was removed`, "See: agentgrid task list");
  const { state, is_open, is_asking } = task;
  if (state === "doing" && is_asking) return { task, code: EXIT.needsPerson };
  const isOver = state !== "todo" && state !== "doing";
  if (isOver && !(is_open && isDispatched)) return { task, code: state === "blocked" ? EXIT.needsPerson : EXIT.ok };
  if (isDispatched) return { task, code: null };
  throw refusal(
    "not_dispatched",
    `${wordsFor(summaryOf(task))}, and no dispatcher is at work`,
    is_open ? "Go on with: agentgrid dispatch resume" : "Start one: agentgrid dispatch",
  );
}

/** Waits until they are done, in review, blocked or at a dialog. When the time is up, it returns them as they stand. */
export async function waitForTasks(context: Context, tasks: readonly TaskRecord[], any = false): Promise<TaskResult[]> {
  for (;; await pause(POLL_MS, context.signal)) {
    const results = tasks.map((task) => resultOf(context, task));
    const awaited = results.filter(({ code }) => code === null);
    if (context.signal.aborted || awaited.length === 0 || (any && awaited.length < results.length)) return results;
    context.progress(`Waiting for ${awaited.map(({ task }) => `${task.id} (${task.state})`).join(", ")}`);
  }
}

// What the board knows of a dispatcher's work on a task.
import type { Store } from "../platform/store/store.ts";
import { changeItem } from "./changes.ts";
import { type Board, findItem } from "./items.ts";

export interface TaskAttempt {
  id: number;
  task: string;
  dispatch: string | null;
  /** `closed` once no dispatcher has anything left to do for it. */
  phase: string;
  /** The id of its worktree, and of the first agent there. It stays after both are removed. */
  worktree: string | null;
  /** The commit or merge that it became on the base. */
  merged_as: string | null;
  /** The last words of its agent. */
  reply: string | null;
}

/** The task's latest attempt, unless the task has been put back since. */
export function attemptAt({ store, project }: Board, task: string): TaskAttempt | undefined {
  return store.get(
    `SELECT id, task, dispatch, phase, worktree, merged_as, reply FROM task_attempts
     WHERE project = ? AND task = ? AND NOT is_dropped ORDER BY id DESC LIMIT 1`,
    project,
    task,
  );
}

/** Marks done the task, if any, whose work a person has merged. Returns its id. */
export function finishMerged(store: Store, worktree: string, commit: string | null): string | undefined {
  return store.transaction(() => {
    const attempt = store.get<{ id: number; project: string; task: string }>(
      "SELECT id, project, task FROM task_attempts WHERE worktree = ? AND NOT is_dropped",
      worktree,
    );
    const item = attempt && findItem({ store, project: attempt.project }, attempt.task);
    if (attempt && commit) store.update("task_attempts", { merged_as: commit }, { id: attempt.id });
    if (!attempt || (item?.state !== "review" && item?.state !== "blocked")) return undefined;
    return changeItem({ store, project: attempt.project }, item, { state: "done" }).id;
  });
}

/** The attempts at the same task as a worktree's, its own among them, with which no dispatcher has anything left to do. */
export function attemptsWith(store: Store, worktree: string): Record<"project" | "task" | "worktree", string>[] {
  return store.all(
    `SELECT project, task, other.worktree FROM task_attempts AS own JOIN task_attempts AS other USING (project, task)
     WHERE own.worktree = ? AND other.worktree NOT NULL AND other.phase = 'closed' ORDER BY other.id`,
    worktree,
  );
}

/** Whether the task's agent and worktree are still there, to go on with. */
export function canBeAnswered(board: Board, task: string): boolean {
  const worktree = attemptAt(board, task)?.worktree ?? null;
  return board.store.get("SELECT 1 FROM worktrees WHERE id = ?", worktree) !== undefined;
}

/** Whether an answer with this request id is stored, for any attempt at the task. */
export function wasAnswered({ store, project }: Board, task: string, requestId: string | undefined): boolean {
  const sql = `
    SELECT 1 FROM task_attempts, json_each(progress, '$.answerIds') WHERE project = ? AND task = ? AND value = ?`;
  return requestId !== undefined && store.get(sql, project, task, requestId) !== undefined;
}

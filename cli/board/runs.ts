// How far the dispatcher has come with each task.
import type { Store } from "../platform/store/store.ts";
import { changeItem } from "./changes.ts";
import { type Board, findItem } from "./items.ts";

export interface Run {
  task: string;
  /** The id of its worktree, once it has one. */
  worktree: string | null;
  /** Counts the prompts that it has been given. */
  round: number;
  failures: number;
  /** The prompt of the current round. */
  prompt: string | null;
  /** The agent that had already ended when this round began. */
  spent: string | null;
}

export function beginRun({ store, project }: Board, task: string): Run {
  return store.get("INSERT OR REPLACE INTO task_runs (project, task) VALUES (?, ?) RETURNING *", project, task) as Run;
}

export function runOf({ store, project }: Board, task: string): Run | undefined {
  return store.get("SELECT * FROM task_runs WHERE project = ? AND task = ?", project, task);
}

/** The runs that a dispatcher has left unfinished. */
export function openRuns({ store, project }: Board): Run[] {
  const sql =
    `SELECT task_runs.* FROM task_runs JOIN board_items ON board_items.project = task_runs.project AND id = task
    WHERE task_runs.project = ? AND state = 'doing' AND holder IS NULL ORDER BY number`;
  return store.all(sql, project);
}

/** False once somebody has moved its task, or has had it tried afresh. */
export function isUnderWay(board: Board, { task, worktree }: Run): boolean {
  return findItem(board, task)?.state === "doing" && runOf(board, task)?.worktree === worktree;
}

export function changeRun({ store, project }: Board, run: Run, change: Partial<Run>): void {
  store.update("task_runs", change, { project, task: run.task });
  Object.assign(run, change);
}

/** Marks done the task, if any, that was left for a person in a worktree which has now been merged. Returns its id. */
export function finishMerged(store: Store, worktree: string): string | undefined {
  return store.transaction(() => {
    const run = store.get<{ project: string; task: string }>(
      "SELECT project, task FROM task_runs WHERE worktree = ?",
      worktree,
    );
    const item = run && findItem({ store, project: run.project }, run.task);
    if (!run || (item?.state !== "review" && item?.state !== "blocked")) return undefined;
    return changeItem({ store, project: run.project }, item, { state: "done" }).id;
  });
}

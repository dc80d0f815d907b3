// The rows of attempts: one worktree's try at one task.
import type { Board } from "../board/items.ts";
import { onlyChecks } from "../board/plans/earlier.ts";
import type { Store } from "../platform/store/store.ts";
import type { Attempt, Phase, Progress } from "./policy/state.ts";

const SELECT = `
  SELECT attempt.id, task, phase, worktree, progress, item.is_research, item.source,
    iif(phase = 'following', item.state, NULL) AS followed_state, NOT is_dropped AND item.holder IS NULL AND
      (item.state IS 'doing' OR phase = 'following' AND coalesce(item.state, '') IN ('review', 'blocked', 'done')) AS is_current
  FROM task_attempts AS attempt LEFT JOIN board_items AS item ON item.project = attempt.project AND item.id = task`;

type Row = Pick<Attempt, "id" | "task" | "phase" | "worktree"> & {
  progress: string;
  is_research: number | null;
  source: string | null;
  is_current: number;
  followed_state: string | null;
};

function attemptOf({ progress, is_research, source, is_current, followed_state, ...row }: Row): Attempt {
  return {
    ...JSON.parse(progress),
    ...row,
    isResearch: Boolean(is_research),
    onlyChecks: onlyChecks({ source }),
    isCurrent: Boolean(is_current),
    isBlocked: followed_state === "blocked",
    isDone: followed_state === "done",
  };
}

/** Oldest first. It costs the same however many are closed. */
export function openAttempts({ store, project }: Board): Attempt[] {
  const sql = `${SELECT.replace("AS attempt", "AS attempt INDEXED BY open_attempts")}
    WHERE attempt.project = ? AND phase != 'closed' ORDER BY attempt.id`;
  return store.all<Row>(sql, project).map(attemptOf);
}

/** Whether a dispatcher has left work unfinished. A request that only waits is not that. */
export function isHalfWay(board: Board): boolean {
  return openAttempts(board).some(({ phase }) => phase !== "following");
}

export function attemptsAt({ store, project }: Board, task: string): Attempt[] {
  return store.all<Row>(`${SELECT} WHERE attempt.project = ? AND task = ? ORDER BY attempt.id`, project, task).map(
    attemptOf,
  );
}

export function attemptById(store: Store, id: number): Attempt | undefined {
  return store.all<Row>(`${SELECT} WHERE attempt.id = ?`, id).map(attemptOf)[0];
}

export function textsOf(store: Store, { id }: Pick<Attempt, "id">): { feedback: string | null; reply: string | null } {
  return store.get("SELECT feedback, reply FROM task_attempts WHERE id = ?", id) ?? { feedback: null, reply: null };
}

export function beginAttempt(
  { store, project }: Board,
  dispatch: string,
  task: string,
  { phase, ...progress }: Progress & { phase: Phase },
): void {
  store.update("task_attempts", { is_dropped: 1 }, { project, task });
  store.insert("task_attempts", { project, task, dispatch, phase, progress: JSON.stringify(progress) });
}

export interface AttemptChange {
  phase?: Phase;
  /** A key with no value is taken away. */
  progress?: Partial<Progress>;
  dispatch?: string;
  worktree?: string | null;
  merged_as?: string | null;
  feedback?: string;
  reply?: string;
}

/** Call it in a transaction. */
export function changeAttempt(store: Store, id: number, { progress, ...columns }: AttemptChange): void {
  const before = store.get<{ progress: string }>("SELECT progress FROM task_attempts WHERE id = ?", id)?.progress;
  const merged = JSON.stringify({ ...JSON.parse(before ?? "{}"), ...progress });
  store.update("task_attempts", { ...columns, progress: merged }, { id });
}

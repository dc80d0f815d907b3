// What subjects below `dispatch/` need to know of its runs.
import type { Context } from "./context.ts";
import { digestOf } from "./digest.ts";
import { type ElectionLocks, isElected } from "./election.ts";
import type { Store } from "./store/store.ts";

/** One process at a time works a board. */
export function boardLocks({ state }: Context, project: string): ElectionLocks {
  state.create();
  const name = `dispatch-${digestOf(project).slice(0, 16)}`;
  return { election: state.lockFile(name), presence: state.lockFile(`${name}-presence`) };
}

export function isBeingDispatched(context: Context, { project }: { project: string }): boolean {
  return isElected(boardLocks(context, project));
}

/** The runs, of any project, that lost their process before their end. */
export function interruptedDispatches(context: Context): { id: string; folder: string }[] {
  return context.store.all<{ id: string; project: string; folder: string }>(
    `SELECT id, project, settings ->> 'root' AS folder FROM dispatches
     WHERE rowid IN (SELECT max(rowid) FROM dispatches GROUP BY project) AND (state = 'running' OR stopped = 'interrupted')`,
  ).filter((run) => !isBeingDispatched(context, run)).map(({ id, folder }) => ({ id, folder }));
}

/** Whether a dispatch still has a use for a worktree, though no agent may be running in it. */
export function isDispatched(store: Store, worktree: string): boolean {
  return store.get("SELECT 1 FROM task_attempts WHERE worktree = ? AND phase != 'closed'", worktree) !== undefined;
}

/** Whether a dispatch made a worktree, also if it is done with that. */
export function wasDispatched(store: Store, worktree: string): boolean {
  return store.get("SELECT 1 FROM task_attempts WHERE worktree = ?", worktree) !== undefined;
}

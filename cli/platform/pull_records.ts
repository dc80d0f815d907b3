// The branches that agentgrid has pushed, and their pull requests as last seen. `pull_requests/` writes these rows.
import type { Store } from "./store/store.ts";

export type PullState = "open" | "merged" | "closed";
export type CiState = "none" | "pending" | "passed" | "failed";

export interface PullRecord {
  id: number;
  /** The git folder that the repository's work trees share, which is also the key of its board. */
  repository: string;
  remote: string;
  /** The names on the remote. */
  branch: string;
  base: string;
  /** Whose work it is. These stay after the worktree or the task is removed. */
  worktree: string | null;
  task: string | null;
  dispatch: string | null;
  /** The commit that was last pushed, and one whose push may or may not have arrived. */
  pushed: string | null;
  pushing: string | null;
  /** The latest tip of the branch that somebody else pushed. No push may drop it. */
  theirs: string | null;
  /** The commit of the worktree's own branch that was pushed, or that was copied to be. */
  work: string | null;
  /** Null until it is opened, and for ever on a remote that is no known forge. */
  number: number | null;
  /** Its page, or else the page where a person can open it. */
  url: string | null;
  /** The title that agentgrid last gave it. Any other is a person's, and stays. */
  title: string | null;
  /** `pushed` while it has no number. */
  state: PullState | "pushed";
  is_draft: number;
  has_conflicts: number;
  /** The tip of its branch, and the CI of that. */
  head: string | null;
  ci: CiState;
  merged_as: string | null;
  /** When the forge last answered, and when it was last asked. */
  checked_at: number | null;
  asked_at: number;
  /** Why the latest question got no answer. */
  error: string | null;
}

export function pullById(store: Store, id: number): PullRecord | undefined {
  return store.get("SELECT * FROM pull_requests WHERE id = ?", id);
}

/** A branch has several only if it was used again after a merge. */
export function pullOfBranch(store: Store, repository: string, branch: string): PullRecord | undefined {
  const sql = "SELECT * FROM pull_requests WHERE repository = ? AND branch = ? ORDER BY id DESC LIMIT 1";
  return store.get(sql, repository, branch);
}

export function pullOfWorktree(store: Store, worktree: string): PullRecord | undefined {
  return store.get("SELECT * FROM pull_requests WHERE worktree = ? ORDER BY id DESC LIMIT 1", worktree);
}

export function pullOfTask(store: Store, project: string, task: string): PullRecord | undefined {
  const sql = "SELECT * FROM pull_requests WHERE repository = ? AND task = ? ORDER BY id DESC LIMIT 1";
  return store.get(sql, project, task);
}

export function changePull(store: Store, record: PullRecord, change: Partial<PullRecord>): PullRecord {
  store.update("pull_requests", change, { id: record.id });
  return Object.assign(record, change);
}

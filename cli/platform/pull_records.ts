// The branches that agentgrid has pushed, and their pull requests as last seen. `pull_requests/` writes these rows.
import type { Context } from "./context.ts";
import { isDispatched } from "./dispatch_records.ts";
import { startScript } from "./programs.ts";
import type { CiState, PullState, PullSummary } from "./pull_summary.ts";
import { selfCommand } from "./self.ts";
import type { Store } from "./store/store.ts";
import { isoSeconds } from "./time.ts";
import { worktreeAt } from "./worktree_records.ts";

export * from "./pull_summary.ts";

/** For so long, an answer of the forge's is not asked for again. */
export const FRESH_MS = 30_000;
/** With many pull requests it is longer, which keeps a dashboard under a third of GitHub's hourly limit. */
const MS_FOR_EACH = 8000;
const REFRESH_LIMIT_MS = 600_000;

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
  /** The issue that a person has said it closes. */
  closes: number | null;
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

export function summaryOfPull(record: PullRecord): PullSummary {
  const { number, url, state, ci, branch, base, is_draft, has_conflicts, checked_at, error } = record;
  return {
    number,
    url,
    state,
    ci,
    branch,
    base,
    draft: Boolean(is_draft),
    conflicts: Boolean(has_conflicts),
    checked_at: checked_at ? isoSeconds(checked_at) : null,
    stale_reason: error,
  };
}

/** By the ids of their worktrees. */
export function pullsOfWorktrees(store: Store): Map<string, PullSummary> {
  const sql =
    "SELECT * FROM pull_requests WHERE worktree IN (SELECT id FROM worktrees) AND pushed NOT NULL ORDER BY id";
  return new Map(store.all<PullRecord>(sql).map((record) => [record.worktree ?? "", summaryOfPull(record)]));
}

/** Those that are open and still shown, and those that a task has yet to follow or may follow again. */
export function followedPulls(store: Store): PullRecord[] {
  return store.all(
    `SELECT pull.* FROM pull_requests AS pull LEFT JOIN board_items AS item ON project = repository AND item.id = task
     WHERE pull.state = 'open' AND (worktree IN (SELECT id FROM worktrees) OR item.state != 'done')
       OR pull.number AND (item.state = 'review' OR item.state = 'blocked' AND pull.state = 'closed')
         AND pull.id = (SELECT max(id) FROM pull_requests WHERE repository = project AND task = item.id)`,
  );
}

/** Starts a process that asks the forges, if what is stored has grown old. It never waits, and never fails. */
export function refreshPullsSoon(context: Context): void {
  const { store, state, env, cwd } = context;
  const open = followedPulls(store);
  const now = Date.now();
  const due = open.filter(({ asked_at }) => now - asked_at >= Math.max(FRESH_MS, open.length * MS_FOR_EACH));
  // A dispatched agent has no login, and its failure would be shown to the user.
  if (due.length === 0 || isDispatched(store, worktreeAt(context, cwd)?.id ?? "")) return;
  try {
    for (const record of due) changePull(store, record, { asked_at: now });
    startScript('exec 2>/dev/null; "$@"', [...selfCommand(), "_pulls"], {
      env: { ...env, AGENTGRID_HOME: state.root },
      limitMs: REFRESH_LIMIT_MS,
    });
  } catch {
    // What is stored can be shown on a full disk too.
  }
}

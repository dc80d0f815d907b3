// The rows of the merge queue. An entry is one task's finished work, or the revert of a merged task.
import type { TreeChange } from "../../platform/git/trees.ts";
import type { Store } from "../../platform/store/store.ts";
import type { CheckResult } from "../../worktrees/check.ts";
import type { Commits } from "../../worktrees/commits.ts";
import type { History } from "../../worktrees/history.ts";
import type { Snapshot } from "../../worktrees/snapshot.ts";

export interface Rejected {
  kind: "rejected";
  code: string;
  /** One line. */
  reason: string;
  /** The end of the check's output, or nothing. */
  detail: string;
  /** For the agent, if it can mend the work. */
  prompt?: string | undefined;
  files: string[];
  /** It was held until the run ended. Nothing is known to be wrong with the work. */
  wasHeld?: boolean;
}

/** Work as a diff: `commit` holds its files, and `fork` is what they are compared with. */
export interface VerifiedWork {
  fork: string;
  commit: string;
}

/** Work that has passed on a commit of a remote. */
export interface Publishable extends Pick<History, "bases" | "isRewritten"> {
  /** The work as one commit or merge on that commit. Its tree is what was checked. */
  result: string;
  snapshot: Screened["snapshot"];
  check: CheckResult | null;
}

export type QueueResult =
  | { kind: "landed"; commit: string; files: string[]; warning?: string | undefined }
  | { kind: "passed"; files: string[]; work: VerifiedWork; publishable?: Publishable | undefined }
  /** With `isInBase` the work does change files, but the base has the same already. */
  | { kind: "unchanged"; isInBase: boolean }
  | Rejected;

/**
 * `new` is not screened yet. `suspect` was in a batch that failed. `held` waits for something that is not its agent's to
 * mend. `moving` is in a batch that the base is being moved to.
 */
export type EntryState = "new" | "ready" | "suspect" | "held" | "moving" | "closed";

/** What screening has found. Later edits to the worktree are no part of the entry. */
export interface Screened {
  snapshot: Pick<Snapshot, "head" | "parents" | "tree" | "uncommitted" | "commit">;
  history: History;
  /** The worktree's `merged_at`. A merge by hand changes which commits are the agent's own. */
  mergedAt: number | null;
}

/** An entry's commit. It is kept for as long as it stands on the right parent, so that no hook runs twice for it. */
export interface Built extends Commits {
  onto: string;
  tree: string;
  changes: TreeChange[];
  /** Stored before the base is moved to this tip of its batch, so that a later process can tell whether it was. */
  movedTo?: string;
}

export interface Entry {
  id: number;
  dispatch: string;
  task: string;
  title: string;
  worktree: string | null;
  /** The commit that it undoes. */
  reverts: string | null;
  lands: number;
  state: EntryState;
  /** 1 if it is checked in no batch. */
  alone: number;
  /** When it became ready, or was first held. */
  since: number;
  /** When it was last held. */
  tried_at: number;
  /** A commit message that its agent has written. */
  message: string | null;
  screened: Screened | null;
  built: Built | null;
  /** What it is rejected with, if what holds it is still there at the end. */
  hold: Rejected | null;
}

const JSON_COLUMNS = ["screened", "built", "hold"];

export function openEntry(store: Store, id: number): Entry | undefined {
  const row = store.get<Record<string, unknown>>("SELECT * FROM queue_entries WHERE id = ? AND state != 'closed'", id);
  if (!row) return undefined;
  for (const column of JSON_COLUMNS) row[column] = JSON.parse(String(row[column]));
  return row as unknown as Entry;
}

export function changeEntry(store: Store, entry: Entry, change: Partial<Entry>): void {
  const columns = Object.entries(change).map(([column, value]) => [
    column,
    value !== null && JSON_COLUMNS.includes(column) ? JSON.stringify(value) : value,
  ]);
  store.update("queue_entries", Object.fromEntries(columns), { id: entry.id });
  Object.assign(entry, change);
}

export function closeEntry(store: Store, entry: Entry, result: QueueResult, { isGivenUp = false } = {}): void {
  // What has passed may be landed by a later entry.
  const screened = result.kind === "passed" ? JSON.stringify(entry.screened) : null;
  store.update("queue_entries", {
    state: "closed",
    screened,
    built: null,
    hold: null,
    result: JSON.stringify(result),
    judged_at: isGivenUp ? null : Date.now(),
  }, { id: entry.id });
  entry.state = "closed";
}

export function clearSuspects(store: Store, dispatch: string): void {
  store.run(
    "UPDATE queue_entries INDEXED BY open_queue_entries SET state = 'ready' WHERE dispatch = ? AND state != 'closed' AND state = 'suspect'",
    dispatch,
  );
}

interface Request {
  dispatch: string;
  /** The same key twice makes one entry. */
  key: string;
  task: string;
  title: string;
}

function add(
  store: Store,
  { dispatch, key, task, title }: Request,
  more: Record<string, string | number | null>,
): void {
  if (store.get("SELECT 1 FROM queue_entries WHERE dispatch = ? AND key = ?", dispatch, key)) return;
  store.insert("queue_entries", { dispatch, key, task, title, since: Date.now(), ...more });
}

export interface WorkRequest extends Request {
  /** Its id. */
  worktree: string;
  /** Without this, the work is only verified against the base. */
  lands: boolean;
  /** The key of an entry that has passed. Its snapshot is taken, whatever the worktree holds by now. */
  verified?: string | undefined;
}

export function enqueue(store: Store, request: WorkRequest): void {
  const { dispatch, task, worktree, lands, verified } = request;
  const before = store.get<{ message: string | null; code: string | null }>(
    "SELECT message, result ->> 'code' AS code FROM queue_entries WHERE dispatch = ? AND task = ? ORDER BY id DESC LIMIT 1",
    dispatch,
    task,
  );
  const { screened = null } = store.get<{ screened: string | null }>(
    "SELECT screened FROM queue_entries WHERE dispatch = ? AND key = ?",
    dispatch,
    verified ?? null,
  ) ?? {};
  add(store, request, {
    worktree,
    lands: Number(lands),
    state: screened ? "ready" : "new",
    screened,
    // Work that has failed the check is likely to again, and would cost another bisection.
    alone: Number(before?.code === "check_failed"),
    message: before?.message ?? null,
  });
}

/** `commit` is the one that a `landed` result gave. */
export function enqueueRevert(store: Store, request: Request & { commit: string }): void {
  add(store, request, { reverts: request.commit, lands: 1, state: "ready", alone: 1 });
}

/** False if it is too late: the entry is landing, or has its result. */
export function withdraw(store: Store, dispatch: string, key: string): boolean {
  const where = "dispatch = ? AND key = ?";
  store.run(`DELETE FROM queue_entries WHERE ${where} AND state NOT IN ('moving', 'closed')`, dispatch, key);
  return !store.get(`SELECT 1 FROM queue_entries WHERE ${where}`, dispatch, key);
}

/** Whether any of these entries has not been withdrawn. */
export function isAnyLeft(store: Store, ids: readonly number[]): boolean {
  const sql = "SELECT 1 FROM queue_entries WHERE id IN (SELECT value FROM json_each(?))";
  return store.get(sql, JSON.stringify(ids)) !== undefined;
}

export function resultOf(store: Store, dispatch: string, key: string): QueueResult | undefined {
  const sql = "SELECT result FROM queue_entries WHERE dispatch = ? AND key = ? AND result IS NOT NULL";
  const row = store.get<{ result: string }>(sql, dispatch, key);
  return row && JSON.parse(row.result);
}

/** The base is being moved to it, so it can no longer be withdrawn. */
export function isLanding(store: Store, dispatch: string, key: string): boolean {
  const sql = "SELECT 1 FROM queue_entries WHERE dispatch = ? AND key = ? AND state = 'moving'";
  return store.get(sql, dispatch, key) !== undefined;
}

/** The last work of a worktree's that has passed and was not merged with that. */
export function passedWorkOf(store: Store, worktree: string): VerifiedWork | undefined {
  const sql =
    "SELECT result -> 'work' AS work FROM queue_entries WHERE worktree = ? AND result ->> 'kind' = 'passed' ORDER BY id DESC LIMIT 1";
  const row = store.get<{ work: string }>(sql, worktree);
  return row && JSON.parse(row.work);
}

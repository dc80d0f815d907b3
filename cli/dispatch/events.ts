// The log of a dispatch. What it shows while it runs, and its report, are both made from this.
import type { TaskState } from "../board/states.ts";
import type { CiState } from "../platform/pull_records.ts";
import type { Store } from "../platform/store/store.ts";
import type { Saved } from "../worktrees/unsaved.ts";
import type { Outage } from "./pulls/state.ts";

export type StopReason =
  | "user"
  | "interrupted"
  | "max_tokens"
  | "max_cost"
  | "no_agents"
  | "needs_input"
  | "remote"
  | "error";

export type RunEvent =
  | { kind: "began"; isResumed: boolean }
  /** With `isRepeat`, the same files had failed it before. */
  | {
    kind: "check";
    tasks: string[];
    durationMs: number;
    passed: boolean;
    isFlaky?: boolean;
    isTimedOut?: boolean;
    isRepeat?: boolean;
  }
  | { kind: "agent_paused"; agent: string; until: number; error: string }
  | { kind: "agent_out"; agent: string; error: string }
  | { kind: "memory_short" }
  | { kind: "pool_down"; pool: string; error: string }
  | { kind: "pool_back"; pool: string }
  /** A step of the planner's. */
  | { kind: "goal"; text: string; isTrouble: boolean }
  | { kind: "planner_spent"; durationMs: number }
  | ({ kind: "remote_away" } & Pick<Outage, "fault" | "error" | "until">)
  | { kind: "remote_back" }
  | { kind: "base_pushed"; branch: string; commit: string }
  | { kind: "slept"; durationMs: number }
  /** With `heldTask`, it is true only while that task is held in the merge queue. */
  | { kind: "warning"; text: string; heldTask?: string }
  /** `left` are the tasks that were still to do. */
  | { kind: "ended"; stopped: StopReason | null; left: string[] };

export type TaskEvent =
  & { task: string }
  & (
    | { kind: "claimed"; title: string; agent: string }
    | { kind: "started"; agent: string; worktree: string; pool?: string | undefined }
    /** Its pool has not begun its turn. */
    | { kind: "waits"; reason: string }
    | { kind: "moved"; from: string; agent: string }
    | { kind: "asks"; reason: string }
    /** It has left a phase of its attempt, after so long in it. */
    | { kind: "spent"; phase: string; durationMs: number }
    /** Its turn was cut short through no fault of its own. */
    | { kind: "interrupted"; reason: string }
    | { kind: "went_back"; reason: string }
    | { kind: "queued"; lands: boolean }
    | { kind: "approved"; agent: string }
    | { kind: "concluded"; state: TaskState; reason?: string; commit?: string }
    | { kind: "answered" }
    | { kind: "added"; from: "issue" | "feedback" }
    /** Its agent has changed nothing for a comment. */
    | { kind: "declined"; reply: string }
    | { kind: "dropped" }
    | { kind: "reverted"; commit: string }
    | { kind: "note"; text: string; saved?: Saved }
  );

/** With no task, it is about the one request of a whole run. */
export type PullEvent =
  & { task?: string; number: number | null }
  & (
    | { kind: "published"; branch: string; base: string; url: string | null; isNew: boolean }
    | { kind: "ci"; state: CiState }
    | { kind: "taken_in"; commit: string }
    | { kind: "pull"; state: "merged" | "closed" | "reopened" }
  );

export type DispatchEvent = RunEvent | TaskEvent | PullEvent;
export type LoggedEvent = DispatchEvent & { id: number; at: number };

export function logEvent(store: Store, dispatch: string, event: DispatchEvent): void {
  store.insert("dispatch_events", { dispatch, at: Date.now(), event: JSON.stringify(event) });
}

/** Oldest first. */
export function eventsOf(store: Store, dispatch: string, after = 0): LoggedEvent[] {
  const sql = "SELECT id, at, event FROM dispatch_events WHERE dispatch = ? AND id > ? ORDER BY id";
  return store.all<{ id: number; at: number; event: string }>(sql, dispatch, after)
    .map(({ id, at, event }) => ({ ...JSON.parse(event), id, at }));
}

export function lastEventOf(store: Store, dispatch: string, kind?: DispatchEvent["kind"]): { id: number } | undefined {
  const sql =
    "SELECT id FROM dispatch_events WHERE dispatch = ?1 AND (?2 IS NULL OR event ->> 'kind' = ?2) ORDER BY id DESC LIMIT 1";
  return store.get(sql, dispatch, kind ?? null);
}

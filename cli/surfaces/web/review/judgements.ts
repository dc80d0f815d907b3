// What a check and a reviewer last said of a worktree's work, whether a command or a run asked them.
import type { QueueResult, Screened } from "../../../dispatch/queue/entries.ts";
import type { Store } from "../../../platform/store/store.ts";
import { snapshotIdOf } from "../../../worktrees/changes.ts";
import { lastVerificationOf } from "../../../worktrees/last_verification.ts";
import { errorFor } from "../../../worktrees/merge_problems.ts";

export interface Judgement {
  passed: boolean;
  summary: string;
  /** The end of the check's output, or what the reviewer wrote. */
  detail: string;
  at: number;
  /** The id of the diff that was judged, where that is known. */
  snapshot: string | null;
}

export interface CheckJudgement extends Judgement {
  /** For a problem that a command found. A run hands its own to the agent. */
  problem?: { code: string; isHook: boolean; isTimedOut: boolean; sentAt: number | null };
}

function snapshotIdIn(json: string | null): string | null {
  const screened: Screened | null = JSON.parse(json ?? "null");
  return screened && snapshotIdOf(screened.snapshot, screened.history.fork);
}

function checkByCommand(store: Store, worktree: string): CheckJudgement | undefined {
  const last = lastVerificationOf(store, worktree);
  if (!last) return undefined;
  const { check, problem, at, snapshot, sent_at: sentAt } = last;
  const common = { detail: check?.output ?? "", at, snapshot };
  if (!problem) return { ...common, passed: true, summary: check ? `The check passed: ${check.command}` : "" };
  return {
    ...common,
    passed: false,
    summary: errorFor("this work", last, problem).message.replace(/^t/, "T"),
    problem: { code: problem.code, isHook: Boolean(check?.hook), isTimedOut: Boolean(check?.timed_out), sentAt },
  };
}

function checkByRun(store: Store, worktree: string): CheckJudgement | undefined {
  const row = store.get<{ result: string; screened: string | null; at: number; has_check: number }>(
    `SELECT result, screened, coalesce(judged_at, since) AS at,
       EXISTS (SELECT 1 FROM queue_checks WHERE dispatch = entry.dispatch AND passed) AS has_check
     FROM queue_entries AS entry WHERE worktree = ? AND result ->> 'kind' IN ('passed', 'rejected') ORDER BY id DESC LIMIT 1`,
    worktree,
  );
  if (!row) return undefined;
  const result: QueueResult = JSON.parse(row.result);
  const common = { at: row.at, snapshot: snapshotIdIn(row.screened) };
  return result.kind === "rejected"
    ? { ...common, passed: false, summary: result.reason, detail: result.detail }
    : { ...common, passed: true, summary: row.has_check ? "The run's check passed." : "", detail: "" };
}

/** Null if nothing was wrong with the work when it was last tried, and no check ran. */
export function lastCheckOf(store: Store, worktree: string): CheckJudgement | null {
  const [last] = [checkByCommand(store, worktree) ?? [], checkByRun(store, worktree) ?? []].flat()
    .sort((a, b) => b.at - a.at);
  return last?.summary ? last : null;
}

/** A verdict is about the last entry of its task that was judged before it. */
const VERDICT = `
  SELECT at, screened, event ->> 'agent' AS agent, event ->> 'reason' AS reason,
    (SELECT progress ->> '$.objections[#-1]' FROM task_attempts WHERE worktree = ?1) AS objection
  FROM queue_entries AS entry JOIN dispatch_events AS log ON log.dispatch = entry.dispatch
  WHERE worktree = ?1 AND result ->> 'kind' = 'passed' AND event ->> 'task' = entry.task AND at >= judged_at
    AND (event ->> 'kind' = 'approved' OR event ->> 'reason' LIKE 'the review%')
    AND NOT EXISTS (
      SELECT 1 FROM queue_entries WHERE dispatch = entry.dispatch AND task = entry.task AND id > entry.id AND judged_at < at)
  ORDER BY log.id DESC LIMIT 1`;

const ASKS = "the reviewer asks for changes: ";

export function lastVerdictOf(store: Store, worktree: string): Judgement | null {
  type Found = { at: number } & Record<"screened" | "agent" | "reason" | "objection", string | null>;
  const row = store.get<Found>(VERDICT, worktree);
  if (!row) return null;
  const { at, agent, reason, objection } = row;
  const common = { at, snapshot: snapshotIdIn(row.screened), passed: reason === null };
  if (reason === null) return { ...common, summary: `Approved by ${agent}.`, detail: "" };
  if (!reason.startsWith(ASKS)) return { ...common, summary: "No verdict was given.", detail: reason };
  // The log may hold only the first line of an objection.
  const logged = reason.slice(ASKS.length);
  const isSame = objection?.trim().startsWith(logged.replace(/…$/, ""));
  return { ...common, summary: "The reviewer asks for changes.", detail: isSame && objection || logged };
}

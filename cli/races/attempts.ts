// Waiting for the attempts of a race, and judging them.
import { type Context, derive } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { isGitFailure } from "../platform/git/failures.ts";
import { listOf } from "../platform/view.ts";
import { worktreeById } from "../platform/worktree_records.ts";
import { type PaneSession, paneSession } from "../sessions/pane_session.ts";
import type { FinalOutcome } from "../sessions/session.ts";
import { finalOutcome } from "../sessions/waiting.ts";
import type { Agent } from "../terminal/status/describe.ts";
import { filesChanged, totalsOf } from "../worktrees/changes.ts";
import type { CheckResult } from "../worktrees/check.ts";
import { historyOf } from "../worktrees/history.ts";
import { errorFor } from "../worktrees/merge_problems.ts";
import { protectedChanges } from "../worktrees/protection.ts";
import type { Rules } from "../worktrees/rules.ts";
import { isPresent, type Snapshot, takeSnapshot } from "../worktrees/snapshot.ts";
import { type Verification, verifyWork } from "../worktrees/verify.ts";

export interface Attempt {
  id: string;
  label: string;
  agent: string;
  worktree: string;
  passed: boolean;
  files_changed: number;
  lines_changed: number;
  duration_ms: number;
  /** The protected files that it changed. */
  protected: string[];
  /** Why it did not pass. */
  reason: string | null;
  check: CheckResult | null;
}

export interface Judged {
  attempt: Attempt;
  snapshot?: Snapshot;
  verification?: Verification;
}

export function limitedTo(context: Context, limitMs: number | undefined): Context {
  const limit = limitMs === undefined ? [] : [AbortSignal.timeout(Math.ceil(limitMs))];
  return derive(context, { signal: AbortSignal.any([context.signal, ...limit]) });
}

export interface Finish {
  at: number;
  /** Why its turn did not end well. Half of a change would otherwise win for being the smallest. */
  failure: string | undefined;
}

async function failureOf(session: PaneSession, outcome: FinalOutcome): Promise<string | undefined> {
  if (outcome.kind === "done") return undefined;
  if ("error" in outcome) return `it did not finish: ${outcome.error}`;
  const { observation, reason, status } = await session.agent();
  return `it did not finish: ${observation ? reason ?? status : "its pane was closed"}`;
}

/** How each agent came to rest, by id, for those that did so in time. */
export async function awaitFinishes(
  context: Context,
  agents: readonly Agent[],
  limitMs: number | undefined,
): Promise<Map<string, Finish>> {
  const limited = limitedTo(context, limitMs);
  const finishes = new Map<string, Finish>();
  await Promise.all(agents.map(async ({ id, label }) => {
    function onNeedsInput(reason: string): void {
      context.notice?.(`${label} needs you (${reason}); \`agentgrid next\` takes you there`);
      context.progress(`${label} is waiting for the user at a dialog`);
    }
    try {
      const session = paneSession(limited, id);
      const outcome = await finalOutcome(session.latestTurn(), { signal: limited.signal, onNeedsInput });
      finishes.set(id, { at: Date.now(), failure: await failureOf(session, outcome) });
    } catch (error) {
      if (limited.signal.aborted) return;
      if (!(error instanceof AgentgridError && error.code === "agent_removed")) throw error;
      finishes.set(id, { at: Date.now(), failure: error.message });
    }
  }));
  context.signal.throwIfAborted();
  return finishes;
}

interface Judging {
  rules: Rules;
  squash: boolean | undefined;
  durationMs: number;
  failure: Finish["failure"];
  limitMs: number | undefined;
}

function reasonAgainst({ worktree }: Snapshot, { problem, check }: Verification): string | null {
  if (!problem) return null;
  if (check?.timed_out && !check.hook) return "its check did not end in time";
  if (check?.passed === false && !check.hook) return `the check exited with code ${check.exit_code}`;
  return errorFor("it", { base: worktree.base ?? "its base", check }, problem).message;
}

async function judgeWork(context: Context, blank: Attempt, snapshot: Snapshot, judging: Judging): Promise<Judged> {
  const { rules, squash } = judging;
  const { git, worktree: { base_commit } } = snapshot;
  // An attempt that goes back in history, to before a test was there, has deleted that test.
  const history = await historyOf(snapshot);
  const fork = await git.isAncestor(history.fork, base_commit) ? base_commit : history.fork;
  const files = await filesChanged(snapshot, fork);
  const { added, deleted } = totalsOf(files);
  const flagged = await protectedChanges(snapshot, fork, rules);
  const attempt = { ...blank, files_changed: files.length, lines_changed: added + deleted, protected: flagged };
  const disqualified = [
    judging.failure,
    files.length === 0 && "it changed nothing",
    flagged.length > 0 && `it changed protected files: ${listOf(flagged)}`,
  ].find(Boolean);
  if (disqualified) return { attempt: { ...attempt, reason: disqualified } };

  // An attempt can send the check into an endless loop.
  const limited = limitedTo(context, judging.limitMs);
  try {
    const verification = await verifyWork(limited, snapshot, { rules, squash, checksUnchanged: true });
    const reason = reasonAgainst(snapshot, verification);
    return {
      snapshot,
      verification,
      attempt: { ...attempt, passed: reason === null, reason, check: verification.check },
    };
  } catch (error) {
    if (context.signal.aborted || !limited.signal.aborted) throw error;
    return { attempt: { ...attempt, reason: "its check did not end in time" } };
  }
}

export async function judgeAttempt(
  context: Context,
  { id, label, agent }: Pick<Agent, "id" | "label" | "agent">,
  judging: Judging,
): Promise<Judged> {
  const worktree = worktreeById(context.store, id);
  const blank: Attempt = {
    id,
    label,
    agent,
    worktree: worktree?.path ?? "",
    passed: false,
    files_changed: 0,
    lines_changed: 0,
    duration_ms: judging.durationMs,
    protected: [],
    reason: "its worktree is gone",
    check: null,
  };
  if (!worktree || !isPresent(worktree)) return { attempt: blank };
  try {
    return await judgeWork(context, blank, await takeSnapshot(context, worktree), judging);
  } catch (error) {
    if (!isGitFailure(error)) throw error;
    return { attempt: { ...blank, reason: error.message } };
  }
}

/** Those that pass come first: the smallest change, then the quickest. */
export function byMerit({ attempt: a }: Judged, { attempt: b }: Judged): number {
  return Number(b.passed) - Number(a.passed) || Number(b.files_changed > 0) - Number(a.files_changed > 0) ||
    a.lines_changed - b.lines_changed || a.files_changed - b.files_changed || a.duration_ms - b.duration_ms;
}

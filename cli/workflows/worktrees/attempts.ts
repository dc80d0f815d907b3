// Waiting for the attempts of a race, and judging them.
import { type Standing, waitForAgents } from "../../features/delivery/waiting.ts";
import type { Agent } from "../../features/status/describe.ts";
import { filesChanged, forkOf, totalsOf } from "../../features/worktrees/changes.ts";
import { checkCommit, type Checked } from "../../features/worktrees/check.ts";
import { snapshotAll } from "../../features/worktrees/conflicts.ts";
import type { Project } from "../../features/worktrees/project.ts";
import { protectedChanges } from "../../features/worktrees/protection.ts";
import { worktreeById } from "../../features/worktrees/records.ts";
import type { Snapshot } from "../../features/worktrees/snapshot.ts";
import { listOf } from "../../features/worktrees/unsaved.ts";
import { type Context, derive } from "../../platform/context.ts";
import { EXIT } from "../../platform/errors.ts";
import { Git } from "../../platform/git/client.ts";
import { delay } from "../../platform/time.ts";

const DIALOG_POLL_MS = 1000;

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
  check: Checked | null;
}

export interface Judged {
  attempt: Attempt;
  snapshot: Snapshot | undefined;
}

function limitedTo(context: Context, limitMs: number | undefined): Context {
  const limit = limitMs === undefined ? [] : [AbortSignal.timeout(Math.ceil(limitMs))];
  return derive(context, { signal: AbortSignal.any([context.signal, ...limit]) });
}

/** When each agent came to rest, by id. One at a dialog is waited for, since a person can answer that. */
export async function awaitFinishes(
  context: Context,
  agents: readonly Agent[],
  limitMs: number | undefined,
): Promise<Map<string, number>> {
  const limited = limitedTo(context, limitMs);
  const finishes = new Map<string, number>();
  let announced: string[] = [];
  while (finishes.size < agents.length && !limited.signal.aborted) {
    const { standings } = await waitForAgents(limited, agents.filter(({ id }) => !finishes.has(id)), { any: true });
    const isHeld = ({ code, agent }: Standing): boolean => code === EXIT.needsPerson && agent.exit_code === null;
    for (const { agent } of standings.filter((standing) => standing.code !== null && !isHeld(standing))) {
      finishes.set(agent.id, Date.now());
    }
    const held = standings.filter(isHeld).map(({ agent }) => agent);
    for (const { label, reason } of held.filter(({ id }) => !announced.includes(id))) {
      context.notice?.(`${label} needs you (${reason}); \`agentgrid next\` takes you there`);
    }
    announced = held.map(({ id }) => id);
    if (held.length === 0) continue;
    context.progress(`${held.map(({ label }) => label).join(", ")} is waiting for the user at a dialog`);
    await delay(DIALOG_POLL_MS);
  }
  context.signal.throwIfAborted();
  return finishes;
}

export async function judgeAttempt(
  context: Context,
  { id, label, agent }: Agent,
  judging: {
    project: Project;
    isSandboxed: boolean | undefined;
    durationMs: number;
    isFinished: boolean;
    limitMs?: number | undefined;
  },
): Promise<Judged> {
  const { project, isSandboxed } = judging;
  const worktree = worktreeById(context.store, id);
  const attempt: Attempt = {
    ...{ id, label, agent, worktree: worktree?.path ?? "", passed: false, files_changed: 0, lines_changed: 0 },
    ...{ duration_ms: judging.durationMs, protected: [], reason: "its worktree is gone", check: null },
  };
  const { snapshots: [snapshot], failures: [failure] } = await snapshotAll(context, worktree ? [worktree] : []);
  if (!worktree || !snapshot) return { attempt: { ...attempt, reason: failure ?? attempt.reason }, snapshot };

  // An attempt that goes back in history, to before a test was there, has deleted that test.
  const goesOn = await new Git(context, worktree.repository).isAncestor(worktree.base_commit, snapshot.commit);
  const fork = goesOn ? await forkOf(context, snapshot) : worktree.base_commit;
  const files = await filesChanged(context, snapshot, fork);
  const { added, deleted } = totalsOf(files);
  const flagged = await protectedChanges(context, snapshot, { fork, project });
  const disqualified = [
    !judging.isFinished && "it did not finish in time",
    files.length === 0 && "it changed nothing",
    flagged.length > 0 && `it changed protected files: ${listOf(flagged)}`,
  ].find(Boolean);
  // An attempt can send the check into an endless loop.
  const limited = limitedTo(context, judging.limitMs);
  const check = disqualified || !project.check ? null : await checkCommit(limited, worktree, {
    commit: snapshot.commit,
    project: { ...project, check: project.check },
    isSandboxed,
  }).catch((error) => {
    if (context.signal.aborted || !limited.signal.aborted) throw error;
    return null;
  });
  const reason = disqualified || (project.check && !check && "its check did not end in time") ||
    (check?.passed === false ? `the check exited with code ${check.exit_code}` : null);
  const sizes = { files_changed: files.length, lines_changed: added + deleted };
  return { snapshot, attempt: { ...attempt, ...sizes, passed: reason === null, protected: flagged, reason, check } };
}

/** Those that pass come first: the smallest change, then the quickest. */
export function byMerit({ attempt: a }: Judged, { attempt: b }: Judged): number {
  return Number(b.passed) - Number(a.passed) || Number(b.files_changed > 0) - Number(a.files_changed > 0) ||
    a.lines_changed - b.lines_changed || a.files_changed - b.files_changed || a.duration_ms - b.duration_ms;
}

// What a dispatch does about its remote: the jobs that are due, and whether it stays for them. It is pure.
import type { Attempt, Change, Job, Now, RunState } from "../policy/state.ts";
import { conflictKey, nameOf, sendBack } from "./feedback.ts";
import { awaitsCi, gapAfter, hasGivenUp, isAway, isPollDue } from "./pace.ts";

/** Whether the job of an attempt's phase has to reach the remote. A new task can start from what was last fetched. */
export function needsRemote({ terms }: RunState, attempt: Attempt): boolean {
  const { phase, worktree, pushed, isFinished } = attempt;
  if (!terms.remote) return false;
  if (phase === "syncing") return worktree !== null;
  if (phase === "closing") return Boolean(pushed && isFinished);
  return phase === "publishing" || phase === "following" || (phase === "merging" && terms.remote.mode !== "each");
}

/** For an attempt that `needsRemote`: whether it will move on with no person's help. */
export function willMoveRemotely(state: RunState, attempt: Attempt, now: Now): boolean {
  if (state.stopped === "user" || hasGivenUp(state, now)) return false;
  if (attempt.phase !== "following") return true;
  if (state.stopped || !attempt.pushed) return false;
  return attempt.isBlocked ? attempt.polledAt === undefined : awaitsCi(state, attempt, now);
}

function takesIssues({ terms, stopped, remote }: RunState): boolean {
  return terms.label !== undefined && !stopped && (terms.watches === true || !remote?.issues);
}

/** With `isIdle`, no task is at work or about to be. */
export function remoteJobsOf(state: RunState, now: Now, isIdle: boolean): Job[] {
  const { terms, attempts, stopped, remote: { gathered = {}, issues } = {} } = state;
  if (stopped === "user") return [];
  const isOn = !isAway(state, now);
  const followed = attempts.filter(({ phase, pushed }) => phase === "following" && pushed);
  const isDue = (attempt: Attempt): boolean =>
    now.wall >= (attempt.notBefore ?? 0) && (isOn || !needsRemote(state, attempt));
  const jobs = (kind: "sync" | "publish" | "poll", some: readonly Attempt[]): Job[] =>
    some.filter(isDue).map((attempt) => ({ kind, key: `attempt ${attempt.id}`, attempt }));
  const ofRun = (action: "issues" | "publish" | "poll", isWanted: boolean): Job[] =>
    isOn && isWanted ? [{ kind: "run", key: action === "issues" ? "issues" : "gathered", action }] : [];
  const gathers = terms.remote?.mode === "gather" && isIdle;
  return [
    ...jobs("sync", attempts.filter(({ phase }) => phase === "syncing")),
    ...jobs("publish", attempts.filter(({ phase }) => phase === "publishing")),
    ...jobs("poll", followed.filter((attempt) => !stopped && isPollDue(attempt, followed.length, now))),
    ...ofRun("publish", gathers && !gathered.isCurrent),
    ...ofRun("poll", gathers && !stopped && gathered.isCurrent === true && isPollDue(gathered, 1, now)),
    ...ofRun("issues", takesIssues(state) && (!issues || now.wall >= issues.at + gapAfter(issues.at - issues.foundAt))),
  ];
}

/** Whether the run has something of its own left to do on the remote, however long that is away. */
export function hasRemoteWork(state: RunState, now: Now): boolean {
  const { terms, stopped, remote: { gathered = {}, issues } = {} } = state;
  if (takesIssues(state) && !issues) return true;
  if (terms.remote?.mode !== "gather" || stopped === "user") return false;
  return !gathered.isCurrent || (!stopped && awaitsCi(state, gathered, now));
}

/**
 * The tasks behind a gathered request are merged, and their agents gone. So its feedback becomes a task, which lands on
 * the branch like any other. Call it while the run is idle.
 */
export function taskForGathered({ terms, stopped, remote }: RunState): Change | undefined {
  const { gathered = {} } = remote ?? {};
  const { seen, handled = [], polledAt, isCurrent } = gathered;
  if (terms.remote?.mode !== "gather" || stopped || !isCurrent || !polledAt || seen?.state !== "open") return undefined;
  const [name, { base }] = [nameOf(seen.number), terms.remote];
  const conflict = conflictKey(gathered);
  if (conflict && seen.conflictsWith && !handled.includes(conflict)) {
    const description =
      `This branch is in ${name}, which conflicts with ${base}. Your worktree has the latest ${base} ` +
      "merged into it. Resolve the conflict markers, keeping what both sides meant. `git diff` shows where they are.";
    return {
      kind: "change",
      gathered: { handled: [...handled, conflict] },
      addTask: { title: `Merge ${base}, and resolve the conflicts`, description, merges: seen.conflictsWith },
    };
  }
  if (seen.ci === "passed" && gathered.ciFailures) return { kind: "change", gathered: { ciFailures: 0 } };
  const sent = sendBack(gathered, { retries: terms.retries, holdsCi: false });
  if (!sent) return undefined;
  if ("refused" in sent) {
    const text = `No more tasks are added for this: ${sent.reason.replaceAll("its ", "")}.`;
    return { kind: "change", gathered: sent.counts, events: [{ kind: "warning", text }] };
  }
  const description = `This branch is in ${name}, which needs more.\n\n${sent.text}`;
  return {
    kind: "change",
    gathered: sent.counts,
    addTask: { title: sent.subject, description, isForComments: sent.kind === "comment" },
  };
}

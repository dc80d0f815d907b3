// What a report says of pull requests and of the remote.
import type { Board } from "../../board/items.ts";
import { pullOfBranch, type PullSummary, summaryOfPull } from "../../platform/pull_records.ts";
import { localTime } from "../../platform/time.ts";
import { listOf } from "../../platform/view.ts";
import type { LoggedEvent } from "../events.ts";
import type { Attempt } from "../policy/state.ts";
import { firstLine } from "../policy/transitions.ts";
import type { Run } from "../runs.ts";
import { CI_START_MS } from "./pace.ts";
import { remoteStateOf } from "./rows.ts";
import type { Outage } from "./state.ts";

/** `command` is a command, or the page to go to. */
interface Need {
  reason: string;
  command: string;
}

const RESUME = "agentgrid dispatch resume";

export function wordsForOutage({ fault, error, until }: Pick<Outage, "fault" | "error" | "until">): string {
  const then = { rate_limited: `until ${localTime(until)}`, logged_out: "for a login", unreachable: "for it" }[fault];
  return `${firstLine(error).replace(/\.$/, "")}. What needs the remote waits ${then}`;
}

/** `awake` is the clock of a run that is at work. Undefined while that is seeing to it. */
export function needOfPull(
  pull: PullSummary,
  { onto, seen }: Partial<Attempt>,
  awake: number | undefined,
): Need | undefined {
  const { number, url, state, ci, conflicts, branch, base } = pull;
  const parents = listOf(Object.keys(onto?.stack ?? {}));
  const page = (reason: string): Need => ({ reason, command: url ?? `git log ${base}..${branch}` });
  if (state === "pushed") {
    const reason = `${branch} is pushed, and waits for you to open a pull request into ${base}`;
    return { reason, command: url ?? `Open it on your forge, and after the merge run: ${RESUME}` };
  }
  if (state === "closed") return page(`#${number} was closed without being merged`);
  if (state === "merged") return undefined;
  if (ci === "failed" || conflicts) {
    const reason = conflicts ? `#${number} conflicts with ${base}` : `CI fails on #${number}`;
    return page(parents ? `${reason}, which builds on ${parents}` : reason);
  }
  const mayBegin = ci === "none" && (awake ?? 0) - (seen?.since ?? Infinity) < CI_START_MS;
  if (awake !== undefined && (ci === "pending" || mayBegin)) return undefined;
  if (ci === "pending") return { reason: `CI had not ended on #${number}`, command: RESUME };
  const standing = ci === "passed" ? "has passed CI" : "has no CI";
  return page(`#${number} ${standing}, and waits for you to merge it${parents && `, after ${parents}`}`);
}

/** The one request of a run that gathers its tasks. One that had ended before the run is not the run's. */
export function pullOfRun(board: Board, { id, settings }: Run, events: readonly LoggedEvent[]): PullSummary | null {
  const record = settings.remote?.mode === "gather" && pullOfBranch(board.store, board.project, settings.base);
  const isOwn = record &&
    (record.dispatch === id || record.state === "open" || events.some(({ kind }) => kind === "pull"));
  return isOwn ? summaryOfPull(record) : null;
}

/** Whether the run's branch may have work that its request does not describe. */
export function hasUnpublished(board: Board, run: Run): boolean {
  return run.settings.remote?.mode === "gather" && !remoteStateOf({ board, run }).gathered?.isCurrent;
}

export function needsOfRemote(board: Board, run: Run, pull: PullSummary | null, isRunning: boolean): Need[] {
  const { remote, label, base } = run.settings;
  if (!remote && label === undefined) return [];
  const { outage, gathered = {} } = remoteStateOf({ board, run });
  const own = pull && (gathered.isCurrent || !isRunning) &&
    needOfPull(pull, gathered, isRunning ? run.awake_ms : undefined);
  return [
    outage && (run.stopped === "remote" || outage.fault === "logged_out") &&
    { reason: `${firstLine(outage.error).replace(/\.$/, "")}. ${outage.hint}`, command: RESUME },
    remote?.mode === "gather" && gathered.error &&
    { reason: `The pull request of ${base} is not up to date: ${firstLine(gathered.error)}`, command: RESUME },
    own && { ...own, reason: pull.number ? `The run's pull request: ${own.reason}` : own.reason },
  ].filter((need) => typeof need === "object" && need !== null);
}

/** Whether the run's exit code is 1 for the remote's sake. A login that has lapsed needs a person, and gives 3. */
export function hasFailedRemotely(board: Board, run: Run, pull: PullSummary | null | undefined): boolean {
  if (run.stopped !== "remote" && run.settings.remote?.mode !== "gather") return false;
  const { outage, gathered } = remoteStateOf({ board, run });
  if (run.stopped === "remote") return outage?.fault !== "logged_out";
  return Boolean(gathered?.error) || pull?.state === "closed" ||
    (pull?.state === "open" && (pull.ci === "failed" || pull.conflicts));
}

/** While a run waits for its remote. */
export function warningsOfRemote(board: Board, run: Run, isRunning: boolean): string[] {
  const outage = isRunning && (run.settings.remote || run.settings.label) && remoteStateOf({ board, run }).outage;
  return outage && outage.fault !== "logged_out" ? [`${wordsForOutage(outage)}.`] : [];
}

// How often the remote is asked, and how long it is waited for. It is pure.
import type { Now, RunState } from "../policy/state.ts";
import type { Following, Outage } from "./state.ts";

const GAP_MS = { least: 2000, longest: 120_000 };
/** A look takes about six calls, so this keeps any number of requests under a third of GitHub's hourly limit. */
const GAP_FOR_EACH_MS = 15_000;
/** CI that has not shown itself so long after a push is taken not to exist. */
export const CI_START_MS = 60_000;
const RETRY_MS = { first: 2000, longest: 300_000 };
/** GitHub asks for this after a limit that names no time. */
const UNNAMED_LIMIT_MS = 60_000;

/** What has just changed is likely to again. `count` is how many requests are followed. */
export function gapAfter(quietMs: number, count = 1): number {
  const least = Math.min(Math.max(GAP_MS.least, 500 * count ** 2), GAP_FOR_EACH_MS * count);
  return Math.min(Math.max(quietMs / 3, least), Math.max(GAP_MS.longest, GAP_FOR_EACH_MS * count));
}

export function isPollDue({ seen, polledAt }: Following, count: number, now: Now): boolean {
  if (polledAt === undefined) return true;
  // It is counted up to the last look, so that a look which is due stays due.
  const quietMs = seen ? now.awake - seen.since - (now.wall - polledAt) : Infinity;
  return now.wall >= polledAt + gapAfter(quietMs, count);
}

/** Whether a run that does not watch stays for a request. */
export function awaitsCi({ terms }: RunState, { seen, polledAt }: Following, now: Now): boolean {
  if (polledAt === undefined) return true;
  if (seen?.state !== "open" || seen.number === null) return false;
  const limitMs = terms.remote?.ciLimitMs ?? Infinity;
  const patienceMs = { pending: limitMs, none: Math.min(CI_START_MS, limitMs), passed: 0, failed: 0 }[seen.ci];
  return now.awake - seen.since < patienceMs;
}

/** For a run that is taken up: it looks again, and gives CI that was running its time anew. */
export function resumed({ seen }: Following, awake: number, isNewRun: boolean): Following {
  const since = seen?.ci === "pending" ? awake : isNewRun ? awake - CI_START_MS : seen?.since ?? awake;
  return { polledAt: undefined, seen: seen && { ...seen, since } };
}

export function afterOutage(
  before: Outage | undefined,
  { retryAt, ...cause }: Pick<Outage, "fault" | "error" | "hint"> & { retryAt: number | null },
  now: Now,
): Outage {
  const { since = now.awake, tries = 0 } = before?.fault === cause.fault ? before : {};
  const firstMs = cause.fault === "rate_limited" && retryAt === null ? UNNAMED_LIMIT_MS : RETRY_MS.first;
  const until = Math.max(now.wall + Math.min(firstMs * 2 ** tries, RETRY_MS.longest), retryAt ?? 0);
  return { ...cause, since, until, tries: tries + 1 };
}

export function isAway({ remote }: RunState, now: Now): boolean {
  return now.wall < (remote?.outage?.until ?? 0);
}

/** Whether what needs the remote no longer keeps the run going. A login waits for a person, and a limit ends. */
export function hasGivenUp({ terms, remote, stopped }: RunState, now: Now): boolean {
  const outage = remote?.outage;
  if (!outage || (terms.watches && !stopped)) return false;
  if (outage.fault === "logged_out" || stopped === "remote") return true;
  const isFirstLimit = outage.fault === "rate_limited" && outage.tries === 1;
  return !isFirstLimit && now.awake - outage.since >= (terms.remote?.ciLimitMs ?? Infinity);
}

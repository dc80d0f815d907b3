// Which steps of the merge queue are due. It is pure: the same rows and time give the same steps.
import type { OpenEntry, Queue } from "./state.ts";

const SCREENINGS_AT_ONCE = 4;
/** Of work that does not land. */
const CHECKS_AT_ONCE = 3;
const LARGEST_BATCH = 64;
/** Even the quickest check needs a worktree, and a move of the base. */
const CHEAPEST_CHECK_MS = 500;
/** The longest that finished work waits for more, unless a check takes longer still. */
const LONGEST_GATHERING_MS = 30_000;
const RETRY_MS = { first: 1000, longest: 30_000 };
/** How long held entries are still tried once there is nothing else to do. */
export const LAST_WAIT_MS = 10_000;

export interface QueueStep {
  kind: "queue";
  /** No two steps with one key may run at once. All that can move the base have the same. */
  key: string;
  /** `check` commits the entries on the base, checks the result, and lands it if they are to land. */
  action: "screen" | "check";
  entries: number[];
  /** What still cannot go on is rejected, and no longer held. */
  isLastTry: boolean;
}

export interface Demand {
  now: number;
  /** Turns that are starting or under way, and so will bring more work. */
  working: number;
  /** Slots stand idle until something lands. */
  isWaitedFor: boolean;
  /** The dispatch goes on although nothing works, as while it waits for a usage limit to be reset. */
  isPaused?: boolean | undefined;
  /** False while the remote that the base is pushed to is away. */
  mayLand?: boolean;
}

/** When a batch is worth its check: once it is no smaller than what is still to come, or has waited long enough for that. */
function batchDueAt({ checkMs }: Queue, ready: readonly OpenEntry[], coming: number, isWaitedFor: boolean): number {
  if (ready.length === 0) return Infinity;
  if (checkMs === undefined || ready.length >= Math.min(coming, LARGEST_BATCH)) return 0;
  const cost = Math.max(checkMs, CHEAPEST_CHECK_MS);
  const patience = isWaitedFor ? cost : Math.min(coming * cost, Math.max(LONGEST_GATHERING_MS, cost));
  return Math.min(...ready.map(({ since }) => since)) + patience;
}

function retryAt({ since, tried_at }: OpenEntry): number {
  return tried_at + Math.min(Math.max((tried_at - since) / 4, RETRY_MS.first), RETRY_MS.longest);
}

export function nextInQueue(queue: Queue, demand: Demand): QueueStep[] {
  const { entries, judgedAt } = queue;
  const { now, working, isWaitedFor, isPaused, mayLand = true } = demand;
  const held = entries.filter(({ state }) => state === "held");
  const isEnding = working === 0 && !isPaused && held.length > 0 && held.length === entries.length;
  const lastTryAt = isEnding ? Math.max(judgedAt, ...held.map(({ since }) => since)) + LAST_WAIT_MS : Infinity;
  const isLastTry = now >= lastTryAt;
  const due = entries.filter((entry) => entry.state !== "held" || isLastTry || now >= retryAt(entry));
  const step = (key: string, action: QueueStep["action"], members: readonly OpenEntry[]): QueueStep => (
    { kind: "queue", key: `queue ${key}`, action, entries: members.map(({ id }) => id), isLastTry }
  );

  const unscreened = due.filter(({ is_screened }) => !is_screened);
  const screened = due.filter(({ is_screened }) => is_screened);
  const landing = screened.filter(({ lands }) => lands);
  const [moving, suspects] = ["moving", "suspect"].map((wanted) => landing.filter(({ state }) => state === wanted));
  const alone = landing.find((entry) => entry.alone);
  const together = landing.filter((entry) => !entry.alone);
  const ready = together.filter(({ state }) => state === "ready");
  // Work that is being verified is about to be reviewed, and then to come back.
  const coming = working + unscreened.length + screened.length - landing.length;
  const dueAt = batchDueAt(queue, ready, coming, isWaitedFor);
  const gathered = now >= dueAt ? together.slice(0, LARGEST_BATCH) : [];
  const batch = [
    moving,
    // The first half either fails, or lands and leaves the fault in the second.
    suspects?.slice(0, Math.ceil(suspects.length / 2)),
    gathered.filter(() => !alone || (gathered[0] as OpenEntry).id < alone.id),
    alone && [alone],
    together.filter(({ state }) => state === "held").slice(0, LARGEST_BATCH),
  ].find((members) => members?.length);

  return [
    ...unscreened.slice(0, SCREENINGS_AT_ONCE).map((entry) => step(`${entry.id}`, "screen", [entry])),
    ...screened.filter(({ lands }) => !lands).slice(0, CHECKS_AT_ONCE).map((one) => step(`${one.id}`, "check", [one])),
    ...(batch && mayLand ? [step("base", "check", batch)] : []),
  ];
}

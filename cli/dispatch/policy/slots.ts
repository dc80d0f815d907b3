// Which tasks start, and with which agents.
import { normalizeName } from "../../terminal/panes/labels.ts";
import { isAvailable, nameOf, whyOut } from "./health.ts";
import { isGivenUp, isUp, memberOn, type Site, sitesOf, workersOf } from "./pools.ts";
import type { Attempt, Change, Member, Now, ReadyTask, RunState } from "./state.ts";
import { endsTurns, moveTo } from "./transitions.ts";

/** Set-ups and the start-ups of agents are heavy, and share caches. */
export const STARTS_AT_ONCE = 8;
/** An agent with so many dialogs open, or `--parallel` if that is more, would only open another. */
const DIALOGS_FOR_ONE_AGENT = 5;

export interface Starts {
  changes: Change[];
  /** A slot is free, and the work for it waits for something to land. */
  isWaitedFor: boolean;
  isShortOfMemory: boolean;
}

/** An agent at a dialog holds no slot. */
export function holdsSlot({ phase, asks, worktree }: Attempt): boolean {
  return (phase === "working" && !asks) || phase === "stopping" || phase === "ended" ||
    (phase === "syncing" && worktree === null);
}

export function isVerifying({ phase }: Attempt): boolean {
  return phase === "checking" || phase === "reviewing" || phase === "merging";
}

/** Finished work that will not move however long others wait for it: the queue holds it, or its reviewer is out. */
function isStuck({ queue, terms: { reviewer }, health }: RunState, { task, phase }: Attempt): boolean {
  return phase === "reviewing"
    ? Boolean(reviewer && whyOut(health, reviewer))
    : queue.entries.some((entry) => entry.task === task && entry.state === "held");
}

export function mayTake({ label }: Member, { assignee }: ReadyTask): boolean {
  return assignee === null || normalizeName(assignee) === normalizeName(label);
}

/** Whether it is worth waiting for. */
export function canWork(state: RunState, member: Member): boolean {
  return !whyOut(state.health, member) && !isGivenUp(state, member.pool);
}

/** Whether an agent can get new tasks, now or once its pause is over. */
export function takesTasks(state: RunState, member: Member): boolean {
  const { attempts, terms } = state;
  const dialogs = attempts.filter(({ asks, agent }) => asks && agent === member.label).length;
  return canWork(state, member) && dialogs < Math.max(DIALOGS_FOR_ONE_AGENT, terms.parallel);
}

/** The one with least to do. Among equals they take turns. */
export function leastBusy(members: readonly Member[], busy: readonly string[], turn: number): Member | undefined {
  const load = ({ label }: Member): number => busy.filter((agent) => agent === label).length;
  const at = turn % members.length;
  return [...members.slice(at), ...members.slice(0, at)].sort((a, b) => load(a) - load(b))[0];
}

export function startsOf(state: RunState, now: Now): Starts {
  const { terms, attempts, health, stopped } = state;
  const changes: Change[] = [];
  const holders = attempts.filter(holdsSlot);
  const busy = holders.map(({ agent }) => agent);
  /** The agents that are at work on each pool. */
  const busyOn = new Map(
    sitesOf(terms).map(({ pool }) => [pool, holders.filter((one) => one.pool === pool).map(({ agent }) => agent)]),
  );
  const starting = attempts.filter(({ phase, active }) => phase === "working" && !active).length;
  const verifying = attempts.filter((attempt) => isVerifying(attempt) && !isStuck(state, attempt)).length;
  let { room } = state;
  let isShortOfMemory = false;

  const loadOf = ({ pool, slots }: Site): number => (busyOn.get(pool)?.length ?? 0) / slots;
  /** Those with a free slot, the emptiest first. */
  const openPools = (): Site["pool"][] =>
    sitesOf(terms).filter((site) => isUp(state, site.pool) && loadOf(site) < 1).sort((a, b) => loadOf(a) - loadOf(b))
      .map(({ pool }) => pool);
  const availableOn = (pool: Site["pool"]): Member[] =>
    terms.agents.flatMap((agent) => {
      const sharing = terms.agents.filter(({ login }) => login === agent.login).map(({ label }) => label);
      const turns = busyOn.get(pool)?.filter((label) => sharing.includes(label)).length ?? 0;
      return isAvailable(health, memberOn(agent, pool), turns, now) ? memberOn(agent, pool) : [];
    });
  const isSlotFree = (): boolean => busy.length < terms.parallel && starting + changes.length < STARTS_AT_ONCE;
  function start(
    pools: Site["pool"][],
    choose: (members: Member[]) => Member | undefined,
    change: (member: Member) => Change,
  ): void {
    for (const pool of pools) {
      const member = choose(availableOn(pool));
      if (!member) continue;
      // With nothing else under way, no memory is about to be freed by waiting.
      if (pool === undefined && room <= 0 && busy.length + verifying > 0) {
        isShortOfMemory = true;
        continue;
      }
      if (pool === undefined) room--;
      busy.push(member.label);
      busyOn.get(pool)?.push(member.label);
      return void changes.push(change(member));
    }
  }

  for (const attempt of endsTurns(stopped) ? [] : attempts) {
    if (attempt.phase !== "ready" || now.wall < (attempt.notBefore ?? 0) || !isSlotFree()) continue;
    const { task, agent: from, ending } = attempt;
    // It stays where it was, unless it was lost there.
    const rank = (pool: Site["pool"]): number =>
      pool !== attempt.pool ? 0 : ending?.kind === "vanished" && pool ? 1 : -1;
    start(
      openPools().sort((a, b) => rank(a) - rank(b)),
      (members) => members.find(({ label }) => label === from) ?? leastBusy(members, busy, 0),
      ({ label: agent, pool }) =>
        moveTo(attempt, "working", { agent, pool }, {
          events: agent === from ? [] : [{ kind: "moved", task, from, agent }],
        }),
    );
  }
  // Finished work frees its slot, but only so much of it may wait. So `--parallel 1` builds each task on the last.
  const isBackedUp = verifying >= terms.parallel;
  const takers = new Set(workersOf(terms).filter((member) => takesTasks(state, member)).map(nameOf));
  const phase = terms.remote?.mode === "each" && { phase: "syncing" as const };
  for (const task of stopped || isBackedUp ? [] : state.ready) {
    if (!isSlotFree()) break;
    const mayHave = (member: Member): boolean => takers.has(nameOf(member)) && mayTake(member, task);
    start(
      openPools(),
      (members) => leastBusy(members.filter(mayHave), busy, state.claims + changes.length),
      ({ label: agent, pool }) => ({
        kind: "change",
        claim: { task: task.id, agent, ...(pool && { pool }), ...phase },
      }),
    );
  }
  const hasWork = state.ready.length > 0 ? isBackedUp : state.hasDependants;
  return { changes, isWaitedFor: busy.length < terms.parallel && hasWork, isShortOfMemory };
}

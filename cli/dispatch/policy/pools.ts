// Where a run's agents may work, and when a pool that is silent has lost its workers.
import { LOCAL } from "../../hosts/host_status.ts";
import { GIVE_UP_MS } from "../../pools/health.ts";
import type { Attempt, Member, RunState, Terms } from "./state.ts";

/** A pool by the name that an attempt has for it, which for this machine is none. */
export interface Site {
  pool: string | undefined;
  slots: number;
}

export function sitesOf({ pools, parallel }: Terms): Site[] {
  return pools?.map(({ name, slots }) => ({ pool: name === LOCAL ? undefined : name, slots })) ??
    [{ pool: undefined, slots: parallel }];
}

/** Each pool has its own logins, and so its own limits. */
export function memberOn(agent: Member, pool: string | undefined): Member {
  return pool === undefined ? agent : { label: agent.label, login: `${agent.login} on ${pool}`, pool };
}

/** Each agent on each pool. */
export function workersOf(terms: Terms): Member[] {
  return sitesOf(terms).flatMap(({ pool }) => terms.agents.map((agent) => memberOn(agent, pool)));
}

export function isUp({ pools }: RunState, pool: string | undefined): boolean {
  return pool === undefined || pools?.[pool]?.fault === undefined;
}

/** It has been down for so long that the run does not wait for it. */
export function isGivenUp(state: RunState, pool: string | undefined): boolean {
  return !isUp(state, pool) && (state.pools?.[pool ?? ""]?.troubledMs ?? 0) >= GIVE_UP_MS;
}

/**
 * Work on a silent pool goes on, and is given up only if it can be started elsewhere. That other pool has to have been
 * up all the while: if it was this machine's own connection that failed, the first pool is about to answer too.
 */
export function isLost(state: RunState, { pool }: Attempt, canWorkOn: (pool: string | undefined) => boolean): boolean {
  const { pools = {}, terms: { lostAfterMs = Infinity } } = state;
  if (pool === undefined || (pools[pool]?.silentMs ?? 0) < lostAfterMs) return false;
  return sitesOf(state.terms).some(({ pool: other }) =>
    other !== pool && canWorkOn(other) && (other === undefined || (pools[other]?.upMs ?? 0) >= lostAfterMs)
  );
}

// Has one process at a time do a background job, though any number may be started for it.
import { isLocked, lock, tryLock } from "./locks.ts";

/** Candidates race for `election`. The winner also holds `presence`, which others can test without costing it the race. */
export interface ElectionLocks {
  election: string;
  presence: string;
}

export function isElected({ presence }: ElectionLocks): boolean {
  return isLocked(presence);
}

/** False if another process has the job. */
export async function runIfElected(
  locks: ElectionLocks,
  { work, hasMoreWork }: { work(): Promise<void>; hasMoreWork(): boolean | Promise<boolean> },
): Promise<boolean> {
  // A candidate that lost while we were leaving relies on us, so we look once more after letting go.
  do {
    using election = tryLock(locks.election);
    if (!election) return false;
    using _presence = await lock(locks.presence);
    await work();
  } while (await hasMoreWork());
  return true;
}

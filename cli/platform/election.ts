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

/** Holds the job until it is disposed of. Undefined if another process has it. */
export async function tryElection({ election, presence }: ElectionLocks): Promise<Disposable | undefined> {
  using stack = new DisposableStack();
  if (!stack.use(tryLock(election))) return undefined;
  stack.use(await lock(presence));
  return stack.move();
}

/** False if another process has the job. */
export async function runIfElected(
  locks: ElectionLocks,
  { work, hasMoreWork }: { work(): Promise<void>; hasMoreWork(): boolean | Promise<boolean> },
): Promise<boolean> {
  // A candidate that lost while we were leaving relies on us, so we look once more after letting go.
  do {
    using held = await tryElection(locks);
    if (!held) return false;
    await work();
  } while (await hasMoreWork());
  return true;
}

/** A pool that has been down for so long, with no good job in between, is no longer waited for. */
export const GIVE_UP_MS = 60 * 60_000;

/** Durations are by the monotonic clock, which stands still while the machine sleeps. */
export interface PoolHealth {
  /** Why it is given no job. */
  fault: string | undefined;
  /** How long it has failed to answer about its jobs. Zero if it does answer. */
  silentMs: number;
  /** How long it has had no fault. */
  upMs: number;
  /** How long it has been down, in all, since the last job that went well. */
  troubledMs: number;
}

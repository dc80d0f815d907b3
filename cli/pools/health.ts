/** A pool that has done no good job for so long after a fault is no longer waited for. */
export const GIVE_UP_MS = 60 * 60_000;

/** Durations are by the monotonic clock, which stands still while the machine sleeps. */
export interface PoolHealth {
  /** Why it is given no job. */
  fault: string | undefined;
  /** How long it has failed to answer about its jobs. Zero if it does answer. */
  silentMs: number;
  /** How long it has had no fault. */
  upMs: number;
  /** The time since its first fault after the last job that went well. Zero if there was none. */
  troubledMs: number;
}

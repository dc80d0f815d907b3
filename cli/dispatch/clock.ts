import type { Now } from "./policy/state.ts";

const TICK_MS = 250;
/** A process that misses its ticks for so long has been asleep or suspended. */
const GAP_MS = 3000;

/** Counts only the time in which this process runs, so that sleep counts against no limit. */
export class RunClock implements Disposable {
  #awake: number;
  #lastWall = Date.now();
  #lastTick = performance.now();
  #asleep = 0;
  readonly #timer = setInterval(() => this.now(), TICK_MS);

  constructor(awake: number) {
    this.#awake = awake;
  }

  now(): Now {
    const [wall, tick] = [Date.now(), performance.now()];
    // The monotonic clock stands still in sleep on most systems, but not while a process is suspended.
    const passed = tick - this.#lastTick;
    if (passed < GAP_MS) this.#awake += passed;
    if (wall - this.#lastWall >= GAP_MS) this.#asleep += wall - this.#lastWall;
    [this.#lastWall, this.#lastTick] = [wall, tick];
    return { wall, awake: Math.round(this.#awake) };
  }

  /** The time that it has not counted, since the last call. */
  takeAsleep(): number {
    const asleep = this.#asleep;
    this.#asleep = 0;
    return asleep;
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
  }
}

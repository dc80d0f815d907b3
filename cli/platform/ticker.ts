/** Calls `work` again and again, never twice at once, until the signal aborts. */
export class Ticker {
  readonly stopped: Promise<void>;
  #wake = Promise.withResolvers<void>();

  constructor(signal: AbortSignal, everyMs: number, work: () => Promise<void>) {
    signal.addEventListener("abort", () => this.hurry());
    this.stopped = (async () => {
      while (!signal.aborted) {
        this.#wake = Promise.withResolvers();
        const startedAt = Date.now();
        await work();
        // After slow work, wait as long as it took, so that it never uses a whole core.
        const tookMs = Date.now() - startedAt;
        const timer = setTimeout(this.#wake.resolve, Math.max(everyMs - tookMs, tookMs));
        await this.#wake.promise;
        clearTimeout(timer);
      }
    })();
  }

  hurry(): void {
    this.#wake.resolve();
  }
}

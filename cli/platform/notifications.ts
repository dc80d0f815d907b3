import { pause } from "./time.ts";

/** Named change notifications within one process. They carry no data: a listener rereads the state itself. */
export class Notifications {
  readonly #listeners = new Map<string, Set<() => void>>();

  notify(name: string): void {
    for (const wake of this.#listeners.get(name) ?? []) wake();
  }

  /** A notification that arrives between two calls of `next` is not lost. */
  listen(name: string): Disposable & { next(milliseconds: number, signal: AbortSignal): Promise<boolean> } {
    let notified = new AbortController();
    const wake = (): void => notified.abort();
    const listeners = this.#listeners.get(name) ?? new Set();
    this.#listeners.set(name, listeners.add(wake));
    return {
      async next(milliseconds, signal): Promise<boolean> {
        signal.addEventListener("abort", wake);
        if (!signal.aborted && !notified.signal.aborted) await pause(milliseconds, notified.signal);
        signal.removeEventListener("abort", wake);
        const wasNotified = notified.signal.aborted && !signal.aborted;
        notified = new AbortController();
        return wasNotified;
      },
      [Symbol.dispose]: () => {
        listeners.delete(wake);
        if (listeners.size === 0) this.#listeners.delete(name);
      },
    };
  }
}

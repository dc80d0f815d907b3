import { statOf } from "./files.ts";

/** macOS reports writes to a file only once it is closed, so there the logs are polled at this interval. */
const LOG_POLL_MS = Deno.build.os === "darwin" ? 50 : undefined;

/** Waits for changes in a set of folders. Changes between two waits are kept. */
export class FileEvents implements Disposable {
  #folders = "";
  #watcher: Deno.FsWatcher | undefined;
  #changed = new Set<string>();
  #onChange: (() => void) | undefined;
  #logSizes = new Map<string, number | undefined>();
  readonly #logPollMs: number | undefined;

  constructor(logPollMs = LOG_POLL_MS) {
    this.#logPollMs = logPollMs;
  }

  /**
   * Watches those of `folders` that exist. `logs` are the files in them that grow while they are held open.
   * True if the set is new: the caller may have missed a change.
   *
   * Never watch the folder of a database that this process has open, but only its `-wal` file. Deno opens and closes
   * each file that changes, and closing a file drops all of the process's POSIX locks on it, SQLite's among them.
   */
  watch(folders: readonly string[], logs: readonly string[] = []): boolean {
    if (this.#logPollMs) {
      const known = this.#logSizes;
      this.#logSizes = new Map(logs.map((log) => [log, known.has(log) ? known.get(log) : statOf(log)?.size]));
    }
    const existing = [...new Set(folders)].filter(statOf).sort();
    if (existing.join("\0") === this.#folders) return false;
    this.#folders = existing.join("\0");
    this.#watcher?.close();
    this.#watcher = Deno.watchFs(existing, { recursive: false });
    this.#collect(this.#watcher);
    return true;
  }

  /** The paths that changed since the last call; none if `milliseconds` pass first. */
  async next(milliseconds: number, signal: AbortSignal): Promise<string[]> {
    signal.throwIfAborted();
    if (this.#changed.size === 0) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const wake = this.#onChange = () => resolve();
      const timer = setTimeout(wake, Math.max(0, milliseconds));
      const poll = this.#logSizes.size > 0 ? setInterval(() => this.#pollLogs(), this.#logPollMs) : undefined;
      signal.addEventListener("abort", wake);
      await promise;
      clearTimeout(timer);
      clearInterval(poll);
      signal.removeEventListener("abort", wake);
      signal.throwIfAborted();
    }
    const changed = [...this.#changed];
    this.#changed.clear();
    return changed;
  }

  #pollLogs(): void {
    for (const [log, before] of this.#logSizes) {
      const size = statOf(log)?.size;
      if (size === before) continue;
      this.#logSizes.set(log, size);
      this.#changed.add(log);
      this.#onChange?.();
    }
  }

  async #collect(watcher: Deno.FsWatcher): Promise<void> {
    for await (const event of watcher) {
      if (event.kind === "access") continue;
      for (const path of event.paths) this.#changed.add(path);
      this.#onChange?.();
    }
  }

  [Symbol.dispose](): void {
    this.#watcher?.close();
  }
}

import { statOf } from "./files.ts";

/** Waits for changes in a set of folders. Changes between two waits are kept. */
export class FileEvents implements Disposable {
  #folders = "";
  #watcher: Deno.FsWatcher | undefined;
  #changed = new Set<string>();
  #onChange: (() => void) | undefined;

  /** Watches those of `folders` that exist. True if the set is new: the caller may have missed a change. */
  watch(folders: readonly string[]): boolean {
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
      signal.addEventListener("abort", wake);
      await promise;
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      signal.throwIfAborted();
    }
    const changed = [...this.#changed];
    this.#changed.clear();
    return changed;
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

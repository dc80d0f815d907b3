// Waits for turns in panes. All that one process waits for share each look, so a hundred cost little more than one.
import { type Context, derive } from "../platform/context.ts";
import { abortable, delay } from "../platform/time.ts";
import { isAboutToRun } from "../terminal/delivery/obstacles.ts";
import { isDue, isPending, openPrompts } from "../terminal/delivery/prompts.ts";
import { waitResultOf } from "../terminal/delivery/waiting.ts";
import { listPanes } from "../terminal/panes/listing.ts";
import { Changes } from "../terminal/status/changes.ts";
import { observe } from "../terminal/status/observe.ts";
import { ensureWatcher } from "../terminal/status/watcher_start.ts";

/** The pause between two looks grows with the panes, since each look costs more and they change more often. */
const PAUSE_MS_FOR_EACH = 4;

type Waiter = PromiseWithResolvers<void> & { id: string };

class Follower {
  readonly #waiters = new Set<Waiter>();
  #waking = new AbortController();
  #isLooking = false;

  async wait(context: Context, id: string): Promise<void> {
    const waiter = { ...Promise.withResolvers<void>(), id };
    this.#waiters.add(waiter);
    if (!this.#isLooking) void this.#follow(derive(context, { signal: new AbortController().signal }));
    this.#waking.abort();
    await abortable(waiter.promise, context.signal).finally(() => {
      this.#waiters.delete(waiter);
      if (this.#waiters.size === 0) this.#waking.abort();
    });
  }

  async #follow(context: Context): Promise<void> {
    this.#isLooking = true;
    using changes = new Changes(Object.create(context, { signal: { get: () => this.#waking.signal } }));
    while (this.#waiters.size > 0) {
      this.#waking = new AbortController();
      const waiters = [...this.#waiters];
      await this.#look(context, waiters, changes).catch((error) => waiters.forEach((one) => this.#end(one, error)));
    }
    this.#isLooking = false;
  }

  #end(waiter: Waiter, error?: unknown): void {
    if (!this.#waiters.delete(waiter)) return;
    if (error) waiter.reject(error);
    else waiter.resolve();
  }

  async #look(context: Context, waiters: readonly Waiter[], changes: Changes): Promise<void> {
    // The queue is read first: a prompt that leaves it later shows in the status.
    const pending = openPrompts(context).filter(isPending);
    const allPanes = await listPanes(context);
    const ids = new Set(waiters.map(({ id }) => id));
    const observations = await observe(context, allPanes.filter(({ record }) => ids.has(record.id)), allPanes);
    const results = await Promise.all(observations.map((one) => waitResultOf(context, one, { pending })));
    // An agent that waits out a limit in its turn is waited for no longer.
    const working = observations.filter(({ fault, status }, at) =>
      results[at]?.code === null && !(fault && status === "running")
    );
    for (const waiter of waiters) if (!working.some(({ pane }) => pane.record.id === waiter.id)) this.#end(waiter);
    if (working.length === 0) return;
    if (pending.some(isDue)) await ensureWatcher(context);
    await delay((working.length - 1) * PAUSE_MS_FOR_EACH);
    const options = { isEager: working.some(isAboutToRun), isSettling: results.some(({ isBusyShell }) => isBusyShell) };
    await changes.next(working, options).catch((error) => this.#waking.signal.aborted || Promise.reject(error));
  }
}

const followers = new WeakMap<object, Map<string, Follower>>();

/** Resolves once an agent's pane is gone, or is where `agentgrid wait` would end. */
export function untilAtRest(context: Context, id: string): Promise<void> {
  return followers.getOrInsertComputed(context.store, () => new Map())
    .getOrInsertComputed(context.tmux.socket, () => new Follower()).wait(context, id);
}

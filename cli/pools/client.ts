// One process's use of one pool: all its jobs share each look, and it knows whether the pool is down.
import { type Context, forCleanUp } from "../platform/context.ts";
import { AgentgridError, messageOf } from "../platform/errors.ts";
import { abortable, pause } from "../platform/time.ts";
import type { PoolHealth } from "./health.ts";
import { openPool } from "./open.ts";
import { type Job, type JobState, type Pool, PoolError } from "./pool.ts";

const RETRY_MS = { first: 2000, longest: 5 * 60_000 };
/** Work is waiting to be collected, so a pool that is silent is looked at more often than one is probed. */
const LONGEST_LOOK_PAUSE_MS = 15_000;
const UNHEARD_MS = 10_000;

interface Waiter {
  job: Job;
  resolve(state: JobState | undefined): void;
}

/** A place of `client`'s pool to which new jobs no longer go. */
interface Elsewhere {
  client: PoolClient;
  place: Job["place"];
}

export class PoolClient {
  readonly name: string;
  readonly repository: string;
  readonly #context: Context;
  readonly #elsewhere: Elsewhere | undefined;
  /** By place. */
  readonly #others = new Map<string, PoolClient>();
  #pool: Promise<Pool> | undefined;
  #fault: { error: PoolError; since: number; retryAt: number } | undefined;
  #failures = 0;
  #silentSince: number | undefined;
  /** How long it was down for the faults that are over, since its last good job. */
  #downMs = 0;
  #heardAt = -Infinity;
  #upSince = performance.now();
  #isProbing = false;
  #reached: Promise<void> | undefined;
  readonly #starting = new Map<string, Promise<unknown>>();
  readonly #waiters = new Set<Waiter>();
  #looking: AbortController | undefined;

  constructor(context: Context, name: string, repository: string, elsewhere?: Elsewhere) {
    this.#context = context;
    this.#elsewhere = elsewhere;
    this.name = name;
    this.repository = repository;
  }

  /** Throws if it is not set up. */
  open(): Promise<Pool> {
    if (this.#elsewhere) return this.#elsewhere.client.open();
    return this.#pool ??= openPool(this.#context, this.name, this.repository).catch((error) => {
      this.#pool = undefined;
      throw error;
    });
  }

  /** A job at an earlier place has a client of its own, so that a cluster that has gone does not take the pool down. */
  async clientOf({ place }: Job): Promise<PoolClient> {
    const current = place && await this.open().then((pool) => pool.place, () => undefined);
    const key = JSON.stringify(place);
    if (!current || key === JSON.stringify(current)) return this;
    const other = this.#others.get(key) ??
      new PoolClient(this.#context, this.name, this.repository, { client: this, place });
    this.#others.set(key, other);
    return other;
  }

  get fault(): PoolError | undefined {
    return this.#fault?.error;
  }

  get health(): PoolHealth {
    const since = (time: number | undefined): number => time === undefined ? 0 : performance.now() - time;
    return {
      fault: this.fault?.message,
      silentMs: since(this.#silentSince),
      upMs: this.#fault ? 0 : since(this.#upSince),
      troubledMs: this.#downMs + since(this.#fault?.since),
    };
  }

  /** Gives it no job for a while, and for longer each time, until one goes well. */
  markDown(error: PoolError): void {
    const now = performance.now();
    this.#reached = undefined;
    if (now < (this.#fault?.retryAt ?? 0)) return;
    const retryAt = now + Math.min(RETRY_MS.first * 2 ** this.#failures++, RETRY_MS.longest);
    this.#fault = { error, since: this.#fault?.since ?? now, retryAt };
  }

  markGoodJob(): void {
    this.#failures = this.#downMs = 0;
  }

  /** Throws a `PoolError` if it is down. */
  async probe(): Promise<void> {
    await this.#call((pool) => pool.probe(this.#elsewhere?.place));
    this.#markUp();
  }

  /** Throws if it is down. It is probed only if that is not known yet. */
  reach(): Promise<void> {
    return this.#fault ? Promise.reject(this.#fault.error) : this.#reached ??= this.probe();
  }

  /** Probes a pool that is down, once its pause is over. It returns at once. */
  retryIfDue(): void {
    // A pool that answers a probe and still fails its looks has to stay silent, or its work would never be given up.
    if (this.#looking && this.#silentSince !== undefined) return;
    if (this.#fault && performance.now() >= this.#fault.retryAt) this.#probeAside();
  }

  /** A pool with no jobs passes for up, though this machine may have lost its own connection. It returns at once. */
  confirmUp(): void {
    if (!this.#fault && performance.now() - this.#heardAt >= UNHEARD_MS) this.#probeAside();
  }

  #probeAside(): void {
    if (this.#isProbing) return;
    this.#isProbing = true;
    this.probe().catch(() => {}).finally(() => this.#isProbing = false);
  }

  /** It goes on if the caller leaves, so `stop` and `remove` wait for it. */
  start(job: Job): Promise<void> {
    const starting = this.#call((pool) => pool.start(job));
    this.#starting.set(job.id, starting.catch(() => {}).finally(() => this.#starting.delete(job.id)));
    return starting;
  }

  async stop(job: Job): Promise<void> {
    await this.#starting.get(job.id);
    await this.#call((pool) => pool.stop(job));
  }

  async remove(job: Job): Promise<void> {
    await this.#starting.get(job.id);
    await this.#call((pool) => pool.remove(job));
  }

  /** The job's state, by a look that begins after this call. Undefined if the pool does not answer. */
  async look(job: Job, signal: AbortSignal): Promise<JobState | undefined> {
    const { promise, resolve } = Promise.withResolvers<JobState | undefined>();
    const waiter = { job, resolve };
    this.#waiters.add(waiter);
    if (!this.#looking) this.#keepLooking(this.#looking = new AbortController());
    try {
      return await abortable(promise, signal);
    } finally {
      this.#waiters.delete(waiter);
      if (signal.aborted && this.#waiters.size === 0) {
        this.#looking?.abort();
        this.#looking = undefined;
      }
    }
  }

  async #keepLooking(looking: AbortController): Promise<void> {
    const { signal } = looking;
    for (let misses = 0; this.#waiters.size > 0 && !signal.aborted;) {
      const waiters = [...this.#waiters];
      let pauseMs = 0;
      const states = await this.#call((pool) => {
        pauseMs = pool.pauseMs;
        return pool.look([...new Map(waiters.map(({ job }) => [job.id, job])).values()], signal);
      }, signal).catch(() => undefined);
      if (signal.aborted) break;
      if (states && this.#silentSince !== undefined) this.#markUp();
      if (!states) this.#silentSince ??= performance.now();
      for (const { job, resolve } of waiters) resolve(states?.get(job.id));
      misses = states ? 0 : misses + 1;
      await pause(states ? pauseMs : Math.min(500 * 2 ** misses, LONGEST_LOOK_PAUSE_MS), signal);
    }
    if (this.#looking === looking) this.#looking = undefined;
  }

  #markUp(): void {
    this.#downMs = this.health.troubledMs;
    if (this.#fault) this.#upSince = performance.now();
    this.#fault = this.#silentSince = undefined;
    this.#reached = Promise.resolve();
  }

  /** Whatever keeps a call from working is the pool's fault, a setting that has gone included. */
  async #call<T>(work: (pool: Pool) => Promise<T>, signal?: AbortSignal): Promise<T> {
    try {
      const result = await work(await this.open());
      this.#heardAt = performance.now();
      return result;
    } catch (thrown) {
      if (signal?.aborted) throw thrown;
      const hint = thrown instanceof AgentgridError && thrown.hint || `See: agentgrid hosts check ${this.name}`;
      const error = thrown instanceof PoolError ? thrown : new PoolError(messageOf(thrown), hint);
      this.markDown(error);
      throw error;
    }
  }
}

const clients = new WeakMap<object, Map<string, PoolClient>>();

/** Contexts that are derived from one another share it. */
export function clientFor(context: Context, name: string, repository: string): PoolClient {
  const own = clients.get(context.state) ?? new Map<string, PoolClient>();
  clients.set(context.state, own);
  const key = `${name} ${repository}`;
  const client = own.get(key) ?? new PoolClient(forCleanUp(context), name, repository);
  own.set(key, client);
  return client;
}

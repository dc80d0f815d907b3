// What a run does about its pools beside the turns: it logs their outages, tries them again, and removes old jobs.
import type { Context } from "../../platform/context.ts";
import { repositoryOf } from "../../platform/git/repository.ts";
import { clientFor } from "../../pools/client.ts";
import type { PoolHealth } from "../../pools/health.ts";
import type { StoredJob } from "../../pools/job_store.ts";
import type { Reported } from "../../pools/protocol.ts";
import { sweepJobs, wordsForLeftovers } from "../../pools/sweep.ts";
import { copyConversation } from "../../sessions/remote_session.ts";
import { log, type Place } from "../apply.ts";
import { runById } from "../runs.ts";
import { countSpending } from "../spending.ts";
import { allPoolsOf } from "./preflight.ts";

type Monitored = Place & { context: Context };

export class PoolMonitor {
  readonly #scope: Monitored;
  readonly #repository: string;
  readonly #names: Set<string>;
  /** The fault that was last logged for each. */
  readonly #faults = new Map<string, string>();
  #sweeping: Promise<unknown> | undefined;

  constructor(scope: Monitored) {
    this.#scope = scope;
    this.#repository = repositoryOf(scope.run.settings.root) ?? "";
    this.#names = new Set(allPoolsOf(scope.run.settings));
  }

  /** For a pool that has a worker from an earlier command line. */
  add(name: string | undefined): void {
    if (name) this.#names.add(name);
  }

  read(): Record<string, PoolHealth> {
    const { context } = this.#scope;
    return Object.fromEntries(
      [...this.#names].map((name) => [name, clientFor(context, name, this.#repository).health]),
    );
  }

  /** Call it often. */
  tend(): void {
    const isAnySilent = Object.values(this.read()).some(({ silentMs }) => silentMs > 0);
    for (const pool of this.#names) {
      const client = clientFor(this.#scope.context, pool, this.#repository);
      const error = client.fault?.message;
      if (error && !this.#faults.has(pool)) log(this.#scope, { kind: "pool_down", pool, error });
      if (!error && this.#faults.delete(pool)) log(this.#scope, { kind: "pool_back", pool });
      if (error) this.#faults.set(pool, error);
      client.retryIfDue();
      if (isAnySilent) client.confirmUp();
    }
  }

  /** It returns at once. What fails is tried again with the next call. */
  sweep(): void {
    this.#sweeping ??= this.#sweep(true).catch(() => {}).finally(() => this.#sweeping = undefined);
  }

  /** At the end of a run, each pool gets one more try. */
  async sweepAll(): Promise<void> {
    await this.#sweeping;
    const sweeping = this.#sweep(false);
    this.#sweeping = sweeping.catch(() => {}).finally(() => this.#sweeping = undefined);
    for (const text of await sweeping) log(this.#scope, { kind: "warning", text });
  }

  async #sweep(skipsDown: boolean): Promise<string[]> {
    const leftovers = await sweepJobs(this.#scope.context, {
      only: ({ repository }) => repository === this.#repository,
      skipsDown,
      onLate: (job, reported, ref) => this.#noteLate(job, reported, ref),
    });
    return wordsForLeftovers(leftovers);
  }

  /** What a worker has used counts, even if its work does not. */
  async #noteLate(job: StoredJob, reported: Reported, ref: string | undefined): Promise<void> {
    const { context, board } = this.#scope;
    const { dispatch = "", task } = job.labels;
    const run = runById(board.store, dispatch);
    if (!run || !task || run.project !== board.project) return;
    const conversation = copyConversation(context, job, reported);
    if (conversation) await countSpending(context, run, task, [conversation]);
    const text =
      `Its worker on ${job.pool} came back after it was given up. That work is not merged, and is kept as ${ref}`;
    if (ref) log({ board, run }, { kind: "note", task, text });
  }
}

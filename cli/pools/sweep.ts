// Removes the jobs that nobody waits for, from their pools and from here. Work that comes back late is kept as a ref.
import type { Context } from "../platform/context.ts";
import { statOf } from "../platform/files.ts";
import { scratchCommit } from "../platform/git/merges.ts";
import { clientFor } from "./client.ts";
import { gitForJobs } from "./job_refs.ts";
import { forgetJob, readJob, type StoredJob, storedJobs, storeJob, tryLockJob } from "./job_store.ts";
import { followJob } from "./jobs.ts";
import { PoolError, reportRef, requestRef } from "./pool.ts";
import { readReports, readRequest, type Reported } from "./protocol.ts";

/** How long after its deadline a job is still looked for on a pool that does not answer. */
const REMEMBERED_MS = 7 * 86_400_000;

export interface Sweeping {
  /** Which jobs to look at. */
  only?(job: StoredJob): boolean;
  /** Passes over the pools that are known to be down. */
  skipsDown?: boolean;
  /** `ref` holds work of the job that was not used, if there is any. */
  onLate?(job: StoredJob, reported: Reported, ref: string | undefined): void | Promise<void>;
}

export interface Leftover {
  job: StoredJob;
  error: string;
}

function isWanted({ store }: Context, { over, agent }: StoredJob): boolean {
  return !over && store.get("SELECT 1 FROM agents WHERE id = ? AND removed_at IS NULL", agent ?? null) !== undefined;
}

/** Undefined if it has nothing but what was used already. */
async function keepLateWork(context: Context, job: StoredJob, { work }: Reported): Promise<string | undefined> {
  const git = gitForJobs(context, job.repository);
  const used = await (job.taken ? readReports(git, job.request, job.taken) : readRequest(git, job.request));
  if (JSON.stringify(used.work) === JSON.stringify(work)) return undefined;
  const ref = `refs/agentgrid/late/${job.id}`;
  await git.run(["update-ref", ref, await scratchCommit(git, work.tree, work.parents)]);
  return ref;
}

async function removeFromPool(context: Context, job: StoredJob, { onLate, skipsDown }: Sweeping): Promise<void> {
  const client = await clientFor(context, job.pool, job.repository).clientOf(job);
  if (client.fault && skipsDown) throw client.fault;
  if (client.health.silentMs > 0) {
    // A cluster can stop a job even while its git remote is down.
    await client.stop(job);
    await client.probe();
  }
  if (job.over !== "ended" && job.agent) {
    const { reported, report, isAbandoned } = await followJob(context, job, { stops: true });
    if (isAbandoned && client.fault) throw client.fault;
    if (reported && report !== job.taken) {
      const ref = await keepLateWork(context, job, reported);
      await onLate?.(job, reported, ref);
    }
    storeJob(context, job, { over: "ended" });
  }
  await client.remove(job);
}

async function sweep(context: Context, job: StoredJob, sweeping: Sweeping): Promise<void> {
  if (!statOf(job.repository)) {
    // A pool that needs the repository to remove a job leaves it to its own deadline.
    if (job.isSent) await clientFor(context, job.pool, job.repository).remove(job).catch(() => {});
    return forgetJob(context, job.id);
  }
  const isLongOver = Date.now() > job.createdAt + job.limitMs + REMEMBERED_MS;
  if (job.isSent) {
    await removeFromPool(context, job, sweeping).catch((error) => {
      if (!(isLongOver && error instanceof PoolError)) throw error;
    });
  }
  const input = [requestRef(job.id), reportRef(job.id)].map((ref) => `delete ${ref}\n`).join("");
  await gitForJobs(context, job.repository).run(["update-ref", "--stdin"], { input });
  forgetJob(context, job.id);
}

/** Returns those that are left, since their pools do not answer. A job that another process holds is passed over. */
export async function sweepJobs(context: Context, sweeping: Sweeping = {}): Promise<Leftover[]> {
  const due = storedJobs(context).filter((job) => (sweeping.only?.(job) ?? true) && !isWanted(context, job));
  const left = await Promise.all(due.map(async ({ id }): Promise<Leftover[]> => {
    using held = tryLockJob(context, id);
    const job = held && readJob(context, id);
    if (held && !job) forgetJob(context, id);
    if (!job || isWanted(context, job)) return [];
    try {
      await sweep(context, job, sweeping);
      return [];
    } catch (error) {
      if (!(error instanceof PoolError)) throw error;
      return [{ job, error: error.message }];
    }
  }));
  return left.flat();
}

export function wordsForLateWork({ pool }: StoredJob, ref: string | undefined): string[] {
  return ref ? [`Work that came back late from ${pool} is kept as ${ref}.`] : [];
}

/** A sentence for each pool. */
export function wordsForLeftovers(leftovers: readonly Leftover[]): string[] {
  return [...Map.groupBy(leftovers, ({ job }) => job.pool)].map(([pool, own]) =>
    `${own.length === 1 ? "A job" : `${own.length} jobs`} on ${pool} could not be removed: ${own[0]?.error}. ` +
    "Each ends by its own deadline. To try again: agentgrid gc"
  );
}

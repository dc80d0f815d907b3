// Making a job, and following it to its end.
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { newId } from "../platform/ids.ts";
import { abortable } from "../platform/time.ts";
import { clientFor } from "./client.ts";
import { gitForJobs } from "./job_refs.ts";
import { stopRequestOf, type StoredJob, storeJob } from "./job_store.ts";
import { type Job, type JobState, PoolError, reportRef, requestRef } from "./pool.ts";
import {
  JOB_PROTOCOL,
  readReports,
  type Reported,
  type Task,
  type TurnRequest,
  type Work,
  writeRequest,
} from "./protocol.ts";

/** For waiting in a queue, starting up, and the last report. */
const SLACK_MS = 30 * 60_000;
const LONGEST_JOB_MS = 7 * 86_400_000;
/** How long a job that was asked to stop gets to make its last report. */
const STOPPING_MS = 45_000;
const STOP_POLL_MS = 200;
/** A job at an earlier place of its pool is given up once that has been silent for so long, and the pool is up. */
const ELSEWHERE_MS = 2 * 60_000;

export interface NewJob extends Pick<StoredJob, "id" | "pool" | "repository" | "agent" | "labels"> {
  work: Work;
  task: Task;
}

export function newJobId(): string {
  return newId(12);
}

type Limits = Exclude<Task, { kind: "turn" }> | Pick<TurnRequest, "kind" | "turnLimitMs" | "setup" | "checkLimitMs">;

export function limitOf(task: Limits): number {
  const checks = task.kind === "check" ? task.checks.length : 0;
  const workMs = task.kind === "turn" ? task.turnLimitMs ?? Infinity : checks * task.checkLimitMs;
  return Math.ceil(Math.min(workMs + (task.setup ? task.checkLimitMs : 0) + SLACK_MS, LONGEST_JOB_MS));
}

/** It starts nothing. Hold the job's lock. */
export async function createJob(context: Context, { work, task, ...job }: NewJob): Promise<StoredJob> {
  const { isIsolated, place } = await clientFor(context, job.pool, job.repository).open();
  const git = gitForJobs(context, job.repository);
  const request = await writeRequest(git, work, { ...task, protocol: JOB_PROTOCOL, isIsolated });
  const stored = {
    ...job,
    place,
    request,
    base: work.parents[0] ?? request,
    createdAt: Date.now(),
    limitMs: limitOf(task),
  };
  storeJob(context, stored);
  await git.run(["update-ref", requestRef(job.id), request]);
  return stored;
}

export interface JobEnd {
  /** Undefined if it has made no report that can be used. */
  reported: Reported | undefined;
  /** The commit of that. */
  report: string | undefined;
  /** Why it has no result, if it has none. */
  reason: string;
  isPoolAtFault: boolean;
  /** It was not seen to end. */
  isAbandoned: boolean;
}

export interface Following {
  onReport?(reported: Reported): void;
  /** Why it has not begun, or undefined once it has. */
  onWait?(reason: string | undefined): void;
  /** It is stopped at once, and no new job is started. */
  stops?: boolean;
  /** It is given up once its pool has been silent for so long. */
  patienceMs?: number;
}

function isOverdue({ createdAt, limitMs }: Job): boolean {
  return Date.now() > createdAt + limitMs + STOPPING_MS;
}

/**
 * Starts a job if need be, and waits for its end. By default it waits through any silence of the pool, unless the job
 * is to be stopped. If the context aborts it throws, and the job goes on. Hold the job's lock.
 */
export async function followJob(context: Context, job: StoredJob, following: Following = {}): Promise<JobEnd> {
  const current = clientFor(context, job.pool, job.repository);
  const client = await current.clientOf(job);
  const git = gitForJobs(context, job.repository);
  let [report, reported]: [string?, Reported?] = [];
  let waits: string | undefined;
  /** What goes wrong after a good report may be the task's own doing, and has to count against it. */
  let hasBegunWell = false;
  const end = (reason: string, { isPoolAtFault = false, isAbandoned = false } = {}): JobEnd => (
    { reported, report, reason, isPoolAtFault, isAbandoned }
  );

  const stopping = new AbortController();
  const checkForStop = (): void =>
    void ((following.stops || stopRequestOf(context, job.id) !== undefined) && stopping.abort());
  checkForStop();
  const poll = setInterval(checkForStop, STOP_POLL_MS);
  using _poll = { [Symbol.dispose]: () => clearInterval(poll) };

  /** Returns its end, if it has come. */
  async function take(state: JobState): Promise<JobEnd | undefined> {
    if (state.report && state.report !== report) {
      try {
        reported = await readReports(git, job.request, state.report);
      } catch (error) {
        if (!(error instanceof AgentgridError && error.code === "bad_report")) throw error;
        return end(error.message, { isPoolAtFault: !hasBegunWell });
      }
      report = state.report;
      following.onReport?.(reported);
      if (reported.result?.kind !== "unable") {
        hasBegunWell = true;
        client.markGoodJob();
      }
    }
    const reason = state.kind === "waiting" ? state.reason : undefined;
    if (reason !== waits) following.onWait?.(waits = reason);
    if (reported?.result?.kind === "unable") return end(reported.result.error, { isPoolAtFault: !hasBegunWell });
    // A result is the last thing that a worker reports.
    if (reported?.result) return end("");
    return state.kind === "ended" ? end(state.reason, state) : undefined;
  }

  async function untilEnded(signal: AbortSignal): Promise<JobEnd> {
    if (!job.isStarted) {
      if (!job.isSent) await abortable(client.reach(), signal);
      storeJob(context, job, { isSent: true });
      await abortable(client.start(job), signal);
      storeJob(context, job, { isStarted: true });
    }
    while (true) {
      const state = await client.look(job, signal);
      const found = state && await take(state);
      if (found) return found;
      if (state && isOverdue(job)) stopping.abort();
      if (client.fault && client.health.silentMs >= (following.patienceMs ?? Infinity)) throw client.fault;
      if (client === current || client.health.silentMs === 0) continue;
      current.confirmUp();
      if (client.fault && client.health.silentMs >= ELSEWHERE_MS && current.health.upMs >= ELSEWHERE_MS) {
        throw client.fault;
      }
    }
  }

  async function stop(): Promise<JobEnd> {
    if (!job.isSent) return end("it was never started");
    const signal = AbortSignal.any([context.signal, AbortSignal.timeout(STOPPING_MS)]);
    try {
      if (client.health.silentMs === 0) await abortable(client.stop(job), signal);
      while (client.health.silentMs === 0) {
        const state = await client.look(job, signal);
        const found = state && await take(state);
        if (found) return isOverdue(job) ? { ...found, reason: "it did not end by its deadline" } : found;
      }
    } catch (error) {
      if (context.signal.aborted || !(signal.aborted || error instanceof PoolError)) throw error;
    }
    return end(client.fault?.message ?? "it did not stop when it was asked to", { isAbandoned: true });
  }

  function untilOver(): Promise<JobEnd> {
    if (stopping.signal.aborted) return stop();
    return untilEnded(AbortSignal.any([context.signal, stopping.signal])).catch((error) => {
      // A start that was sent may have got through all the same.
      if (error instanceof PoolError) return end(error.message, { isPoolAtFault: true, isAbandoned: job.isSent });
      return stopping.signal.aborted && !context.signal.aborted ? stop() : Promise.reject(error);
    });
  }

  // What an earlier follower has fetched counts, even if the pool never answers again.
  const fetched = job.isSent && await git.commitOf(reportRef(job.id));
  const found = fetched && await take({ kind: "running", report: fetched }) || await untilOver();
  if (found.isPoolAtFault) client.markDown(new PoolError(found.reason, `See: agentgrid hosts check ${job.pool}`));
  return found;
}

/** Leaves a job to `sweepJobs`. Hold its lock. */
export function markOver(context: Context, job: StoredJob, { isAbandoned, report }: JobEnd): void {
  storeJob(context, job, { over: isAbandoned ? "abandoned" : "ended", taken: report });
}

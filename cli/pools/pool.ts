// A pool is a place that runs jobs: a host over ssh, a Kubernetes namespace, or E2B. A job is one run of `agentgrid _work`.
import { AgentgridError } from "../platform/errors.ts";
import { withoutSecrets } from "../platform/secrets.ts";

export const JOB_ID = /^[a-z][a-z\d]{11}$/;

/** The commit that says what a job is to do. Its tree has the files to work on. */
export function requestRef(id: string): string {
  return `refs/agentgrid/jobs/${id}/request`;
}

/** The latest of a job's reports, and the only ref that it can move here. */
export function reportRef(id: string): string {
  return `refs/agentgrid/jobs/${id}/report`;
}

export interface Job {
  /** It fits `JOB_ID`. */
  id: string;
  /** The commit at `requestRef`. */
  request: string;
  /** A commit that the next job is likely to build on, and so is worth keeping there. */
  base: string;
  createdAt: number;
  /** By so long after `createdAt` it has ended, if its worker is sound. */
  limitMs: number;
  /** The agent whose turn it is. Without one, it is wanted only while its caller waits for it. */
  agent?: string;
  /** For people who look at the pool, such as the ids of its dispatch and its task. */
  labels: Readonly<Record<string, string>>;
  /** Its pool's `place` when it was made. */
  place?: Readonly<Record<string, string>> | undefined;
}

/** `report` is the commit at `reportRef` here. That of a job that has ended is its last. */
export type JobState =
  & { report: string | undefined }
  & (
    | { kind: "waiting"; reason: string }
    | { kind: "running" }
    /**
     * `reason` is told to the user if no report has a result, as in "its pod was evicted". With `isPoolAtFault`, the next
     * job would fare no better.
     */
    | { kind: "ended"; reason: string; isPoolAtFault?: boolean }
  );

/** Words of a pool or of a worker, made fit for a log. */
export function oneLine(text: string): string {
  return withoutSecrets(text.replace(/[\s\p{Cc}]+/gu, " ").trim()).slice(0, 400);
}

/** The pool cannot be reached, or takes no job now. Its message says why, and does not name the pool. */
export class PoolError extends AgentgridError {
  constructor(message: string, hint: string) {
    super("pool_down", message, { hint });
  }
}

/**
 * One pool, for the jobs of one repository. Each call may be repeated, also by another process after a crash, and ends
 * by itself if the pool is silent. None tries again: it throws a `PoolError`, and the caller decides.
 */
export interface Pool {
  /** Its workers need no sandbox, since each has a machine or a container to itself. */
  readonly isIsolated: boolean;
  /** The pause between two looks. */
  readonly pauseMs: number;
  /** Where a new job goes, if that can change. Each job keeps it, and so is found there later. */
  readonly place?: Job["place"];
  /** Throws unless it answers, and would take a job, at `place` or else at its own. It starts nothing. */
  probe(place?: Job["place"]): Promise<void>;
  /** Starts a job, unless that has been done. */
  start(job: Job): Promise<void>;
  /** The state of each job, whose reports it fetches. One that it does not know has ended. It may wait for a change. */
  look(jobs: readonly Job[], signal: AbortSignal): Promise<Map<string, JobState>>;
  /** Asks a job to make its last report and end. */
  stop(job: Job): Promise<void>;
  /** Deletes all that the pool has of a job, even one that still runs. */
  remove(job: Job): Promise<void>;
  /** What `start` would create, for `--dry-run`. */
  manifest?(job: Job): object;
}

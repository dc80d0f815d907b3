// A host as a pool. `_jobs` there starts the workers, and git carries their refs to and from a cache, over our connection.
import { callHost } from "../hosts/call.ts";
import { sshTo } from "../hosts/exchange.ts";
import type { Host } from "../hosts/hosts.ts";
import { type Context, derive } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import type { Git } from "../platform/git/client.ts";
import { shellQuote } from "../platform/shell.ts";
import { batched } from "./batch.ts";
import { cacheKeyOf, gitForJobs, JobRemote, ReportFetcher } from "./job_refs.ts";
import { type Job, type JobState, type Pool, PoolError } from "./pool.ts";

export interface JobsInput {
  start?: string[];
  stop?: string[];
  remove?: string[];
  /** Waits a while for the stamp to be another than this. */
  unless?: string | undefined;
}

export interface HostJobs {
  /** The folder of the cache, and the host's git. */
  cache: string;
  git: string;
  /** By id. `said` is the last that a worker which has ended wrote to its log. */
  jobs: Record<string, { isRunning: boolean; report?: string | undefined; said?: string | undefined }>;
  /** Changes when a job reports or ends. */
  stamp: string;
}

export class SshPool implements Pool {
  readonly isIsolated = false;
  /** A look waits on the host. The pause lets changes gather. */
  readonly pauseMs = 100;
  readonly #context: Context;
  readonly #host: Host;
  readonly #git: Git;
  readonly #reports: ReportFetcher;
  #format: Promise<string> | undefined;
  #last: HostJobs | undefined;
  /** The latest answer to a look, and the jobs that it was for. */
  #seen: { answer: HostJobs; ids: Set<string> } | undefined;

  constructor(context: Context, host: Host, repository: string) {
    this.#context = context;
    this.#host = host;
    this.#git = gitForJobs(context, repository);
    this.#reports = new ReportFetcher(this.#git);
  }

  async probe(): Promise<void> {
    await this.#call({});
  }

  readonly start = batched<Job>(async (jobs) => {
    await (await this.#remote(this.#last ?? await this.#call({}))).sendRequests(jobs);
    await this.#call({ start: jobs.map(({ id }) => id) });
  });

  readonly stop = batched<Job>((jobs) => this.#call({ stop: jobs.map(({ id }) => id) }));

  readonly remove = batched<Job>((jobs) => this.#call({ remove: jobs.map(({ id }) => id) }));

  async look(jobs: readonly Job[], signal: AbortSignal): Promise<Map<string, JobState>> {
    const seen = this.#seen;
    this.#seen = undefined;
    // A job that is new to us may have made its change already.
    const hasNews = jobs.some(({ id }) => {
      const { isRunning = true, report } = seen?.answer.jobs[id] ?? {};
      return !seen?.ids.has(id) && (!isRunning || report);
    });
    const answer = await this.#call({ unless: hasNews ? undefined : seen?.answer.stamp }, signal);
    const named = new Map(Object.entries(answer.jobs).flatMap(([id, { report }]) => report ? [[id, report]] : []));
    const reports = await this.#reports.update(
      jobs,
      named,
      async (ids) => (await this.#remote(answer)).fetchReports(ids),
    );
    this.#seen = { answer, ids: new Set(reports.keys()) };
    return new Map(jobs.map(({ id }): [string, JobState] => {
      const [job, report] = [answer.jobs[id], reports.get(id)];
      if (job?.isRunning) return [id, { kind: "running", report }];
      const reason = job ? `its worker ended${job.said ? `: ${job.said}` : ""}` : "the host no longer has it";
      return [id, { kind: "ended", reason, report }];
    }));
  }

  async #remote({ cache, git }: HostJobs): Promise<JobRemote> {
    const env = (await sshTo(this.#context, this.#host)).forGit();
    return new JobRemote(this.#git, `host:${cache}`, { env, program: shellQuote(git) });
  }

  async #call(input: JobsInput, signal = this.#context.signal): Promise<HostJobs> {
    const format = await (this.#format ??= this.#git.line(["rev-parse", "--show-object-format"]));
    const call = {
      operation: "_jobs",
      input: { ...input, cache: cacheKeyOf(this.#git.folder), format },
      changes: false,
      isOneOfMany: true,
    };
    try {
      // The host's own folder may not exist yet, and a job has no use for it.
      const { result } = await callHost<HostJobs>(
        derive(this.#context, { signal }),
        { ...this.#host, cwd: null },
        call,
      );
      return this.#last = result;
    } catch (error) {
      if (signal.aborted || !(error instanceof AgentgridError)) throw error;
      this.#last = undefined;
      throw new PoolError(error.message, error.hint ?? "");
    }
  }
}

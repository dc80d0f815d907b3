// The jobs that are in one namespace, and whose refs go through one git remote.
import { type Context, derive } from "../../platform/context.ts";
import type { Git } from "../../platform/git/client.ts";
import { delay } from "../../platform/time.ts";
import type { KubernetesSettings } from "../../settings/pool_settings.ts";
import { batched } from "../batch.ts";
import { JobRemote, ReportFetcher } from "../job_refs.ts";
import type { Job, JobState } from "../pool.ts";
import { type Cluster, failureOf, Kubectl } from "./kubectl.ts";
import { GRACE_SECONDS, JOB_LABEL, manifestOf, nameOf, OURS } from "./manifest.ts";
import { isFinished, isLive, isOverQuota, type Resource, type Seen, statusOf, withinLimit } from "./status.ts";

const ENDING_POLL_MS = 500;

/** It is stored with each job, so its keys must not change. */
export type Place = Cluster & { remote: string; clusterRemote: string };

export interface Means {
  context: Context;
  git: Git;
  format: string;
  settings: KubernetesSettings;
}

export class Namespace {
  readonly #means: Means;
  readonly #place: Place;
  readonly #kubectl: Kubectl;
  readonly #remote: JobRemote;
  readonly #reports: ReportFetcher;
  /** By id, why the cluster has not taken a Job. One that is over quota waits here, and is offered with each look. */
  readonly #refused = new Map<string, string>();
  #offering: Promise<unknown> | undefined;

  constructor(means: Means, place: Place) {
    this.#means = means;
    this.#place = place;
    this.#kubectl = new Kubectl(means.context, place);
    this.#remote = new JobRemote(means.git, place.remote);
    this.#reports = new ReportFetcher(means.git);
  }

  /** Tries each right that a run needs. A quota that is used up is no fault, since jobs wait for it. */
  async probe(): Promise<void> {
    const job = { id: "probe2345678", request: "", base: "", createdAt: 0, limitMs: 1000, labels: {} };
    const { code, stderr } = await this.#kubectl.create([this.#manifest(job)], "--dry-run=server");
    if (code !== 0 && !isOverQuota(stderr)) throw failureOf(stderr);
    await Promise.all([
      this.#kubectl.list("jobs.batch,pods,events", `--selector=${JOB_LABEL}=${job.id}`),
      this.#kubectl.deleteJobs([nameOf(job)], "--dry-run=server"),
      this.#remote.listReports(),
      this.#remote.tryPush(job.id),
    ]);
  }

  async start(job: Job): Promise<void> {
    await this.#send(job);
    const refusal = this.#refused.get(job.id);
    if (refusal === undefined || isOverQuota(refusal)) return;
    this.#refused.delete(job.id);
    throw failureOf(refusal);
  }

  readonly #send = batched<Job>(async (jobs) => {
    // One that has reported has been started, even if its time to live has deleted its Job since.
    const reported = await this.#remote.listReports();
    const fresh = jobs.filter(({ id }) => !reported.has(id));
    if (fresh.length === 0) return;
    await this.#remote.sendRequests(fresh);
    await this.#create(fresh);
  });

  readonly stop = batched<Job>((jobs) => this.#delete(jobs));

  readonly remove = batched<Job>(async (jobs) => {
    await this.#delete(jobs);
    // A worker that is still ending would make its report's ref anew.
    const selector = `--selector=${JOB_LABEL} in (${jobs.map(({ id }) => id).join(",")})`;
    for (const end = performance.now() + GRACE_SECONDS * 1000; performance.now() < end; await delay(ENDING_POLL_MS)) {
      const pods = await this.#kubectl.list<Resource>("pods", selector);
      if (!pods.some((pod) => isLive(pod, Date.now()))) break;
    }
    await this.#remote.delete(jobs.map(({ id }) => id));
  });

  async look(jobs: readonly Job[], signal: AbortSignal): Promise<Map<string, JobState>> {
    const offering = this.#create(jobs.filter(({ id }) => this.#refused.has(id)));
    this.#offering = offering.catch(() => {});
    await offering;
    const seen = await this.#list(jobs, new Kubectl(derive(this.#means.context, { signal }), this.#place));
    // A worker reports before it ends, so the cluster is asked first.
    const named = await this.#remote.listReports();
    const reports = await this.#reports.update(jobs, named, (ids) => this.#remote.fetchReports(ids));
    const now = Date.now();
    const states = new Map(jobs.map(({ id, createdAt }): [string, JobState] => {
      const own = { ...seen.get(id), hasReported: named.has(id) };
      const since = Math.max(createdAt, Date.parse(own.job?.metadata.creationTimestamp ?? "") || 0);
      const status = withinLimit(statusOf(own, now), now - since, this.#means.settings.pendingLimitMs);
      return [id, { ...status, report: reports.get(id) }];
    }));
    // One that was given up while it waited must not begin later, beside the one that takes its place.
    await this.#delete(jobs.filter(({ id }) => {
      const [state, pod] = [states.get(id), seen.get(id)?.pod];
      return state?.kind === "ended" && state.isPoolAtFault && (!pod || isLive(pod, now));
    }));
    return states;
  }

  async #list(jobs: readonly Job[], kubectl: Kubectl): Promise<Map<string, Omit<Seen, "hasReported">>> {
    const resources = await kubectl.list<Resource>("jobs.batch,pods", OURS);
    const byJob = Map.groupBy(resources, ({ metadata }) => metadata.labels[JOB_LABEL]);
    const found = jobs.map(({ id }) => {
      const own = byJob.get(id) ?? [];
      const pods = own.filter(({ kind }) => kind === "Pod");
      const pod = pods.find((pod) => isLive(pod, Date.now())) ?? pods[0];
      return { id, job: own.find(({ kind }) => kind === "Job"), pod };
    });
    // Only an event says why a Job has no pod.
    const events = found.some(({ job, pod }) => job && !pod && !isFinished(job))
      ? await kubectl.list<{ involvedObject: { name: string }; message: string }>(
        "events",
        "--field-selector=reason=FailedCreate,involvedObject.kind=Job",
      )
      : [];
    const failures = new Map(events.map(({ involvedObject, message }) => [involvedObject.name, message]));
    return new Map(found.map(({ id, job, pod }) => [
      id,
      { job, pod, refusal: job ? failures.get(nameOf({ id })) : this.#refused.get(id) },
    ]));
  }

  async #create(jobs: readonly Job[]): Promise<void> {
    if (jobs.length === 0) return;
    const { stdout, stderr } = await this.#kubectl.create(jobs.map((job) => this.#manifest(job)));
    const lines = stderr.split("\n").filter((line) => !line.startsWith("Warning: "));
    for (const job of jobs) {
      const said = lines.find((line) => line.includes(nameOf(job))) ??
        lines.find((line) => !/"agentgrid-\w+"/.test(line) && isOverQuota(line));
      if (stdout.includes(nameOf(job)) || said?.includes("(AlreadyExists)")) this.#refused.delete(job.id);
      else if (said) this.#refused.set(job.id, said);
      else throw failureOf(stderr);
    }
  }

  async #delete(jobs: readonly Job[]): Promise<void> {
    if (jobs.length === 0) return;
    // An offer that is under way could create one of them afterwards, or put it back among those that wait.
    for (let offering; offering !== this.#offering;) await (offering = this.#offering);
    for (const { id } of jobs) this.#refused.delete(id);
    await this.#kubectl.deleteJobs(jobs.map(nameOf));
  }

  #manifest(job: Job): object {
    const { namespace, clusterRemote: remote } = this.#place;
    return manifestOf(job, this.#means.settings, { namespace, remote, format: this.#means.format });
  }
}

// Kubernetes as a pool. Each job is a Job, and its request and its reports go through a git remote.
import type { Context } from "../../platform/context.ts";
import { refusal } from "../../platform/errors.ts";
import { readSettings } from "../../platform/settings_file.ts";
import { kubernetesSettingsOf } from "../../settings/pool_settings.ts";
import { gitForJobs } from "../job_refs.ts";
import { type Job, type JobState, type Pool, PoolError } from "../pool.ts";
import { currentCluster } from "./kubectl.ts";
import { manifestOf } from "./manifest.ts";
import { type Means, Namespace, type Place } from "./namespace.ts";

type Remotes = Pick<Place, "remote" | "clusterRemote">;

/** The same for each way to write a repository's URL, over ssh or HTTP. */
export function repositoryAt(url: string): string {
  return url.toLowerCase().replace(/^\w+:\/\/([^/]*@)?([^/:]*)(:\d+)?/, "$2").replace(/^([^/]*@)?([^/:]+):\/?/, "$2/")
    .replace(/(\/?\.git)?\/*$/, "");
}

export async function openKubernetes(context: Context, repository: string): Promise<Pool> {
  const settings = kubernetesSettingsOf(readSettings(context.state.config));
  const { remote, image } = settings;
  if (!remote || !image) {
    const hint = remote
      ? "Build one with agentgrid's kubernetes/Dockerfile, then: agentgrid config set kubernetes.image NAME"
      : "Make a private git repository for jobs alone, then: agentgrid config set kubernetes.remote URL";
    throw refusal("pool_not_set_up", `kubernetes.${remote ? "image" : "remote"} is not set`, hint);
  }
  const remotes = { remote, clusterRemote: settings.clusterRemote ?? remote };
  const git = gitForJobs(context, repository);
  const [format, listing] = await Promise.all([
    git.line(["rev-parse", "--show-object-format"]),
    git.lines(["remote", "--verbose"]),
  ]);
  const [shared] = listing.map((line) => line.split(/\s/))
    .find(([, url = ""]) => Object.values(remotes).map(repositoryAt).includes(repositoryAt(url))) ?? [];
  if (shared) {
    throw refusal(
      "pool_not_set_up",
      `kubernetes.remote is the project's remote ${shared}, to which an agent could push with its pod's login`,
      "Give it a private repository for jobs alone, with a login that can reach no other.",
    );
  }
  const pool = new KubernetesPool({ context, git, format, settings }, remotes);
  // With no current context, the jobs that were started earlier can still be collected. A probe names the fault.
  await pool.locate().catch((error) => error instanceof PoolError || Promise.reject(error));
  return pool;
}

class KubernetesPool implements Pool {
  readonly isIsolated = true;
  readonly pauseMs = 1000;
  /** It is read once, so that `kubectl config use-context` does not move a run to another cluster. */
  place: Place | undefined;
  readonly #means: Means;
  readonly #remotes: Remotes;
  readonly #namespaces = new Map<string, Namespace>();

  constructor(means: Means, remotes: Remotes) {
    this.#means = means;
    this.#remotes = remotes;
  }

  async locate(): Promise<Place> {
    return this.place ??= { ...await currentCluster(this.#means.context, this.#means.settings), ...this.#remotes };
  }

  async probe(place?: Job["place"]): Promise<void> {
    await this.#at(place ?? await this.locate()).probe();
  }

  async start(job: Job): Promise<void> {
    if (job.place) return await this.#at(job.place).start(job);
    await this.locate();
    throw new PoolError("the kubeconfig had no context when the job was made", "Try again.");
  }

  async look(jobs: readonly Job[], signal: AbortSignal): Promise<Map<string, JobState>> {
    const groups = Map.groupBy(jobs, ({ place }) => place && this.#at(place));
    const unstarted: JobState = { kind: "ended", reason: "it was never started", report: undefined };
    const found = await Promise.all(
      [...groups].map(([namespace, own]) =>
        namespace?.look(own, signal) ?? new Map(own.map(({ id }) => [id, unstarted]))
      ),
    );
    return new Map(found.flatMap((states) => [...states]));
  }

  async stop(job: Job): Promise<void> {
    if (job.place) await this.#at(job.place).stop(job);
  }

  async remove(job: Job): Promise<void> {
    if (job.place) await this.#at(job.place).remove(job);
  }

  manifest(job: Job): object {
    const { settings, format } = this.#means;
    const namespace = this.place?.namespace ?? settings.namespace;
    return manifestOf(job, settings, { namespace, remote: this.#remotes.clusterRemote, format });
  }

  #at(place: NonNullable<Job["place"]>): Namespace {
    const key = JSON.stringify(place);
    const namespace = this.#namespaces.get(key) ?? new Namespace(this.#means, place as Place);
    this.#namespaces.set(key, namespace);
    return namespace;
  }
}

// Moves the refs of jobs between a repository and a git remote. No other ref moves on either side.
import type { Context } from "../platform/context.ts";
import { digestOf } from "../platform/digest.ts";
import { statOf } from "../platform/files.ts";
import { Git, type GitSettings } from "../platform/git/client.ts";
import { NO_PROMPTS } from "../platform/git/prompts.ts";
import { withoutSecrets } from "../platform/secrets.ts";
import { type Job, PoolError, reportRef, requestRef } from "./pool.ts";

const QUIET_SECONDS = 60;
const PUSH = ["push", "-q", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"];
const FETCH = [
  "fetch",
  "-q",
  "--no-tags",
  "--no-write-fetch-head",
  "--no-recurse-submodules",
  "--no-auto-gc",
  "--no-prune",
];

/** Git in a repository's own folder. None of the user's hooks runs for a job's refs. */
export function gitForJobs(context: Context, repository: string): Git {
  return new Git(context, repository, {
    env: { GIT_DIR: repository },
    config: ["core.hooksPath=/dev/null", "i18n.commitEncoding=UTF-8", "i18n.logOutputEncoding=UTF-8"],
  });
}

/** Names what a pool keeps of one repository between jobs. */
export function cacheKeyOf(repository: string): string {
  return digestOf(`${Deno.hostname()}\n${repository}`).slice(0, 16);
}

export class JobRemote {
  readonly #git: Git;
  readonly #url: string;
  readonly #program: string | undefined;

  /** `program` is the remote's git, for a remote over ssh that has none on its PATH. It is a word of a shell. */
  constructor(git: Git, url: string, { program, ...settings }: GitSettings & { program?: string } = {}) {
    const config = ["http.lowSpeedLimit=1", `http.lowSpeedTime=${QUIET_SECONDS}`];
    this.#git = git.with(NO_PROMPTS).with({ config }).with(settings);
    this.#url = url;
    this.#program = program;
  }

  /** It also keeps the last base there, so that the next job sends only what is new. */
  async sendRequests(jobs: readonly Job[]): Promise<void> {
    const kept = jobs.slice(-1).map(({ base }) => `+${base}:refs/agentgrid/bases/${cacheKeyOf(this.#git.folder)}`);
    // Git takes only the first ref of a push that brings the edge of a shallow clone.
    if (statOf(`${this.#git.folder}/shallow`)) await this.#push(kept);
    await this.#push([...jobs.map(({ id, request }) => `+${request}:${requestRef(id)}`), ...kept]);
  }

  /** With `depth`, only so much of the history comes. */
  async fetchRequest(id: string, depth?: number): Promise<void> {
    await this.#run([...FETCH, ...depth ? [`--depth=${depth}`] : []], [`+${requestRef(id)}:${requestRef(id)}`]);
  }

  async sendReport(id: string, commit: string): Promise<void> {
    await this.#push([`+${commit}:${reportRef(id)}`]);
  }

  /** The commit of each job's report there, by the job's id. */
  async listReports(): Promise<Map<string, string>> {
    const listing = await this.#run(["ls-remote", "--refs"], [reportRef("*")]);
    const found = listing.matchAll(/^([\da-f]+)\trefs\/agentgrid\/jobs\/(\w+)\/report$/gm);
    return new Map(found.map(([, commit = "", id = ""]) => [id, commit]));
  }

  /** Git checks each object that comes, since a worker may have made it by hand. */
  async fetchReports(ids: readonly string[]): Promise<void> {
    if (ids.length === 0) return;
    await this.#run(FETCH, ids.map((id) => `+${reportRef(id)}:${reportRef(id)}`), ["fetch.fsckObjects=true"]);
  }

  /** Throws unless this login may push there. It changes nothing. */
  async tryPush(id: string): Promise<void> {
    await this.#run([...PUSH, "--dry-run"], [`:${reportRef(id)}`]);
  }

  async delete(ids: readonly string[]): Promise<void> {
    await this.#push(ids.flatMap((id) => [`:${requestRef(id)}`, `:${reportRef(id)}`]));
  }

  #push(refspecs: string[]): Promise<string> {
    return this.#run(PUSH, refspecs);
  }

  async #run(command: string[], refs: string[], config: string[] = []): Promise<string> {
    const service = command[0] === "push" ? "receive-pack" : "upload-pack";
    const program = this.#program ? [`--${service}=${this.#program} ${service}`] : [];
    const { code, stdout, stderr } = await this.#git.attempt([...command, ...program, "--", this.#url, ...refs], {
      config,
    });
    if (code === 0) return stdout;
    const cause = withoutSecrets(stderr).split("\n").slice(0, 3).join(" ").slice(0, 400);
    throw new PoolError(`git ${command[0]} failed: ${cause}`, "Check the connection, and that git may log in there.");
  }
}

/** Fetches the reports that have changed since it last did. */
export class ReportFetcher {
  readonly #git: Git;
  /** By job: the commit that the pool had named, and the one that came, which may be later. */
  #known = new Map<string, { named: string; fetched: string | undefined }>();

  constructor(git: Git) {
    this.#git = git;
  }

  /** `named` is what the pool says that each job has reported. Returns the commit that each one's `reportRef` is at. */
  async update(
    jobs: readonly Job[],
    named: ReadonlyMap<string, string>,
    fetch: (ids: string[]) => Promise<void>,
  ): Promise<Map<string, string | undefined>> {
    const changed = jobs.map(({ id }) => id).filter((id) =>
      named.has(id) && named.get(id) !== this.#known.get(id)?.named
    );
    if (changed.length > 0) {
      // One job whose objects git refuses must not keep the others' from coming.
      await fetch(changed).catch(async (error) => {
        if (!isRefusal(error)) throw error;
        for (const id of changed) await fetch([id]).catch((error) => isRefusal(error) || Promise.reject(error));
      });
      const listing = await this.#git.lines([
        "for-each-ref",
        "--format=%(refname) %(objectname)",
        ...changed.map(reportRef),
      ]);
      const commits = new Map(listing.map((line) => line.split(" ") as [string, string]));
      for (const id of changed) {
        this.#known.set(id, { named: named.get(id) ?? "", fetched: commits.get(reportRef(id)) });
      }
    }
    this.#known = new Map(jobs.flatMap(({ id }) => this.#known.has(id) ? [[id, this.#known.get(id)!]] : []));
    return new Map(jobs.map(({ id }) => [id, this.#known.get(id)?.fetched]));
  }
}

function isRefusal(error: unknown): boolean {
  return error instanceof PoolError && /fsck error|error: object [\da-f]+: /.test(error.message);
}

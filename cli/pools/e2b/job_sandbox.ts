// One job's sandbox. `_jobs` there runs the worker, as it does on a host.
import { CommandExitError, type Sandbox } from "e2b";
import * as z from "zod/mini";
import type { Context } from "../../platform/context.ts";
import type { Git } from "../../platform/git/client.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { shellQuote } from "../../platform/shell.ts";
import { ReportFetcher } from "../job_refs.ts";
import { type Job, type JobState, oneLine, PoolError, reportRef, requestRef } from "../pool.ts";
import { fetchBundle, packRequest } from "./transfer.ts";

/** A sandbox serves one repository, so any key will do for its cache. */
const CACHE = "0".repeat(16);
/** In the sandbox's home folder. */
const TRANSFER = ".agentgrid-transfer";
const ASKING_MS = 30_000;
const TRANSFER_MS = 10 * 60_000;
const MAX_BUNDLE_BYTES = 1024 ** 3;

const LISTED = z.object({ isRunning: z.boolean(), report: z.optional(z.string()), said: z.optional(z.string()) });

interface Answer {
  cache: string;
  /** Undefined until the job has begun. */
  found: z.output<typeof LISTED> | undefined;
}

export interface Means {
  context: Context;
  git: Git;
  /** Git's name for the repository's hash. */
  format: string;
}

function scratchFolder(): { path: string } & Disposable {
  const path = Deno.makeTempDirSync({ prefix: "agentgrid-e2b-" });
  return { path, [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }) };
}

export class JobSandbox {
  readonly vm: Sandbox;
  readonly #means: Means;
  readonly #job: Job;
  readonly #reports: ReportFetcher;

  constructor(means: Means, job: Job, vm: Sandbox) {
    this.vm = vm;
    this.#means = means;
    this.#job = job;
    this.#reports = new ReportFetcher(means.git);
  }

  async hasBegun(): Promise<boolean> {
    return (await this.#ask()).found !== undefined;
  }

  /** Only the worker gets `variables`, so they are no part of what E2B stores about the sandbox. */
  async start(variables: Record<string, string>): Promise<void> {
    const { id, request } = this.#job;
    const { cache, found } = await this.#ask();
    if (found) return;
    using folder = scratchFolder();
    const { path, shallow } = await packRequest(this.#means.git, request, folder.path);
    const upload = { signal: AbortSignal.timeout(TRANSFER_MS), requestTimeoutMs: 0 };
    await this.vm.files.write(TRANSFER, (await Deno.open(path)).readable, upload);
    const steps = [
      `cd ${shellQuote(cache)}`,
      ...shallow.length > 0 ? [`printf '%s\\n' ${shallow.join(" ")} >shallow`] : [],
      `git --git-dir=. index-pack --stdin <~/${TRANSFER}`,
      `git --git-dir=. update-ref ${requestRef(id)} ${request}`,
    ];
    await this.#run(steps.join(" && "), TRANSFER_MS);
    await this.#ask(`--start ${id}`, variables);
  }

  async stop(): Promise<void> {
    await this.#ask(`--stop ${this.#job.id}`);
  }

  async look(): Promise<JobState> {
    const { id } = this.#job;
    const { cache, found } = await this.#ask();
    const named = new Map(found?.report ? [[id, found.report]] : []);
    const reports = await this.#reports.update([this.#job], named, () => this.#fetch(cache, found?.report));
    const report = reports.get(id);
    if (found?.isRunning) return { kind: "running", report };
    const reason = found ? `its worker ended${found.said ? `: ${oneLine(found.said)}` : ""}` : "it was never started";
    return { kind: "ended", reason, report };
  }

  async #fetch(cache: string, named: string | undefined): Promise<void> {
    const [{ context, git, format }, { id, request }] = [this.#means, this.#job];
    const known = await git.commitOf(reportRef(id));
    if (known === named) return;
    const range = `${reportRef(id)} ^${known ?? request}`;
    await this.#run(`git --git-dir=${shellQuote(cache)} bundle create -q ~/${TRANSFER} ${range}`, TRANSFER_MS);
    using folder = scratchFolder();
    const download = await this.vm.files.read(TRANSFER, { format: "stream", signal: AbortSignal.timeout(TRANSFER_MS) });
    let size = 0;
    const limit = new TransformStream<Uint8Array, Uint8Array>({
      transform(bytes, next): void {
        if ((size += bytes.length) > MAX_BUNDLE_BYTES) throw new PoolError("its report is larger than 1 GB", "");
        next.enqueue(bytes);
      },
    });
    await Deno.writeFile(`${folder.path}/report.bundle`, download.pipeThrough(limit));
    await fetchBundle(context, git, { id, folder: folder.path, format });
  }

  async #ask(flags = "", envs: Record<string, string> = {}): Promise<Answer> {
    const output = await this.#run(
      `agentgrid --json _jobs ${CACHE} --format ${this.#means.format} ${flags}`,
      ASKING_MS,
      envs,
    );
    // The agent can change what the sandbox answers.
    const answer = z.object({ cache: z.string(), jobs: z.object({ [this.#job.id]: z.optional(LISTED) }) });
    // The login shell's profile may print something first.
    const { data } = answer.safeParse(parseObject(/\{"[^\n]*(?=\s*$)/.exec(output.slice(-10_000))?.[0]));
    if (data) return { cache: data.cache, found: data.jobs[this.#job.id] };
    throw new PoolError("its agentgrid gave an answer that cannot be read", "Put this version in the template.");
  }

  async #run(line: string, timeoutMs: number, envs: Record<string, string> = {}): Promise<string> {
    try {
      return (await this.vm.commands.run(line, { envs, timeoutMs, requestTimeoutMs: ASKING_MS })).stdout;
    } catch (error) {
      if (!(error instanceof CommandExitError)) throw error;
      throw new PoolError(
        `a command failed in its sandbox: ${oneLine(error.stderr || error.stdout)}`,
        "The template in e2b.template needs git, your agents and this version of agentgrid.",
      );
    }
  }
}

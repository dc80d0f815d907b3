// E2B as a pool. Each job has a sandbox, which is found again by its metadata.
import { RateLimitError, Sandbox, SandboxNotFoundError, type SandboxState } from "e2b";
import type { Context } from "../../platform/context.ts";
import { AgentgridError, refusal } from "../../platform/errors.ts";
import type { Git } from "../../platform/git/client.ts";
import { readSettings } from "../../platform/settings_file.ts";
import { connectionOf } from "../../sandbox/e2b.ts";
import { explain } from "../../sandbox/e2b_errors.ts";
import { e2bSettingsOf } from "../../settings/pool_settings.ts";
import { gitForJobs } from "../job_refs.ts";
import { type Job, type JobState, type Pool, PoolError, reportRef } from "../pool.ts";
import { JobSandbox } from "./job_sandbox.ts";

/** How long a sandbox runs on after our last look at it. Every plan of E2B's allows an hour. */
const LEASE_MS = 30 * 60_000;
const RENEWAL_MS = 60_000;
/** A sandbox that E2B still has is given up when every look at it has failed for so long. */
const SILENCE_MS = 3 * 60_000;
const JOB_KEY = "agentgrid_job";

interface Settings {
  key: string;
  template: string;
  env: readonly string[];
}

/** Times are by the monotonic clock, but for the renewal: a lease also runs while this machine sleeps. */
interface Held {
  sandbox: JobSandbox;
  renewedAt: number;
  failingSince?: number | undefined;
}

type Asked<T> =
  | { kind: "answered"; answer: T }
  | { kind: "gone" }
  /** E2B has no room to resume it. */
  | { kind: "refused"; error: unknown }
  | { kind: "silent"; error: unknown; silentMs: number };

export function openE2b(context: Context, repository: string): Pool {
  const { template, env } = e2bSettingsOf(readSettings(context.state.config));
  const key = context.env.E2B_API_KEY?.trim();
  if (!key) throw refusal("e2b_key_missing", "E2B_API_KEY is not set", "Get a key at https://e2b.dev/dashboard.");
  if (template) return new E2bPool(context, { key, template, env }, repository);
  const hint = "Build one that has agentgrid, git and your agents, then: agentgrid config set e2b.template NAME";
  throw refusal("pool_not_set_up", "e2b.template is not set", hint);
}

class E2bPool implements Pool {
  readonly isIsolated = true;
  readonly pauseMs = 2000;
  readonly #context: Context;
  readonly #settings: Settings;
  readonly #git: Git;
  readonly #held = new Map<string, Held>();
  #format: string | undefined;

  constructor(context: Context, settings: Settings, repository: string) {
    this.#context = context;
    this.#settings = settings;
    this.#git = gitForJobs(context, repository);
  }

  async probe(): Promise<void> {
    this.#variables();
    await this.#explained(() => this.#idsOf("probe"));
  }

  start(job: Job): Promise<void> {
    return this.#explained(async () => {
      const variables = this.#variables();
      const found = await this.#find(job);
      if (found) return await found.sandbox.start(variables);
      const labels = Object.entries(job.labels).map(([name, value]) => [`agentgrid_${name}`, value]);
      const vm = await Sandbox.create(this.#settings.template, {
        ...this.#connection,
        timeoutMs: LEASE_MS,
        // A paused sandbox keeps its work and costs nothing. A check is run again, since a pause could make it fail.
        lifecycle: { onTimeout: job.agent ? "pause" : "kill", autoResume: false },
        metadata: { ...Object.fromEntries(labels), [JOB_KEY]: job.id },
      });
      try {
        await this.#hold(job, await this.#sandboxOf(job, vm)).sandbox.start(variables);
      } catch (error) {
        // It would cost money for as long as the pool counts as down.
        await this.remove(job).catch(() => {});
        throw error;
      }
    });
  }

  look(jobs: readonly Job[]): Promise<Map<string, JobState>> {
    return this.#explained(async () => {
      // Each is waited for, so that none is still fetching when the next look begins.
      const looks = jobs.map(async (job) => [job.id, await this.#lookAt(job)] as const);
      await Promise.allSettled(looks);
      return new Map(await Promise.all(looks));
    });
  }

  stop(job: Job): Promise<void> {
    return this.#explained(async () => {
      // One that does not answer is killed by `remove`.
      await this.#ask(job, (held) => held.sandbox.stop());
    });
  }

  remove(job: Job): Promise<void> {
    return this.#explained(async () => {
      const own = this.#held.get(job.id)?.sandbox.vm.sandboxId;
      if (own) await Sandbox.kill(own, this.#connection);
      this.#held.delete(job.id);
      for (const id of await this.#idsOf(job.id)) await Sandbox.kill(id, this.#connection);
    });
  }

  async #lookAt(job: Job): Promise<JobState> {
    const asked = await this.#ask(job, (held) => this.#renew(held).then(() => held.sandbox.look()));
    if (asked.kind === "answered") return asked.answer;
    const report = await this.#git.commitOf(reportRef(job.id));
    if (asked.kind === "gone") return { kind: "ended", reason: "its sandbox has gone from E2B", report };
    const { message } = explain(asked.error, this.#settings.key);
    if (asked.kind === "refused") {
      return { kind: "waiting", reason: `its sandbox cannot be resumed yet: ${message}`, report };
    }
    if (asked.silentMs < SILENCE_MS) return { kind: "running", report };
    return { kind: "ended", reason: `its sandbox stopped answering: ${message}`, report };
  }

  /** Resumes a sandbox that E2B has paused. One sandbox's trouble is not the pool's, as long as E2B itself answers. */
  async #ask<T>(job: Job, question: (held: Held) => Promise<T>, mayResume = true): Promise<Asked<T>> {
    const held = await this.#find(job).catch((error) =>
      error instanceof RateLimitError ? error : Promise.reject(error)
    );
    // The others have to be collected meanwhile, or there would never be room for this one.
    if (held instanceof RateLimitError) return { kind: "refused", error: held };
    if (!held) return { kind: "gone" };
    try {
      const answer = await question(held);
      held.failingSince = undefined;
      return { kind: "answered", answer };
    } catch (error) {
      const state = await this.#stateOf(held);
      if (state === "gone") return { kind: "gone" };
      if (state === "paused" && mayResume) {
        this.#held.delete(job.id);
        return await this.#ask(job, question, false);
      }
      return { kind: "silent", error, silentMs: performance.now() - (held.failingSince ??= performance.now()) };
    }
  }

  async #renew(held: Held): Promise<void> {
    if (Date.now() - held.renewedAt < RENEWAL_MS) return;
    held.renewedAt = Date.now();
    // E2B refuses a lease past the plan's limit. Many more renewals follow before this one runs out.
    await held.sandbox.vm.setTimeout(LEASE_MS).catch(() => {});
  }

  #stateOf({ sandbox: { vm } }: Held): Promise<SandboxState | "gone"> {
    return Sandbox.getInfo(vm.sandboxId, this.#connection)
      .then(({ state }) => state, (error) => error instanceof SandboxNotFoundError ? "gone" : Promise.reject(error));
  }

  /** Connecting to a paused sandbox resumes it. */
  async #find(job: Job): Promise<Held | undefined> {
    const held = this.#held.get(job.id);
    if (held) return held;
    const ids = await this.#idsOf(job.id);
    for (const id of ids) {
      const vm = await Sandbox.connect(id, { ...this.#connection, timeoutMs: LEASE_MS })
        .catch((error) => error instanceof SandboxNotFoundError ? undefined : Promise.reject(error));
      const sandbox = vm && await this.#sandboxOf(job, vm);
      // A process that was killed while it waited for a sandbox may have left a second one, with no worker.
      if (sandbox && (id === ids.at(-1) || await sandbox.hasBegun())) return this.#hold(job, sandbox);
    }
  }

  async #sandboxOf(job: Job, vm: Sandbox): Promise<JobSandbox> {
    const format = this.#format ??= await this.#git.line(["rev-parse", "--show-object-format"]);
    return new JobSandbox({ context: this.#context, git: this.#git, format }, job, vm);
  }

  #hold({ id }: Job, sandbox: JobSandbox): Held {
    const held = { sandbox, renewedAt: 0 };
    this.#held.set(id, held);
    return held;
  }

  async #idsOf(job: string): Promise<string[]> {
    const found = await Sandbox.list({ ...this.#connection, query: { metadata: { [JOB_KEY]: job } } }).nextItems();
    // What is listed gets killed, so the filter is not left to the service alone.
    return found.filter(({ metadata }) => metadata[JOB_KEY] === job).map(({ sandboxId }) => sandboxId);
  }

  get #connection(): ReturnType<typeof connectionOf> {
    return connectionOf(this.#context.env, this.#settings.key);
  }

  /** Only a start needs them, so that a shell without them can still stop a run. */
  #variables(): Record<string, string> {
    return Object.fromEntries(this.#settings.env.map((name) => {
      const value = this.#context.env[name];
      const fault = value === undefined ? "is not set" : value.includes(this.#settings.key) && "holds E2B's own key";
      if (fault) throw new PoolError(`${name}, which e2b.env names, ${fault}`, "Mend that, or take it out of e2b.env.");
      return [name, value ?? ""];
    }));
  }

  async #explained<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof AgentgridError && !error.code.startsWith("e2b_")) throw error;
      throw new PoolError(
        explain(error, this.#settings.key).message,
        "Check E2B_API_KEY, e2b.template, and how many sandboxes your plan allows at once.",
      );
    }
  }
}

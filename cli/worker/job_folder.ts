// What a machine keeps of the jobs that it runs for one repository: a bare cache, with a few files for each job.
import type { Context } from "../platform/context.ts";
import { makeFolder, modifiedAt, namesIn, readText, replaceFile, statOf, unlessMissing } from "../platform/files.ts";
import { Git } from "../platform/git/client.ts";
import { parseObject } from "../platform/json_lines.ts";
import { isLocked, lock, tryLock } from "../platform/locks.ts";

const KINDS = ["json", "stop", "log", "lock"] as const;
const SAID_LENGTH = 300;

/** A job has this from its start, which is how it is started only once. */
interface Begun {
  /** Of its worker. */
  pid: number;
  worktree: string;
  report?: string;
}

export class JobFolder {
  /** The bare repository. */
  readonly cache: string;
  readonly #jobs: string;

  constructor(cache: string) {
    this.cache = cache;
    this.#jobs = `${cache}/agentgrid-jobs`;
  }

  /** Makes it, if it is not there. `format` is git's name for the hash that its objects have. */
  static async open(context: Context, key: string, format: string): Promise<JobFolder> {
    // It cannot be in the state folder, where git is kept out of any repository once an agent has been in the sandbox.
    const parent = `${context.env.XDG_CACHE_HOME || `${context.env.HOME}/.cache`}/agentgrid/pools`;
    context.state.create();
    makeFolder(parent);
    const folder = new JobFolder(`${Deno.realPathSync(parent)}/${key}.git`);
    if (statOf(folder.#jobs)) return folder;
    using _lock = await lock(context.state.lockFile("caches"), context.signal);
    const git = new Git(context, parent);
    await git.run(["init", "-q", "--bare", "--template=", `--object-format=${format}`, folder.cache]);
    // The sender may be a shallow clone. The hooks of this machine's user are for their own repositories.
    for (const setting of [["receive.shallowUpdate", "true"], ["core.hooksPath", "/dev/null"]]) {
      await git.run(["config", "--file", `${folder.cache}/config`, ...setting]);
    }
    makeFolder(folder.#jobs);
    return folder;
  }

  pathOf(id: string, kind: typeof KINDS[number]): string {
    return `${this.#jobs}/${id}.${kind}`;
  }

  ids(): string[] {
    return namesIn(this.#jobs).flatMap((name) => /^(\w+)\.json$/.exec(name)?.[1] ?? []).sort();
  }

  read(id: string): Begun | undefined {
    return parseObject<Begun>(readText(this.pathOf(id, "json")));
  }

  /** Only the job's worker calls it. */
  write(id: string, begun: Omit<Begun, "pid">): void {
    replaceFile(this.pathOf(id, "json"), JSON.stringify({ ...begun, pid: Deno.pid }));
  }

  /** Held by the job's worker. Undefined if it has, or has had, one. */
  claim(id: string): Disposable | undefined {
    makeFolder(this.#jobs);
    const held = this.read(id) ? undefined : tryLock(this.pathOf(id, "lock"));
    if (!held || !this.read(id)) return held;
    held[Symbol.dispose]();
  }

  /** Ask only about a job that has begun. */
  isRunning(id: string): boolean {
    return isLocked(this.pathOf(id, "lock"));
  }

  requestStop(id: string): void {
    if (!statOf(this.pathOf(id, "stop"))) replaceFile(this.pathOf(id, "stop"), "");
  }

  /** Kills a worker that was asked to stop longer ago than that. Its lock shows that the id is still its own. */
  killAfter(id: string, patienceMs: number): void {
    const pid = Date.now() - modifiedAt(this.pathOf(id, "stop")) >= patienceMs && this.read(id)?.pid;
    if (pid && this.isRunning(id)) unlessMissing(() => Deno.kill(pid, "SIGKILL"));
  }

  /** Ask only about a job that has begun. Once its cache has been deleted, nobody can reach it any more. */
  isToStop(id: string): boolean {
    return statOf(this.pathOf(id, "stop")) !== undefined || !statOf(this.pathOf(id, "json"));
  }

  saidBy(id: string): string | undefined {
    return readText(this.pathOf(id, "log"))?.trim().replace(/\s+/g, " ").slice(0, SAID_LENGTH) || undefined;
  }

  forget(id: string): void {
    for (const kind of KINDS) unlessMissing(() => Deno.removeSync(this.pathOf(id, kind)));
  }
}

import type { Caller as AnyCaller, Context } from "../context.ts";
import { AgentgridError } from "../errors.ts";
import { findProgram, statOf, unlessMissing } from "../files.ts";
import { collect, feed } from "../programs.ts";
import type { Environment } from "../state_folder.ts";
import { LONGEST_TIMER_MS } from "../time.ts";
import { gitFailure } from "./failures.ts";
import { sandboxGuardsFor } from "./sandboxed_repositories.ts";

/** Git sets these for its hooks, and they would point every call at one repository, or change what a pattern means. */
const REPOSITORY_VARIABLE = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|\w+_PATHSPECS)$/;

type Caller = AnyCaller & Partial<Pick<Context, "state">>;

export interface GitSettings {
  env?: Environment;
  /** Each is `KEY=VALUE`. */
  config?: readonly string[];
}

export interface GitOptions extends GitSettings {
  input?: string;
  /** Set for a command that changes the user's files, so that it runs to its end even after a time-out. */
  mustFinish?: boolean;
  /** With `mustFinish`: a hook, or anything else that git starts, is ended if it is still running after so long. */
  hookLimitMs?: number;
  /** Git is stopped once it has printed more than this, and counts as having succeeded. */
  maxBytes?: number;
}

export interface GitResult {
  code: number;
  stdout: string;
  stderr: string;
  /** The git subcommand, such as `add`. */
  command?: string | undefined;
}

export function withoutRepositoryVariables(env: Environment): Record<string, string> {
  const kept = Object.entries(env).filter(([name, value]) => value !== undefined && !REPOSITORY_VARIABLE.test(name));
  return Object.fromEntries(kept) as Record<string, string>;
}

async function collectAtMost(child: Deno.ChildProcess, maxBytes: number): ReturnType<typeof collect> {
  const errorOutput = new Response(child.stderr).bytes();
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  for await (const chunk of child.stdout) {
    chunks.push(chunk);
    // Leaving the loop closes the pipe, which ends git.
    if ((size += chunk.length) > maxBytes) break;
  }
  const [status, stdout, stderr] = await Promise.all([child.status, new Blob(chunks).bytes(), errorOutput]);
  return { ...status, code: size > maxBytes ? 0 : status.code, stdout, stderr };
}

/** Git itself is spared, so that it can finish or undo its work. Once it has gone, so does what holds its output open. */
function limitHooks(git: Deno.ChildProcess, limitMs: number): Disposable {
  let hasExited = false;
  git.status.then(() => hasExited = true);
  const timer = setInterval(async () => {
    const { ProcessTable } = await import("../processes/table.ts");
    const pids = hasExited ? [-git.pid] : new ProcessTable().descendantsOf(git.pid).map(({ pid }) => pid);
    for (const pid of pids) unlessMissing(() => Deno.kill(pid, "SIGKILL"));
  }, Math.min(limitMs, LONGEST_TIMER_MS));
  return { [Symbol.dispose]: () => clearInterval(timer) };
}

let found: { key: string; program: string | undefined } | undefined;

/** Searching PATH costs a good part of what running git does, so the last answer is kept while it holds. */
function gitOn(searchPath: string | undefined, cwd: string): string | undefined {
  const key = `${searchPath}\0${cwd}`;
  if (found?.key !== key || !found.program || !statOf(found.program)) {
    found = { key, program: findProgram("git", searchPath, cwd) };
  }
  return found.program;
}

/** The one place that runs git. */
export class Git {
  readonly folder: string;
  readonly #caller: Caller;
  readonly #settings: GitSettings;

  constructor(caller: Caller, folder: string, settings: GitSettings = {}) {
    this.#caller = caller;
    this.folder = folder;
    this.#settings = settings;
  }

  /** A copy of this client with more settings for every call. */
  with({ env, config = [] }: GitSettings): Git {
    const own = this.#settings;
    return new Git(this.#caller, this.folder, {
      env: { ...own.env, ...env },
      config: [...own.config ?? [], ...config],
    });
  }

  async attempt(args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
    const { env, cwd, signal, state } = this.#caller;
    const program = gitOn(env.PATH, cwd);
    if (!program) throw new AgentgridError("git_missing", "git is not installed", { hint: "Install git." });
    if (!options.mustFinish) signal.throwIfAborted();
    // The repository may be untrusted, and `core.fsmonitor` can name a program to run.
    const guards = ["core.fsmonitor=false", ...state ? sandboxGuardsFor(state, this.folder) : []];
    const config = [...guards, ...this.#settings.config ?? [], ...options.config ?? []];
    const own = { LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", ...this.#settings.env, ...options.env };
    const command = new Deno.Command(program, {
      args: [...config.flatMap((setting) => ["-c", setting]), ...args],
      cwd: this.folder,
      clearEnv: true,
      env: { ...withoutRepositoryVariables(env), ...own },
      stdin: options.input === undefined ? "null" : "piped",
      stdout: "piped",
      stderr: "piped",
      // In a group of its own, it does not get the terminal's Ctrl-C.
      ...(options.mustFinish ? { detached: true } : { signal }),
    });
    const child = unlessMissing(() => command.spawn());
    if (!child) return { code: 128, stdout: "", stderr: "fatal: the folder is gone" };
    if (options.input !== undefined) feed(child, options.input);
    using _limit = options.hookLimitMs === undefined ? undefined : limitHooks(child, options.hookLimitMs);
    const { code, stdout, stderr } = await (options.maxBytes ? collectAtMost(child, options.maxBytes) : collect(child));
    if (!options.mustFinish) signal.throwIfAborted();
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    return { code, stdout: decoder.decode(stdout), stderr: decoder.decode(stderr).trim(), command: args[0] };
  }

  /** Returns git's standard output, or throws if it fails. */
  async run(args: readonly string[], options?: GitOptions): Promise<string> {
    const result = await this.attempt(args, options);
    if (result.code === 0) return result.stdout;
    throw this.failure(result);
  }

  async line(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.run(args, options)).trim();
  }

  async lines(args: readonly string[], options?: GitOptions): Promise<string[]> {
    return (await this.run(args, options)).split("\n").filter(Boolean);
  }

  /** The fields of a command that was given `-z`. */
  async fields(args: readonly string[], options?: GitOptions): Promise<string[]> {
    return (await this.run(args, options)).split("\0").filter(Boolean);
  }

  /** The commit that a name stands for, if any. */
  async commitOf(name: string): Promise<string | undefined> {
    const { code, stdout } = await this.attempt([
      "rev-parse",
      "-q",
      "--verify",
      "--end-of-options",
      `${name}^{commit}`,
    ]);
    return code === 0 ? stdout.trim() : undefined;
  }

  async isAncestor(ancestor: string, commit: string): Promise<boolean> {
    return (await this.attempt(["merge-base", "--is-ancestor", ancestor, commit])).code === 0;
  }

  failure({ command, stderr }: GitResult): AgentgridError {
    return gitFailure(this.folder, command, stderr);
  }
}

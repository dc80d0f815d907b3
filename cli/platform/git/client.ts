import type { Caller } from "../context.ts";
import { AgentgridError, fileTroubleIn } from "../errors.ts";
import { findProgram, unlessMissing } from "../files.ts";
import { collect, feed } from "../programs.ts";
import type { Environment } from "../state_folder.ts";

/** Git sets these for its hooks, and they would point every call at one repository, or change what a pattern means. */
const REPOSITORY_VARIABLE = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|\w+_PATHSPECS)$/;

export interface GitOptions {
  env?: Environment;
  input?: string;
  /** It changes the user's files, and so runs to its end even if the caller's time is up. */
  mustFinish?: boolean;
}

export interface GitResult {
  code: number;
  stdout: string;
  stderr: string;
}

export function withoutRepositoryVariables(env: Environment): Record<string, string> {
  const kept = Object.entries(env).filter(([name, value]) => value !== undefined && !REPOSITORY_VARIABLE.test(name));
  return Object.fromEntries(kept) as Record<string, string>;
}

/** The one place that runs git. */
export class Git {
  readonly folder: string;
  readonly #caller: Caller;

  constructor(caller: Caller, folder: string) {
    this.#caller = caller;
    this.folder = folder;
  }

  async attempt(args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
    const { env, cwd, signal } = this.#caller;
    const program = findProgram("git", env.PATH, cwd);
    if (!program) throw new AgentgridError("git_missing", "git is not installed", { hint: "Install git." });
    if (!options.mustFinish) signal.throwIfAborted();
    const command = new Deno.Command(program, {
      // The folder may be a stranger's, and its settings can name a program to run as the monitor.
      args: ["-c", "core.fsmonitor=false", ...args],
      cwd: this.folder,
      clearEnv: true,
      env: { ...withoutRepositoryVariables(env), LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", ...options.env },
      stdin: options.input === undefined ? "null" : "piped",
      stdout: "piped",
      stderr: "piped",
      // In a group of its own, it does not get the terminal's Ctrl-C.
      ...(options.mustFinish ? { detached: true } : { signal }),
    });
    const child = unlessMissing(() => command.spawn());
    if (!child) return { code: 128, stdout: "", stderr: "fatal: the folder is gone" };
    if (options.input !== undefined) feed(child, options.input);
    const { code, stdout, stderr } = await collect(child);
    if (!options.mustFinish) signal.throwIfAborted();
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    return { code, stdout: decoder.decode(stdout), stderr: decoder.decode(stderr).trim() };
  }

  /** What it prints. A failure throws. */
  async run(args: readonly string[], options?: GitOptions): Promise<string> {
    const result = await this.attempt(args, options);
    if (result.code === 0) return result.stdout;
    throw this.failure(result);
  }

  async line(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.run(args, options)).trim();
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

  failure({ stderr }: GitResult): AgentgridError {
    const lines = stderr.split("\n");
    const reason = lines.find((line) => /^(fatal|error): /.test(line)) ?? lines.at(-1) ?? "";
    const code = reason.includes("not a git repository (or any") ? "no_repository" : "git_failed";
    return new AgentgridError(code, `git failed in ${this.folder}: ${reason}`, {
      // Of a ref that it could not write, git does not say why.
      hint: fileTroubleIn(stderr)?.hint ??
        (/couldn't write|unable to write/i.test(stderr)
          ? "Check that the disk is not full."
          : "See what `git status` says there."),
    });
  }
}

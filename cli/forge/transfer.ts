// Fetches from a remote and pushes to it, with failures that a caller can act on.
import { type Context, derive } from "../platform/context.ts";
import { maskCredentials } from "../platform/credentials.ts";
import { digestOf } from "../platform/digest.ts";
import { classifyFileError } from "../platform/errors.ts";
import { withoutEscapes } from "../platform/escapes.ts";
import { Git, type GitResult, type GitSettings } from "../platform/git/client.ts";
import { gitFailure } from "../platform/git/failures.ts";
import { Hooks } from "../platform/git/hooks.ts";
import { NO_PROMPTS } from "../platform/git/prompts.ts";
import { repositoryOf } from "../platform/git/repository.ts";
import { lock } from "../platform/locks.ts";
import { withoutForgeTokens } from "../platform/secrets.ts";
import { shellLine } from "../platform/shell.ts";
import { abortable } from "../platform/time.ts";
import { withoutUserInfo } from "./address.ts";
import { rateLimited, unreachable } from "./api.ts";
import { ForgeError } from "./forge.ts";

/** It may run the project's tests. */
const HOOK_LIMIT_MS = 1_800_000;
const LIMITS_MS: Readonly<Record<string, number>> = { "ls-remote": 120_000, fetch: 600_000, push: 1_800_000 };
const GIVES_UP_WHEN_STALLED = ["http.lowSpeedLimit=1", "http.lowSpeedTime=120"];
const LINES_SHOWN = 12;

const NO_LOGIN =
  /^fatal: (Authentication failed|could not read (Username|Password)|unable to get password)|Permission denied \(|^Host key verification failed|returned error: 401/m;
const LIMITED = /returned error: 429|HTTP 429/;
const FORBIDDEN =
  /returned error: 40[34]|HTTP 40[34]|Permission to \S+ denied|epository( '.*')? not found|not appear to be a git/;
const NO_CONNECTION =
  /^fatal: (unable to access|Could not read from remote|the remote end hung up|early EOF|unable to connect|expected )|^error: RPC failed|unexpected disconnect/m;
const MOVED = /^!.*\((stale info|fetch first|non-fast-forward)\)$/m;
const RACED = /incorrect old value|but expected|reference already exists/;

export interface Push {
  branch: string;
  /** Null deletes the branch. */
  commit: string | null;
  /** What the branch must be at, or null if it must not exist. Without this, it only moves forward. */
  expect?: string | null | undefined;
  skipsHooks?: boolean | undefined;
}

function endOfOutput(output: string): Promise<string> {
  const lines = withoutEscapes(withoutUserInfo(output)).split("\n").map((line) => line.trimEnd())
    .filter((line) => !/^(hint:.*|remote:|error: failed to push some refs.*|)$/.test(line));
  return maskCredentials(lines.slice(-LINES_SHOWN).join("\n"));
}

export class Transfer {
  readonly name: string;
  /** The page that the server named, in its answer to the last push, for opening a pull request. */
  offeredUrl: string | null = null;
  readonly #context: Context;
  readonly #folder: string;
  /** The ways to log in that have not failed yet. */
  readonly #logins: GitSettings[][];

  constructor(
    context: Context,
    { folder, name, credentials }: { folder: string; name: string; credentials?: GitSettings },
  ) {
    this.name = name;
    this.#context = context;
    this.#folder = folder;
    this.#logins = [
      [NO_PROMPTS],
      ...credentials ? [[NO_PROMPTS, credentials]] : [],
      ...context.isInteractive ? [[]] : [],
    ];
  }

  async #attempt(args: readonly string[]): Promise<GitResult> {
    const limit = AbortSignal.timeout(LIMITS_MS[args[0] ?? ""] ?? 0);
    const signal = AbortSignal.any([this.#context.signal, limit]);
    const plain = new Git(derive(this.#context, { signal }), this.#folder, {
      config: [...GIVES_UP_WHEN_STALLED, `remote.${this.name}.mirror=false`],
    });
    let first: GitResult | undefined;
    for (const login of [...this.#logins]) {
      // What git has started can hold its output open after git is stopped.
      const result = await abortable(login.reduce((git, more) => git.with(more), plain).attempt(args), signal)
        .catch((error) => Promise.reject(limit.aborted ? unreachable(this.name, "git took too long") : error));
      if (result.code !== 0 && NO_LOGIN.test(result.stderr)) first ??= result;
      else {
        this.#logins.unshift(...this.#logins.splice(this.#logins.indexOf(login), 1));
        return result;
      }
    }
    return first as GitResult;
  }

  async #failure({ command, stdout, stderr }: GitResult): Promise<Error> {
    const rejections = stdout.match(/(?<=^!\t\S+\t).*/gm) ?? [];
    const said = await endOfOutput([stderr, ...rejections].join("\n"));
    if (NO_LOGIN.test(stderr)) {
      return new ForgeError("logged_out", `git cannot log in to ${this.name}: ${said}`, {
        hint: `Set up a credential helper or an ssh agent, so that \`git fetch ${this.name}\` asks nothing.`,
      });
    }
    if (LIMITED.test(stderr)) return rateLimited(this.name, new Headers());
    const isForbidden = FORBIDDEN.test(stderr);
    if (!isForbidden && NO_CONNECTION.test(stderr)) return unreachable(this.name, said);
    if (!isForbidden && (command !== "push" || classifyFileError(stderr)?.code === "disk_full")) {
      return gitFailure(this.#folder, command, said);
    }
    return new ForgeError(
      "refused",
      `The ${command === "push" ? "push to" : "fetch from"} ${this.name} was refused: ${said}`,
      { hint: "Check the login's rights, and the rules of the branch." },
    );
  }

  /** Undefined if the remote has no such branch. */
  async tipOf(branch: string): Promise<string | undefined> {
    const ref = `refs/heads/${branch}`;
    const result = await this.#attempt(["ls-remote", "--", this.name, ref]);
    if (result.code !== 0) throw await this.#failure(result);
    return result.stdout.split("\n").map((line) => line.split("\t")).find(([, name]) => name === ref)?.[0];
  }

  /** Brings a branch into its remote-tracking branch, and returns its tip. Undefined if the remote has none. */
  async fetch(branch: string): Promise<string | undefined> {
    const { state, signal } = this.#context;
    const tracking = `refs/remotes/${this.name}/${branch}`;
    state.create();
    // Two at once would race for the ref.
    const key = digestOf(`${repositoryOf(this.#folder)}\n${tracking}`).slice(0, 16);
    using _lock = await lock(state.lockFile(`fetch-${key}`), signal);
    const flags = ["-q", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
    const result = await this.#attempt(["fetch", ...flags, "--", this.name, `+refs/heads/${branch}:${tracking}`]);
    if (result.code === 0) return await new Git(this.#context, this.#folder).commitOf(tracking);
    if (result.stderr.includes("couldn't find remote ref")) return undefined;
    throw await this.#failure(result);
  }

  /** Git would run it with the token that the push needs, and it may run an agent's code. */
  async #runPrePush({ branch, commit, expect }: Push): Promise<void> {
    const git = new Git(this.#context, this.#folder);
    const hooks = await Hooks.of(git);
    if (!hooks.has("pre-push")) return;
    const tip = expect === undefined ? await this.fetch(branch) : expect;
    const none = "0".repeat((commit ?? tip ?? "").length);
    const update = `${commit ?? "(delete)"} ${commit ?? none} refs/heads/${branch} ${tip ?? none}`;
    const url = withoutUserInfo(await git.line(["remote", "get-url", "--push", "--", this.name]));
    const line = `${shellLine(["printf", "%s\\n", update])} | ${hooks.lineFor("pre-push", [this.name, url])}`;
    const limit = AbortSignal.timeout(HOOK_LIMIT_MS);
    const signal = AbortSignal.any([this.#context.signal, limit]);
    const own = derive(this.#context, { env: withoutForgeTokens(this.#context.env), signal });
    // An alias gives it the folder and the variables that git gives a hook.
    const running = new Git(own, this.#folder, { config: [`alias.run-pre-push=!${line} 2>&1`] }).attempt([
      "run-pre-push",
    ]);
    const { code, stdout } = await abortable(running, signal)
      .catch((error) => limit.aborted ? { code: 1, stdout: "it took too long" } : Promise.reject(error));
    if (code === 0) return;
    throw new ForgeError("refused", `The pre-push hook failed: ${await endOfOutput(stdout)}`, {
      hint: "Nothing was pushed. See to what it says, or leave it out with --no-verify.",
    });
  }

  /** `moved` if the branch is not where it had to be. Nothing else is pushed with it, whatever git's settings say. */
  async push({ branch, commit, expect, skipsHooks }: Push): Promise<"pushed" | "moved"> {
    if (!skipsHooks) await this.#runPrePush({ branch, commit, expect });
    const ref = `refs/heads/${branch}`;
    const flags = [
      "--porcelain",
      "--no-verify",
      "--no-follow-tags",
      "--no-recurse-submodules",
      ...expect === undefined ? [] : [`--force-with-lease=${ref}:${expect ?? ""}`],
    ];
    const result = await this.#attempt(["push", ...flags, "--", this.name, `${commit ?? ""}:${ref}`]);
    this.offeredUrl = /^remote: +(https?:\/\/[!-~]+)\s*$/m.exec(withoutUserInfo(result.stderr))?.[1] ?? null;
    if (result.code === 0) return "pushed";
    if (MOVED.test(result.stdout)) return "moved";
    // After a lost answer git may send the push again, which the server then refuses since it has the first.
    const tip = /^!.*\[remote /m.test(result.stdout) ? await this.tipOf(branch) ?? null : undefined;
    if (tip === commit) return "pushed";
    if (tip !== undefined && RACED.test(`${result.stdout}\n${result.stderr}`)) return "moved";
    throw await this.#failure(result);
  }

  /** Throws what a push would for the login or the connection. Nothing is sent. */
  async checkPush(): Promise<void> {
    const flags = ["--dry-run", "--no-verify", "--no-follow-tags", "--no-recurse-submodules"];
    const refspec = `HEAD:refs/heads/agentgrid-${crypto.randomUUID()}`;
    const result = await this.#attempt(["push", ...flags, "--", this.name, refspec]);
    if (result.code !== 0) throw await this.#failure(result);
  }

  /** Only if it is still at `expect`. One that is gone already counts as deleted. */
  async deleteBranch(branch: string, expect: string): Promise<"deleted" | "moved"> {
    const result = await this.push({ branch, commit: null, expect });
    return result === "pushed" || !await this.tipOf(branch) ? "deleted" : "moved";
  }
}

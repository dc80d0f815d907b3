// The temporary worktree in which merged work is checked, so that a check sees exactly what would be committed.
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { withoutEscapes } from "../platform/escapes.ts";
import { Git } from "../platform/git/client.ts";
import { ABSENT, pathsOf, SUBMODULE, type TreeChange } from "../platform/git/trees.ts";
import { shellQuote } from "../platform/shell.ts";
import type { Worktree } from "../platform/worktree_records.ts";
import { type CommandResult, OUTPUT_BYTES, runIn } from "./commands.ts";
import { type Draft, makeWorktree } from "./make.ts";
import type { Project } from "./project.ts";
import { isSparse } from "./snapshot.ts";

export interface CheckResult extends CommandResult {
  command: string;
  passed: boolean;
  /** Set where the command is one of git's hooks. */
  hook?: string;
}

/** The set-up, a hook or a check has turned the work down. */
export class Rejection extends Error {
  constructor(readonly check: CheckResult) {
    super(check.output);
  }
}

export interface Trial extends AsyncDisposable {
  worktree: Worktree;
  git: Git;
  project: Project;
  isSandboxed: boolean;
}

/** Checks out and sets up a commit. The changed files are there even if a sparse checkout would leave them out. */
export async function openTrial(
  context: Context,
  { repository, checkout, sandboxed }: Worktree,
  { commit, changes, project }: { commit: string; changes: readonly TreeChange[]; project: Project },
): Promise<Trial> {
  const isSandboxed = Boolean(sandboxed);
  await using stack = new AsyncDisposableStack();
  const start = { repository, checkout, base: null, base_commit: commit };
  const { worktree }: Draft = stack.use(
    await makeWorktree(context, start, { name: null, project: isSandboxed ? undefined : project }).catch((error) => {
      if (!(error instanceof AgentgridError && ["setup_failed", "hook_failed"].includes(error.code))) throw error;
      const command = error.code === "setup_failed" ? project.setup ?? "" : "post-checkout";
      throw new Rejection({ command, passed: false, exit_code: 1, output: error.message });
    }),
  );
  const git = new Git(context, worktree.path);
  if (isSparse(worktree.path)) {
    const input = pathsOf(changes.filter(({ mode }) => mode !== ABSENT && mode !== SUBMODULE)).join("\0");
    await git.attempt(["checkout-index", "-q", "--ignore-skip-worktree-bits", "-z", "--stdin"], { input });
  }
  const opened = stack.move();
  return { worktree, git, project, isSandboxed, [Symbol.asyncDispose]: () => opened.disposeAsync() };
}

/** The set-up can run an agent's code, so it is sandboxed too. The network is on only if there is a set-up. */
export async function runSandboxed(
  context: Context,
  { worktree, project: { setup } }: Trial,
  { before, lines }: { before?: string; lines: readonly string[] },
): Promise<CommandResult> {
  const { runLineOn } = await import("../sandbox/lifecycle.ts");
  // Each line is quoted, so that none can close our parentheses and decide the exit code for the others.
  const line = [before, setup, ...lines].flatMap((one) => one ? `(eval ${shellQuote(one)})` : []).join(" && ");
  const { exit_code, stdout, error } = await runLineOn(context, worktree.path, { line, network: Boolean(setup) });
  context.signal.throwIfAborted();
  return { exit_code, output: `${withoutEscapes(stdout.slice(-OUTPUT_BYTES))}${error?.message ?? ""}`.trimEnd() };
}

/** Runs each in turn, as far as they pass. */
export async function runChecks(context: Context, trial: Trial, checks: readonly string[]): Promise<CheckResult> {
  const all = checks.join(" && ");
  context.progress(`Checking: ${all}`);
  if (trial.isSandboxed) {
    const ran = await runSandboxed(context, trial, { lines: checks });
    return { command: all, passed: ran.exit_code === 0, ...ran };
  }
  let output = "";
  for (const command of checks) {
    const ran = await runIn(context, trial.worktree, command);
    if (ran.exit_code !== 0) return { command, passed: false, ...ran };
    output = `${output}\n${ran.output}`.replace(/^\n/, "").slice(-OUTPUT_BYTES).toWellFormed();
  }
  return { command: all, passed: true, exit_code: 0, output };
}

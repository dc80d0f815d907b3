// The temporary worktree in which merged work is checked, so that a check sees exactly what would be committed.
import { type Context, derive } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { withoutEscapes } from "../platform/escapes.ts";
import { unlessMissing } from "../platform/files.ts";
import { Git } from "../platform/git/client.ts";
import type { Hooks } from "../platform/git/hooks.ts";
import { ABSENT, pathsOf, SUBMODULE, type TreeChange } from "../platform/git/trees.ts";
import { tryLock } from "../platform/locks.ts";
import { shellQuote } from "../platform/shell.ts";
import { branchNowOf, SANDBOXED, type Worktree, worktreeById } from "../platform/worktree_records.ts";
import {
  type CommandResult,
  OUTPUT_BYTES,
  runForProject,
  SetUpError,
  signalWithin,
  stoppedResult,
} from "./commands.ts";
import { deleteWorktree } from "./delete.ts";
import { creationLock, type Draft, makeWorktree } from "./make.ts";
import { gitAtHome } from "./origin.ts";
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
  sandboxed: Worktree["sandboxed"];
}

/** The repository of a trial, and whether what runs there is confined. */
export type TrialHome = Pick<Worktree, "repository" | "checkout" | "sandboxed">;

export interface TrialContents {
  commit: string;
  /** These files are there even if a sparse checkout would leave them out. */
  changes: readonly TreeChange[];
  project: Project;
  hooks?: Hooks | undefined;
}

/** Removes the trials of processes that were killed. One that cannot be removed is left for `gc` to report. */
export async function removeAbandonedTrials(context: Context): Promise<void> {
  for (const { id } of context.store.all<{ id: string }>("SELECT id FROM worktrees WHERE branch IS NULL")) {
    using held = tryLock(creationLock(context, id));
    if (!held) continue;
    const trial = worktreeById(context.store, id);
    try {
      const branch = trial && branchNowOf(trial);
      if (trial) await deleteWorktree(context, trial);
      // A hook that was running had a branch made for it.
      if (trial && branch?.endsWith(`-${id}`)) {
        await gitAtHome(context, trial).attempt(["update-ref", "-d", `refs/heads/${branch}`]);
      }
    } catch (error) {
      if (context.signal.aborted || !(error instanceof AgentgridError)) throw error;
    }
    unlessMissing(() => Deno.removeSync(creationLock(context, id)));
  }
}

/** Checks out and sets up a commit. */
export async function openTrial(
  context: Context,
  { repository, checkout, sandboxed }: TrialHome,
  { commit, changes, project, hooks }: TrialContents,
): Promise<Trial> {
  await removeAbandonedTrials(context);
  await using stack = new AsyncDisposableStack();
  const start = { repository, checkout, base: null, base_commit: commit };
  const { worktree }: Draft = stack.use(
    await makeWorktree(context, start, { name: null, project: sandboxed ? undefined : project, hooks }).catch(
      (error) => {
        if (!(error instanceof SetUpError)) throw error;
        throw new Rejection({ command: error.command, passed: false, ...error.result, output: error.message });
      },
    ),
  );
  const git = new Git(context, worktree.path);
  if (isSparse(worktree.path)) {
    const input = pathsOf(changes.filter(({ mode }) => mode !== ABSENT && mode !== SUBMODULE)).join("\0");
    await git.attempt(["checkout-index", "-q", "--ignore-skip-worktree-bits", "-z", "--stdin"], { input });
  }
  const opened = stack.move();
  return { worktree, git, project, sandboxed, [Symbol.asyncDispose]: () => opened.disposeAsync() };
}

/** The set-up can run an agent's code, so it is sandboxed too. The network is on only if there is a set-up. */
export async function runSandboxed(
  context: Context,
  { worktree, sandboxed, project: { setup, checkLimitMs } }: Trial,
  { before, lines }: { before?: string; lines: readonly string[] },
): Promise<CommandResult> {
  const { runLineOn } = await import("../sandbox/lifecycle.ts");
  // Each line is quoted, so that none can close our parentheses and decide the exit code for the others.
  const line = [before, setup, ...lines].flatMap((one) => one ? `(eval ${shellQuote(one)})` : []).join(" && ");
  const signal = signalWithin(context.signal, checkLimitMs);
  const choice = { network: Boolean(setup), ...(sandboxed === SANDBOXED.local && { backend: "local" as const }) };
  const ran = await runLineOn(derive(context, { signal }), worktree.path, { line, ...choice })
    .catch((error) => signal.aborted ? undefined : Promise.reject(error));
  context.signal.throwIfAborted();
  const output = withoutEscapes(ran?.stdout.slice(-OUTPUT_BYTES) ?? "");
  if (!ran || (signal.aborted && ran.error)) return stoppedResult(output.trimEnd(), checkLimitMs);
  return { exit_code: ran.exit_code, output: `${output}${ran.error?.message ?? ""}`.trimEnd() };
}

/** Runs each in turn, as far as they pass. */
export async function runChecks(context: Context, trial: Trial, checks: readonly string[]): Promise<CheckResult> {
  const all = checks.join(" && ");
  context.progress(`Checking: ${all}`);
  if (trial.sandboxed) {
    const ran = await runSandboxed(context, trial, { lines: checks });
    return { command: all, passed: ran.exit_code === 0, ...ran };
  }
  let output = "";
  for (const command of checks) {
    const ran = await runForProject(context, trial.worktree, command, trial.project);
    if (ran.exit_code !== 0) return { command, passed: false, ...ran };
    output = `${output}\n${ran.output}`.replace(/^\n/, "").slice(-OUTPUT_BYTES).toWellFormed();
  }
  return { command: all, passed: true, exit_code: 0, output };
}

/** Runs checks in a trial of their own. A set-up that fails is a check that fails. */
export async function checkCommit(
  context: Context,
  home: TrialHome,
  { checks, ...contents }: TrialContents & { checks: readonly string[] },
): Promise<CheckResult> {
  const pool = contents.project.checkPool;
  if (pool) return await (await import("./remote_check.ts")).checkOnPool(context, home, { ...contents, pool, checks });
  try {
    await using trial = await openTrial(context, home, contents);
    return await runChecks(context, trial, checks);
  } catch (error) {
    if (error instanceof Rejection) return error.check;
    throw error;
  }
}

// Makes a worktree's folder and fills it as `git worktree add` would, but with the user's filters and hooks working.
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { namesIn } from "../platform/files.ts";
import { Git } from "../platform/git/client.ts";
import { Hooks } from "../platform/git/hooks.ts";
import { gitFolderOf } from "../platform/git/repository.ts";
import type { Worktree } from "../platform/worktree_records.ts";
import { endOf, runForProject, SetUpError } from "./commands.ts";
import { gitAtHome } from "./origin.ts";
import type { Project } from "./project.ts";
import { fillSubmodules } from "./submodules.ts";

/** What git itself keeps in a git folder. Its files in capitals and its locks are matched by a pattern. */
const GITS_OWN = new Set([
  "branches",
  "commondir",
  "config",
  "config.worktree",
  "description",
  "gitdir",
  "hooks",
  "index",
  "info",
  "locked",
  "logs",
  "modules",
  "objects",
  "packed-refs",
  "refs",
  "reftable",
  "remotes",
  "rr-cache",
  "sequencer",
  "shallow",
  "worktrees",
]);
const GITS_OWN_PATTERN = /^([A-Z_]+$|rebase-|sharedindex\.|fsmonitor|gc\.|agentgrid)|\.lock$/;

/** Has git make the empty folder, for a branch that is there. */
export async function registerWorktree(context: Context, worktree: Worktree): Promise<void> {
  const { path, branch, base_commit } = worktree;
  const git = gitAtHome(context, worktree);
  const place = branch ? [path, branch] : ["--detach", path, base_commit];
  const result = await git.attempt(["worktree", "add", "-q", "--no-checkout", ...place], { mustFinish: true });
  if (result.code === 0) return;
  const holder = /already (?:checked out|used by worktree) at '(.*)'/.exec(result.stderr)?.[1];
  if (!holder) throw git.failure(result);
  throw new AgentgridError("branch_in_use", `The branch ${branch} is already checked out in ${holder}`, {
    hint: "Choose another name, or add an agent to that worktree with --in.",
  });
}

/** A filter such as git-crypt looks for its key in the git folder, and a linked worktree has a git folder of its own. */
async function shareFilterState(git: Git, { repository, checkout, path }: Worktree): Promise<void> {
  const foreign = [...new Set([gitFolderOf(checkout), repository])].flatMap((source) =>
    namesIn(source).filter((name) => !GITS_OWN.has(name) && !GITS_OWN_PATTERN.test(name)).map((name) => ({
      source,
      name,
    }))
  );
  if (foreign.length === 0) return;
  const { stdout } = await git.attempt(["config", "--name-only", "--get-regexp", "^filter\\."]);
  if (!/^filter\.(?!lfs\.)/m.test(stdout)) return;
  const own = gitFolderOf(path);
  for (const { source, name } of foreign) {
    if (!namesIn(own).includes(name)) Deno.symlinkSync(`${source}/${name}`, `${own}/${name}`);
  }
}

/** Returns false if there is no such hook. */
async function runPostCheckout(
  context: Context,
  git: Git,
  worktree: Worktree,
  { project, known }: { project: Project; known: Hooks | undefined },
): Promise<boolean> {
  const hooks = known ?? await Hooks.of(gitAtHome(context, worktree));
  if (!hooks.has("post-checkout")) return false;
  const head = await git.line(["rev-parse", "HEAD"]);
  const line = hooks.lineFor("post-checkout", ["0".repeat(head.length), head, "1"]);
  const ran = await runForProject(context, worktree, line, project);
  if (ran.exit_code === 0) return true;
  throw new SetUpError("hook_failed", "post-checkout", ran, {
    what: `The post-checkout hook ${endOf(ran)}:`,
    hint: `Mend it, in ${hooks.folder}. For a new worktree, git gives it a previous commit that is all zeros.`,
  });
}

export interface SetUp {
  /** Without it, nothing in the new files is run. */
  project: Project | undefined;
  /** The checkout's, if they have been looked up. */
  hooks?: Hooks | undefined;
}

export async function checkOut(
  context: Context,
  worktree: Worktree,
  { project, hooks }: SetUp,
): Promise<{ warnings: string[]; hasRunHook: boolean }> {
  const git = new Git(context, worktree.path);
  await shareFilterState(git, worktree);
  // A relative hooks path would find the hooks among the new files, and not the user's.
  await git.run(["reset", "-q", "--hard", "--no-recurse-submodules"], {
    config: ["core.hooksPath=/dev/null"],
    mustFinish: true,
  });
  const warnings = await fillSubmodules(context, worktree.path, worktree.checkout);
  return {
    warnings,
    hasRunHook: project !== undefined &&
      await runPostCheckout(context, git, worktree, { project, known: hooks }),
  };
}

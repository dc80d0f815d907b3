import type { Caller } from "../context.ts";
import { AgentgridError } from "../errors.ts";
import { findProgram } from "../files.ts";

/** Git sets these for its hooks, and they would point every call at one repository. */
const REPOSITORY_VARIABLE = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)$/;

async function runGit({ env, cwd, signal }: Caller, folder: string, args: string[]): Promise<string> {
  const git = findProgram("git", env.PATH, cwd);
  if (!git) throw new AgentgridError("git_missing", "git is not installed", { hint: "Install git." });
  const variables = Object.entries(env).filter(([name, value]) => value && !REPOSITORY_VARIABLE.test(name));
  const { success, stdout, stderr } = await new Deno.Command(git, {
    // The folder may be a stranger's, and its settings can name a program to run as the monitor.
    args: ["-c", "core.fsmonitor=false", ...args],
    cwd: folder,
    clearEnv: true,
    env: { ...Object.fromEntries(variables), LC_ALL: "C" },
    signal,
  }).output();
  signal.throwIfAborted();
  if (success) return new TextDecoder("utf-8", { ignoreBOM: true }).decode(stdout);
  const [reason = ""] = new TextDecoder().decode(stderr).split("\n");
  const code = reason.includes("not a git repository (or any") ? "no_repository" : "git_failed";
  throw new AgentgridError(code, `git cannot list ${folder}: ${reason}`, { hint: "See what `git status` says there." });
}

/**
 * The tracked and untracked paths below a folder, without those that git ignores. Deleted files are among them, and a
 * submodule or nested repository is one path. For a folder in no repository, an empty one is made at `spareGitDir`, so
 * that its `.gitignore` files count all the same.
 */
export async function workingTreePaths(caller: Caller, folder: string, spareGitDir: string): Promise<string[]> {
  const list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const listed = await runGit(caller, folder, list).catch(async (error) => {
    if (!(error instanceof AgentgridError && error.code === "no_repository")) throw error;
    await runGit(caller, folder, ["init", "--bare", "--template=", spareGitDir]);
    return await runGit(caller, folder, [`--git-dir=${spareGitDir}`, "--work-tree=.", ...list]);
  });
  // A file with a merge conflict is listed once for each side.
  return [...new Set(listed.split("\0").filter(Boolean).map((path) => path.replace(/\/$/, "")))];
}

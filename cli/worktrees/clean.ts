// Tells cheaply that a worktree holds nothing but its branch, as most do once they are merged.
import type { Context } from "../platform/context.ts";
import { namesIn, readText, statOf } from "../platform/files.ts";
import { Git } from "../platform/git/client.ts";
import { branchIn, gitFolderOf, looseTipOf } from "../platform/git/repository.ts";
import type { Worktree } from "../platform/worktree_records.ts";
import { isPresent } from "./snapshot.ts";

/** What git keeps for a worktree in which nothing is under way. */
const AT_REST = new Set(["HEAD", "ORIG_HEAD", "COMMIT_EDITMSG", "commondir", "gitdir", "index", "logs", "refs"]);

/** Whether its reflogs name no commit but the one that it started from and the one that it is at. */
function hasNoOtherCommits({ repository, path, branch, base_commit }: Worktree): boolean {
  const tip = looseTipOf(repository, branch);
  const logs = [`${gitFolderOf(path)}/logs/HEAD`, `${repository}/logs/refs/heads/${branch}`];
  return tip !== undefined &&
    logs.flatMap((log) => readText(log)?.match(/(?<=^\w+ )\w+/gm) ?? []).every((id) =>
      id === tip || id === base_commit
    );
}

/** If so, deleting it loses nothing. False says only that a closer look is needed. */
export async function isPlainlyClean(context: Context, worktree: Worktree): Promise<boolean> {
  const { path, branch } = worktree;
  if (!isPresent(worktree)) return false;
  const own = gitFolderOf(path);
  if (branchIn(own) !== branch || !namesIn(own).every((name) => AT_REST.has(name))) return false;
  if (!statOf(`${own}/index`) || !hasNoOtherCommits(worktree)) return false;
  const git = new Git(context, path);
  // `status` passes over files that are marked as hidden, and what a submodule holds besides its files.
  const listed = await git.attempt(["ls-files", "-z", "-v", "--stage"]);
  if (listed.code !== 0 || /(^|\0)(?!H 1[02]|$)/.test(listed.stdout)) return false;
  const { code, stdout, stderr } = await git.attempt([
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "-unormal",
    "--ignored",
  ]);
  return code === 0 && stdout === "" && stderr === "";
}

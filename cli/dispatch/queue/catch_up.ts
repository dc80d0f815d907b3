import type { Context } from "../../platform/context.ts";
import { readText } from "../../platform/files.ts";
import { Git } from "../../platform/git/client.ts";
import { makeCommit } from "../../platform/git/merges.ts";
import { gitFolderOf } from "../../platform/git/repository.ts";
import type { Worktree } from "../../platform/worktree_records.ts";
import { messageForRest } from "../../worktrees/commits.ts";
import { takeSnapshot } from "../../worktrees/snapshot.ts";

/**
 * Commits a worktree's work, and starts a merge of its base's `tip` there, so that its agent only has to edit files.
 * Doing it again changes nothing. Returns the paths that conflict.
 */
export async function mergeBaseInto(
  context: Context,
  worktree: Worktree,
  { base, tip }: { base: string; tip: string },
): Promise<string[]> {
  const git = new Git(context, worktree.path, { config: ["core.hooksPath=/dev/null"] });
  if (readText(`${gitFolderOf(worktree.path)}/MERGE_HEAD`)?.trim() !== tip) {
    const snapshot = await takeSnapshot(context, worktree);
    if (snapshot.commit !== snapshot.head) {
      const work = await makeCommit(git, { ...snapshot, message: messageForRest(snapshot, base) });
      await git.run(["update-ref", "-m", "agentgrid: commit", "HEAD", work, snapshot.head], { mustFinish: true });
    }
    await git.run(["reset", "-q"], { mustFinish: true });
    // It makes no commit, but git asks for a name all the same.
    const config = ["user.name=agentgrid", "user.email=agentgrid@localhost"];
    // With nothing of its own, the work moves forward, and so gets no merge commit later.
    const flags = await git.isAncestor("HEAD", tip) ? ["--ff-only"] : ["--no-ff", "--no-commit"];
    const merged = await git.attempt(["merge", "-q", ...flags, "--no-autostash", tip], { config, mustFinish: true });
    // A conflict gives 1.
    if (merged.code > 1) throw git.failure(merged);
  }
  return [...new Set(await git.fields(["diff-files", "-z", "--name-only", "--diff-filter=U"]))];
}

import type { Context } from "../../platform/context.ts";
import { Git } from "../../platform/git/client.ts";
import { makeCommit } from "../../platform/git/merges.ts";
import type { Worktree } from "./records.ts";
import { takeSnapshot } from "./snapshot.ts";

/** Commits a worktree's work, and starts a merge of its base there. True if that has left conflicts to resolve. */
export async function mergeBaseInto(context: Context, worktree: Worktree, base: string): Promise<boolean> {
  const git = new Git(context, worktree.path);
  const snapshot = await takeSnapshot(context, worktree);
  if (snapshot.commit !== snapshot.head) {
    const work = await makeCommit(git, { ...snapshot, message: `Work before merging ${base}` });
    await git.run(["update-ref", "HEAD", work, snapshot.head], { mustFinish: true });
    await git.run(["reset", "-q"], { mustFinish: true });
  }
  // It makes no commit, but git asks for a name all the same.
  const name = ["-c", "user.name=agentgrid", "-c", "user.email=agentgrid@localhost"];
  await git.attempt([...name, "merge", "-q", "--no-ff", "--no-commit", "--no-autostash", `refs/heads/${base}`], {
    mustFinish: true,
  });
  return await git.line(["ls-files", "--unmerged"]) !== "";
}

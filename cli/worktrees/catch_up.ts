import type { Context } from "../platform/context.ts";
import { Git } from "../platform/git/client.ts";
import { makeCommit } from "../platform/git/merges.ts";
import type { Worktree } from "../platform/worktree_records.ts";
import { messageForRest } from "./commits.ts";
import { takeSnapshot } from "./snapshot.ts";

/** Commits a worktree's work, and starts a merge of its base there. True if that has left conflicts to resolve. */
export async function mergeBaseInto(context: Context, worktree: Worktree, base: string): Promise<boolean> {
  const git = new Git(context, worktree.path, { config: ["core.hooksPath=/dev/null"] });
  const snapshot = await takeSnapshot(context, worktree);
  if (snapshot.commit !== snapshot.head) {
    const work = await makeCommit(git, { ...snapshot, message: await messageForRest(snapshot, base) });
    await git.run(["update-ref", "-m", "agentgrid: commit", "HEAD", work, snapshot.head], { mustFinish: true });
    await git.run(["reset", "-q"], { mustFinish: true });
  }
  // It makes no commit, but git asks for a name all the same.
  const config = ["user.name=agentgrid", "user.email=agentgrid@localhost"];
  await git.attempt(["merge", "-q", "--no-ff", "--no-commit", "--no-autostash", `refs/heads/${base}`], {
    config,
    mustFinish: true,
  });
  return await git.line(["ls-files", "--unmerged"]) !== "";
}

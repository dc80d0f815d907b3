// Keeps a task's worktree in step with its branch on the remote.
import type { Context } from "../../platform/context.ts";
import { refusal } from "../../platform/errors.ts";
import { Git } from "../../platform/git/client.ts";
import { scratchCommit } from "../../platform/git/merges.ts";
import { changeWorktree, type Worktree, worktreeById } from "../../platform/worktree_records.ts";
import { gitAtHome } from "../../worktrees/origin.ts";
import { remakeWorktree, reopenWorktree } from "../../worktrees/reopen.ts";
import { requirePresent } from "../../worktrees/snapshot.ts";
import type { Attempt } from "../policy/state.ts";
import { mergeBaseInto, type Publishable } from "../queue/queue.ts";
import type { FullScope } from "../steps/scope.ts";
import type { Pushed } from "./state.ts";

/** These refs hold the agent's commits whose work has been pushed, which so need no saving once that is merged. */
export function refsOf(id: string): string {
  return `refs/agentgrid/pushed/${id}`;
}

export function requireWorktreeOf({ store }: Context, attempt: Attempt): Worktree {
  const worktree = worktreeById(store, attempt.worktree ?? "");
  if (!worktree) throw refusal("agent_removed", "its worktree was removed", "See: agentgrid list");
  requirePresent(worktree);
  return worktree;
}

/** A request may be open for days, and its worktree be removed meanwhile. Undefined if nothing has been pushed. */
export async function restoreWorktree(
  { context, means: { origin, rules } }: FullScope,
  { worktree: id, pushed }: Attempt,
): Promise<Worktree | undefined> {
  if (!pushed || !id) return undefined;
  const worktree = worktreeById(context.store, id);
  if (!worktree) {
    return await remakeWorktree(context, { ...origin, base_commit: pushed.onto }, { id, head: pushed.head, rules });
  }
  await reopenWorktree(context, worktree);
  return worktree;
}

/** Merges what somebody else has pushed. Returns the paths that conflict. */
export async function takeIn(context: Context, worktree: Worktree, pushed: Pushed, theirs: string): Promise<string[]> {
  const git = gitAtHome(context, worktree);
  // After a force push, what they dropped must count as their change, or the merge would bring it back.
  const tip = await git.isAncestor(pushed.head, theirs)
    ? theirs
    : await scratchCommit(git, `${theirs}^{tree}`, [theirs, pushed.head]);
  return await mergeBaseInto(context, worktree, { base: pushed.branch, tip });
}

/** Puts the worktree at the commit that was pushed. Edits that were made since the snapshot stay. */
export async function settleOn(
  context: Context,
  worktree: Worktree,
  { head, onto }: Pick<Pushed, "head" | "onto">,
  { snapshot }: Publishable,
): Promise<void> {
  const git = new Git(context, worktree.path, { config: ["core.hooksPath=/dev/null"] });
  const run = async (...args: string[]): Promise<boolean> => (await git.attempt(args, { mustFinish: true })).code === 0;
  await run("update-ref", `${refsOf(worktree.id)}/${snapshot.head}`, snapshot.head);
  const now = await git.commitOf("HEAD");
  if (now !== head || snapshot.parents.length > 1) {
    // Somebody has committed there meanwhile. The next round's check takes the work as it then is.
    if (now !== snapshot.head && now !== snapshot.commit) return;
    await run("reset", "-q", snapshot.commit);
    if (!await run("reset", "-q", "--keep", head)) return void await run("reset", "-q", snapshot.head);
  }
  changeWorktree(context.store, worktree, { base_commit: onto });
}

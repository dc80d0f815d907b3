import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { statOf, unlessMissing } from "../platform/files.ts";
import { lock } from "../platform/locks.ts";
import { dirname } from "../platform/paths.ts";
import { registrationOf, type Worktree, worktreeById } from "../platform/worktree_records.ts";
import { gitAtHome } from "./origin.ts";
import { isPresent } from "./snapshot.ts";

/** Git does not guard its list of worktrees against two changes at once. */
export function lockWorktrees({ state, signal }: Context): Promise<Disposable> {
  return lock(state.lockFile("worktrees"), signal);
}

/** Throws unless the folder is gone, or is still the linked worktree that we made, where we made it. */
export function checkDeletable({ state, store }: Context, worktree: Worktree): void {
  const { id, path } = worktree;
  const info = unlessMissing(() => Deno.lstatSync(path));
  const registration = registrationOf(worktree);
  if (registration && statOf(`${registration}/locked`)) {
    throw new AgentgridError("worktree_locked", `${path} is locked`, { hint: "Unlock it with `git worktree unlock`." });
  }
  if (!info) return;
  const isOurs = worktreeById(store, id)?.path === path && dirname(path) === Deno.realPathSync(state.worktrees);
  if (isOurs && info.isDirectory && isPresent(worktree)) return;
  throw new AgentgridError(
    "not_our_worktree",
    `${path} is no longer the worktree that agentgrid made, so it was left`,
    {
      hint: "If its repository has moved, move it back. Or delete the folder yourself, and run this again.",
    },
  );
}

/** Has git remove the folder, or forget one that has gone. Nothing else deletes a worktree, and there is no fallback. */
export async function deleteFolder(context: Context, worktree: Worktree): Promise<void> {
  if (!statOf(worktree.path) && !registrationOf(worktree)) return;
  using _lock = await lockWorktrees(context);
  checkDeletable(context, worktree);
  if (!registrationOf(worktree)) return;
  await gitAtHome(context, worktree).run(["worktree", "remove", "--force", worktree.path], {
    mustFinish: true,
  });
}

export function forgetWorktree({ store }: Context, { id }: Worktree): void {
  store.run("DELETE FROM worktrees WHERE id = ?", id);
}

/** The caller must already have saved any unsaved work. */
export async function deleteWorktree(context: Context, worktree: Worktree): Promise<void> {
  await deleteFolder(context, worktree);
  forgetWorktree(context, worktree);
}

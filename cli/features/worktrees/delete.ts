import type { Context } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { namesIn, readText, statOf, unlessMissing } from "../../platform/files.ts";
import { branchIn, gitFolderOf } from "../../platform/git/repository.ts";
import { lock } from "../../platform/locks.ts";
import { dirname } from "../../platform/paths.ts";
import { gitAtHome } from "./origin.ts";
import { type Worktree, worktreeById } from "./records.ts";
import { isPresent } from "./snapshot.ts";

/** Git does not guard its list of worktrees against two changes at once. */
export function takeTurnAtWorktrees({ state, signal }: Context): Promise<Disposable> {
  return lock(state.lockFile("worktrees"), signal);
}

/** Git's own folder for a worktree, which outlasts a folder that was deleted by hand. */
export function registrationOf({ repository, path }: Worktree): string | undefined {
  return namesIn(`${repository}/worktrees`).map((name) => `${repository}/worktrees/${name}`)
    .find((folder) => readText(`${folder}/gitdir`)?.trim().endsWith(`/${path.split("/").at(-1)}/.git`));
}

/** The branch that it is on now, since an agent can rename or switch it. On a detached HEAD, the one that it was given. */
export function branchNowOf(worktree: Worktree): string | null {
  const folder = statOf(`${worktree.path}/.git`) ? gitFolderOf(worktree.path) : registrationOf(worktree);
  return (folder ? branchIn(folder) : null) ?? worktree.branch;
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
  using _turn = await takeTurnAtWorktrees(context);
  checkDeletable(context, worktree);
  if (!registrationOf(worktree)) return;
  await gitAtHome(context, worktree).run(["worktree", "remove", "--force", worktree.path], {
    mustFinish: true,
  });
}

/** The caller has seen to it that no work is lost. */
export async function deleteWorktree(context: Context, worktree: Worktree): Promise<void> {
  await deleteFolder(context, worktree);
  context.store.run("DELETE FROM worktrees WHERE id = ?", worktree.id);
}

import { type Context, forCleanUp } from "../platform/context.ts";
import { wasDispatched } from "../platform/dispatch_records.ts";
import { statOf } from "../platform/files.ts";
import { branchNowOf, changeWorktree, type Worktree } from "../platform/worktree_records.ts";
import { registerWorktree } from "./checkout.ts";
import { deleteFolder } from "./delete.ts";
import { setUpWorktree } from "./make.ts";
import { readProject, requireTrust } from "./project.ts";
import { requirePresent } from "./snapshot.ts";
import { saveWork } from "./unsaved.ts";

/** Readies a worktree for an agent to go on in. A folder that was deleted is made again from its branch. Returns warnings. */
export async function reopenWorktree(context: Context, worktree: Worktree, trust?: boolean): Promise<string[]> {
  if (statOf(worktree.path)) {
    requirePresent(worktree);
    return [];
  }
  const project = { ...readProject(worktree), withholdsTokens: wasDispatched(context.store, worktree.id) };
  await requireTrust(context, worktree, { project, needed: [project.setup], trust });
  const saved = await saveWork(context, worktree);
  changeWorktree(context.store, worktree, { branch: branchNowOf(worktree) });
  await deleteFolder(context, worktree);
  await registerWorktree(context, worktree);
  await setUpWorktree(context, worktree, { project }).catch(async (error) => {
    await deleteFolder(forCleanUp(context), worktree);
    throw error;
  });
  return saved ? [`It had commits that no branch holds. To get them back: ${saved.recover}`] : [];
}

// The part of a worktree's work that can leave the machine.
import type { Context } from "../platform/context.ts";
import { scratchIndexIn } from "../platform/git/scratch_index.ts";
import { changesBetween, pathsOf, setIndexEntries, SUBMODULE } from "../platform/git/trees.ts";
import type { Work } from "../pools/protocol.ts";
import type { Snapshot } from "../worktrees/snapshot.ts";
import { isUnpushed } from "../worktrees/submodules.ts";

/**
 * A repository inside the worktree is deleted with it, so a link to a commit that only it has is put back as the job
 * got it. `fault` then says so.
 */
export async function sendableWork(
  context: Context,
  { git, worktree, tree, parents }: Snapshot,
): Promise<{ work: Work; fault?: string }> {
  const unsent = [];
  for (const { path, mode, id, oldMode, oldId } of await changesBetween(git, worktree.base_commit, tree)) {
    const isOnlyHere = mode === SUBMODULE && await isUnpushed(context, `${worktree.path}/${path}`, [id]);
    if (isOnlyHere) unsent.push({ path, mode: oldMode, id: oldId });
  }
  if (unsent.length === 0) return { work: { tree, parents } };
  using index = scratchIndexIn(`${context.state.root}/run`);
  const scratch = git.with(index.settings);
  await scratch.run(["read-tree", tree]);
  await setIndexEntries(scratch, unsent);
  const names = pathsOf(unsent).join(", ");
  return {
    work: { tree: await scratch.line(["write-tree"]), parents },
    fault: `${names} is a git repository of its own, and what was committed there could not be sent back`,
  };
}

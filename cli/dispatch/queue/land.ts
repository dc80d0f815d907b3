// Moves the base to the tip of a batch that has passed, and records that, also for a process that died in between.
import { forCleanUp } from "../../platform/context.ts";
import { asAgentgridError } from "../../platform/errors.ts";
import { pathsOf } from "../../platform/git/trees.ts";
import { moveBranch, overlapFinder, runPostCommit, submoduleWarning } from "../../worktrees/base_branch.ts";
import { lockMerges, recordMerge } from "../../worktrees/merge.ts";
import { reflogOf } from "../../worktrees/reflog.ts";
import { noteBasePassed } from "./checks.ts";
import { type Built, changeEntry, closeEntry, type Entry, openEntry } from "./entries.ts";
import { holdForError, holdForOverlap } from "./rejections.ts";
import { type Scope, snapshotOf, type Target, worktreeOf } from "./scope.ts";
import { requireWorktreeOf } from "./screen.ts";

export type BuiltEntry = Entry & { built: Built };

async function recordLanded(scope: Scope, entry: BuiltEntry, base: string): Promise<void> {
  const { built, screened } = entry;
  const context = forCleanUp(scope.context);
  const worktree = worktreeOf(scope, entry);
  const warnings = [
    await submoduleWarning(context, scope.dispatch.home, base, built.changes).catch(() => undefined),
    worktree && screened && await recordMerge(context, snapshotOf(scope, worktree, screened), { ...built, base }),
  ];
  const warning = warnings.filter(Boolean).join(" ") || undefined;
  closeEntry(context.store, entry, { kind: "landed", commit: built.result, files: pathsOf(built.changes), warning });
}

/** Closes an entry that an earlier try has landed. That counts even if the user has since rebased or reset the base. */
export async function recordIfLanded(scope: Scope, entry: Entry, { base, tip }: Target): Promise<boolean> {
  const { git, context } = scope;
  const { built } = entry;
  const hasLanded = built?.movedTo !== undefined && (await git.isAncestor(built.result, tip) ||
    (await reflogOf(git, `refs/heads/${base}`)).some(({ id }) => id === built.movedTo));
  if (hasLanded) await recordLanded(scope, entry as BuiltEntry, base);
  else if (entry.state === "moving") changeEntry(context.store, entry, { state: "ready" });
  return hasLanded;
}

/** If the base is no longer at its `tip`, nothing happens, and the entries are checked again. */
export async function land(scope: Scope, batch: readonly BuiltEntry[], { base, tip }: Target): Promise<void> {
  const { context, dispatch, dispatch: { home }, rules } = scope;
  const { store } = context;
  const last = batch.at(-1) as BuiltEntry;
  const to = last.built.result;
  using _lock = await lockMerges(context, home);
  // The user may have gone on editing while the check ran.
  const overlapWith = await overlapFinder(context, home, base);
  const blocked = batch.filter(({ built }) => overlapWith(built.changes).length > 0);
  for (const entry of blocked) holdForOverlap(scope, entry, base, overlapWith(entry.built.changes));
  const mayMove = blocked.length === 0 && store.transaction(() => {
    if (!batch.every(({ id }) => openEntry(store, id))) return false;
    // Whoever has removed a worktree during the check does not want its work.
    for (const entry of batch.filter(({ reverts }) => !reverts)) {
      try {
        requireWorktreeOf(scope, entry);
      } catch (error) {
        holdForError(scope, entry, error);
        return false;
      }
    }
    for (const entry of batch) changeEntry(store, entry, { state: "moving", built: { ...entry.built, movedTo: to } });
    return true;
  });
  if (!mayMove) return;

  try {
    // The remote comes first, so that work which it will not take has not landed, and can still go back to its agent.
    if (base === dispatch.base && await dispatch.remote?.push(to) === false) return;
    if (!await moveBranch(context, home, { branch: base, from: tip, to }, rules.project.checkLimitMs)) return;
  } catch (error) {
    context.signal.throwIfAborted();
    // The push may have arrived, which the next try finds out.
    if (dispatch.remote?.isPassing(error)) throw error;
    // Only git knew of this edit, and not which entry it is in the way of.
    const isOfOne = asAgentgridError(error).code === "overlap" && batch.length > 1;
    for (const entry of batch) {
      changeEntry(store, entry, { state: "ready", ...(isOfOne && { alone: 1 }) });
      if (!isOfOne) holdForError(scope, entry, error);
    }
    return;
  }
  noteBasePassed(scope);
  const place = worktreeOf(scope, last) ?? home;
  await Promise.all(batch.map((entry) => recordLanded(scope, entry, base)));
  await runPostCommit(context, place, base, rules);
}

// Commits some entries on the base one after another, checks the last commit, and acts on the result.
import { AgentgridError } from "../../platform/errors.ts";
import { pathsOf } from "../../platform/git/trees.ts";
import { overlapFinder } from "../../worktrees/base_branch.ts";
import type { CheckResult } from "../../worktrees/check.ts";
import { failsWith, failureOfBase } from "./blame.ts";
import { build } from "./build.ts";
import { checkForCertain, checkOnce, hasLastFailureHung, type Subject } from "./checks.ts";
import { changeEntry, clearSuspects, closeEntry, type Entry, type Screened } from "./entries.ts";
import { type BuiltEntry, land, recordIfLanded } from "./land.ts";
import { BASE_FAILING, holdForBase, holdForError, holdForOverlap, reject } from "./rejections.ts";
import { takeInRemote } from "./remote_base.ts";
import { baseOf, groundOf, type Scope, type Target, worktreeOf } from "./scope.ts";

async function targetOf(scope: Scope, entry: Entry): Promise<Target> {
  const { onto } = groundOf(scope, entry);
  if (onto) return onto;
  const base = baseOf(scope, entry);
  if (entry.lands && base === scope.dispatch.base) await takeInRemote(scope);
  const tip = base === null ? undefined : await scope.git.commitOf(`refs/heads/${base}`);
  if (base && tip) return { base, tip };
  if (!entry.lands && entry.screened) return { base: base ?? "its base", tip: entry.screened.history.target };
  throw new AgentgridError("unknown_base", base ? `There is no branch ${base}` : "It has no branch to merge into", {
    hint: "Name one with `agentgrid merge PANE --into BRANCH`.",
  });
}

/** Leaves out those that have landed already, must be screened again, or still wait for the base to pass. */
async function stillToCheck(scope: Scope, entries: readonly Entry[], target: Target): Promise<Entry[]> {
  const { context: { store }, git } = scope;
  const isInBase = new Map([[target.tip, true]]);
  const left = [];
  for (const entry of entries) {
    if (baseOf(scope, entry) !== baseOf(scope, entries[0] as Entry)) {
      changeEntry(store, entry, { alone: 1, ...(entry.state === "suspect" && { state: "ready" }) });
      continue;
    }
    if (await recordIfLanded(scope, entry, target)) continue;
    if (entry.screened) {
      const { history: { target: old }, mergedAt } = entry.screened;
      if (!isInBase.has(old)) isInBase.set(old, await git.isAncestor(old, target.tip));
      // Which commits are the agent's own was worked out for a base that has since been rewritten.
      if (!isInBase.get(old) || (worktreeOf(scope, entry)?.merged_at ?? mergedAt) !== mergedAt) {
        changeEntry(store, entry, { state: "new" });
        continue;
      }
    }
    const failure = entry.hold?.code === BASE_FAILING && await failureOfBase(scope, target.tip);
    if (failure) holdForBase(scope, entry, target.base, failure);
    else left.push(entry);
  }
  return left;
}

/** Each commit stands on the one before it. */
async function buildBatch(scope: Scope, entries: readonly Entry[], target: Target): Promise<BuiltEntry[]> {
  const { context, dispatch } = scope;
  const { base, tip } = target;
  const overlapWith = entries[0]?.lands ? await overlapFinder(context, dispatch.home, base) : () => [];
  const batch: BuiltEntry[] = [];
  for (const entry of entries) {
    try {
      const building = await build(scope, entry, { base, onto: batch.at(-1)?.built.result ?? tip });
      if ("built" in building) {
        if (building.built !== entry.built) changeEntry(context.store, entry, building);
        const overlap = overlapWith(building.built.changes);
        if (overlap.length > 0) holdForOverlap(scope, entry, base, overlap);
        else batch.push(entry as BuiltEntry);
      } else if (batch.length > 0) {
        // The cause may be an entry before it that will not land.
        changeEntry(context.store, entry, { state: "ready", alone: 1 });
      } else if ("fault" in building) {
        // Hooks run after the set-up, which may fail on the base too.
        const ofBase = building.fault.check && await failureOfBase(scope, tip);
        if (ofBase) holdForBase(scope, entry, base, ofBase);
        else await reject(scope, entry, target, building.fault);
      } else closeEntry(context.store, entry, { kind: "unchanged", isInBase: true });
    } catch (error) {
      holdForError(scope, entry, error);
    }
  }
  return batch;
}

async function handleFailure(
  scope: Scope,
  batch: readonly BuiltEntry[],
  { target, subject, check }: { target: Target; subject: Subject; check: CheckResult },
): Promise<void> {
  const { context: { store }, dispatch } = scope;
  const [first] = batch as [BuiltEntry];
  const ofBase = await failureOfBase(scope, target.tip);
  if (batch.length > 1) {
    // On a base that fails, bisection finds nothing. One of them may mend it, though.
    const change = ofBase ? { state: "ready", alone: 1 } as const : { state: "suspect" } as const;
    return store.transaction(() => {
      clearSuspects(store, dispatch.id);
      for (const entry of batch) changeEntry(store, entry, { ...change, hold: null });
    });
  }
  if (ofBase) {
    changeEntry(store, first, { alone: 0 });
    holdForBase(scope, first, target.base, ofBase);
  } else {
    const others = await failsWith(scope, first, { tip: target.tip, subject, check });
    await reject(scope, first, target, { problem: { code: "check_failed", files: [] }, check, failsWith: others });
  }
  if (first.lands) clearSuspects(store, dispatch.id);
}

export async function checkEntries(scope: Scope, entries: readonly [Entry, ...Entry[]]): Promise<void> {
  const target = await targetOf(scope, entries[0]);
  const batch = await buildBatch(scope, await stillToCheck(scope, entries, target), target);
  const last = batch.at(-1);
  if (!last) return;
  const subject = {
    commit: last.built.result,
    tree: last.built.tree,
    changes: batch.flatMap(({ built }) => built.changes),
    tasks: batch.map(({ task }) => task),
    worktrees: batch.flatMap((entry) => worktreeOf(scope, entry) ?? []),
  };
  const check = batch.length === 1
    ? await checkForCertain(scope, subject)
    : await checkOnce(scope, subject, { expectsHang: last.state === "suspect" && hasLastFailureHung(scope) });
  if (check?.passed === false) return await handleFailure(scope, batch, { target, subject, check });
  if (last.lands) return await land(scope, batch, target);
  const { snapshot, history: { fork, bases, isRewritten } } = last.screened as Screened;
  closeEntry(scope.context.store, last, {
    kind: "passed",
    files: pathsOf(last.built.changes),
    work: { fork, commit: snapshot.commit },
    publishable: groundOf(scope, last).onto && { result: last.built.result, snapshot, bases, isRewritten, check },
  });
}

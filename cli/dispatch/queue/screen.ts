// The first step of an entry: its snapshot is taken, and what is wrong with the work by itself is found.
import { findItem, type Item } from "../../board/items.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { readText, unlessMissing } from "../../platform/files.ts";
import type { Worktree } from "../../platform/worktree_records.ts";
import { closingOnlyOwn, rewordClosing } from "../../pull_requests/closing.ts";
import { protectedChanges } from "../../worktrees/protection.ts";
import { commitsMadeIn } from "../../worktrees/reflog.ts";
import { type Snapshot, takeSnapshot } from "../../worktrees/snapshot.ts";
import { type Problem, screenWork } from "../../worktrees/verify.ts";
import { changeEntry, closeEntry, type Entry } from "./entries.ts";
import { MESSAGE_FILE, reject } from "./rejections.ts";
import { baseOf, groundOf, type Scope, snapshotOf, worktreeOf } from "./scope.ts";

const LONGEST_MESSAGE = 10_000;

export function requireWorktreeOf(scope: Scope, entry: Entry): Worktree {
  const worktree = worktreeOf(scope, entry);
  if (worktree) return worktree;
  throw new AgentgridError("worktree_missing", "Its worktree has been removed", { hint: "Have it tried afresh." });
}

/** The file is no part of the work. `pushed` is the task, if its commits will reach a remote. */
function takeMessage({ context }: Scope, entry: Entry, { path }: Worktree, pushed: Item | undefined): void {
  const file = `${path}/${MESSAGE_FILE}`;
  if (!unlessMissing(() => Deno.lstatSync(file))?.isFile) return;
  const message = readText(file)?.replace(/^\ufeff|[\r\0]/g, "").trim().slice(0, LONGEST_MESSAGE).toWellFormed();
  if (message) changeEntry(context.store, entry, { message: pushed ? closingOnlyOwn(message, pushed) : message });
  Deno.removeSync(file);
}

/** A person's change to a protected file is not the agent's, although the work now has it. */
async function withoutTheirs(
  { rules }: Scope,
  snapshot: Snapshot,
  problem: Problem | undefined,
  theirs: string | undefined,
): Promise<Problem | undefined> {
  if (problem?.code !== "protected" || !theirs) return problem;
  const own = await protectedChanges(snapshot, theirs, rules);
  const files = problem.files.filter((file) => own.includes(file));
  return files.length > 0 ? { ...problem, files } : undefined;
}

export async function screen(scope: Scope, entry: Entry): Promise<void> {
  const { context, rules } = scope;
  const worktree = requireWorktreeOf(scope, entry);
  const { onto, theirs, isMerge } = groundOf(scope, entry);
  if (!entry.screened) {
    const board = { store: context.store, project: worktree.repository };
    const pushed = onto || scope.dispatch.remote ? findItem(board, entry.task) : undefined;
    takeMessage(scope, entry, worktree, pushed);
    if (pushed) await rewordClosing(context, worktree, pushed);
  }
  const snapshot = entry.screened
    ? snapshotOf(scope, worktree, entry.screened)
    : await takeSnapshot(context, worktree, { isOneOfMany: true });
  const base = baseOf(scope, entry);
  const screening = await screenWork(context, snapshot, { rules, into: base ?? undefined, onto: onto?.tip });
  const { history, unchanged } = screening;
  const problem = await withoutTheirs(scope, snapshot, screening.problem, theirs);
  if (problem) return await reject(scope, entry, { base: base ?? "its base", tip: history.target }, { problem });
  if (unchanged && !isMerge) {
    const isInBase = unchanged === "in_target" || worktree.merged_at !== null ||
      (history.own.length === 0 && snapshot.head !== worktree.base_commit &&
        (await commitsMadeIn(scope.git, worktree)).has(snapshot.head));
    return closeEntry(context.store, entry, { kind: "unchanged", isInBase });
  }
  const { head, parents, tree, uncommitted, commit } = snapshot;
  const screened = { snapshot: { head, parents, tree, uncommitted, commit }, history, mergedAt: worktree.merged_at };
  changeEntry(context.store, entry, { state: "ready", since: Date.now(), screened, built: null, hold: null });
}

// Where a run's work starts, and what the merge queue checks it on.
import type { Context } from "../../platform/context.ts";
import { Git } from "../../platform/git/client.ts";
import { changeWorktree, worktreeById } from "../../platform/worktree_records.ts";
import { attemptAt } from "../../board/attempts.ts";
import type { IsolateOptions } from "../../worktrees/isolate.ts";
import { attemptById } from "../attempts.ts";
import type { Attempt } from "../policy/state.ts";
import { type Ground, mergeBaseInto } from "../queue/queue.ts";
import type { Settings } from "../settings.ts";
import type { FullScope } from "../steps/scope.ts";
import { remoteStateOf } from "./rows.ts";

/** Where a branch of the remote was at the last fetch. */
export async function lastFetched(
  context: Context,
  { root, remote }: Pick<Settings, "root" | "remote">,
  branch: string,
): Promise<string | undefined> {
  return remote && await new Git(context, root).commitOf(`refs/remotes/${remote.name}/${branch}`);
}

export function isolationFor(
  { run: { settings }, means: { origin } }: FullScope,
  { onto }: Attempt,
): IsolateOptions {
  return settings.remote?.mode === "each"
    ? { base: onto?.commit ?? origin.base_commit }
    : { base: settings.base, known: origin };
}

/** The commit that a task has to merge, if it is the one that mends a gathered request's conflict. */
function mergedBy(scope: FullScope, task: string): string | undefined {
  const merging = scope.run.settings.remote?.mode === "gather" && remoteStateOf(scope).gathered?.merging;
  return merging && merging.task === task ? merging.commit : undefined;
}

/** Readies a new worktree for its agent. */
export async function startOnGround(scope: FullScope, attempt: Attempt): Promise<void> {
  const { context, run: { settings: { remote } }, means: { origin } } = scope;
  const worktree = remote && worktreeById(context.store, attempt.worktree ?? "");
  if (!worktree) return;
  // It began at a commit, but `diff` and `merge` go by a branch.
  if (remote.mode === "each") changeWorktree(context.store, worktree, { base: origin.base });
  const tip = mergedBy(scope, attempt.task);
  if (tip) await mergeBaseInto(context, worktree, { base: remote.base, tip });
}

export function groundOfTask(scope: FullScope, task: string): Ground {
  const { board, run } = scope;
  const theirs = mergedBy(scope, task);
  if (theirs) return { theirs, isMerge: true };
  const latest = run.settings.remote?.mode === "each" && attemptAt(board, task);
  const { onto, pushed } = (latest && attemptById(board.store, latest.id)) || {};
  return { onto: onto && { base: onto.base, tip: onto.commit }, theirs: pushed?.theirs };
}

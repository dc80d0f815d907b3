// What is left of a task on the remote, once its attempt is over.
import { attemptAt } from "../../board/attempts.ts";
import { findItem } from "../../board/items.ts";
import type { Remote } from "../../forge/remote.ts";
import { messageOf } from "../../platform/errors.ts";
import { changePull, pullOfBranch, type PullRecord } from "../../platform/pull_records.ts";
import { changeWorktree, worktreeById } from "../../platform/worktree_records.ts";
import { gitAtHome } from "../../worktrees/origin.ts";
import { log } from "../apply.ts";
import type { Attempt } from "../policy/state.ts";
import { firstLine } from "../policy/transitions.ts";
import type { Scope } from "../steps/scope.ts";
import { isOutage, withRemote } from "./access.ts";
import { refsOf } from "./worktree.ts";

function noteIfOpen(scope: Scope, task: string, record: PullRecord | undefined): void {
  const text = `Its pull request is left open, and is no longer followed: ${record?.url}`;
  if (record?.state === "open") log(scope, { kind: "note", task, text });
}

/** A blocked task's request may yet be merged. That of a task which was put back or removed is left to its owner. */
export function isStillFollowed(scope: Scope, { id, task, pushed }: Attempt): boolean {
  const { board } = scope;
  if (!pushed) return false;
  const { state = "removed" } = findItem(board, task) ?? {};
  if (attemptAt(board, task)?.id === id && (state === "blocked" || state === "review")) return true;
  noteIfOpen(scope, task, pullOfBranch(board.store, board.project, pushed.branch));
  return false;
}

/** A forge may close the requests that go into a branch which is deleted, so those are moved first. False if it has moved. */
export async function deleteMerged(
  { board: { store } }: Scope,
  remote: Remote,
  merged: PullRecord,
  head: string,
): Promise<boolean> {
  const sql = "SELECT * FROM pull_requests WHERE repository = ? AND base = ? AND state = 'open'";
  for (const child of store.all<PullRecord>(sql, merged.repository, merged.branch)) {
    const pull = await remote.forge?.pull(child.number ?? 0);
    if (pull?.state !== "open" || pull.base !== merged.branch) continue;
    await remote.forge?.updatePull(pull, { base: merged.base });
    changePull(store, child, { base: merged.base });
  }
  return await remote.deleteBranch(merged.branch, head) === "deleted";
}

/** Deletes the branch of a request that has merged, unless somebody has pushed to it since. */
export async function leaveRemote(scope: Scope, { task, pushed, worktree: id }: Attempt): Promise<void> {
  const { context, board: { store, project }, run } = scope;
  const record = pushed && pullOfBranch(store, project, pushed.branch);
  noteIfOpen(scope, task, record);
  if (record?.state !== "merged" || !pushed || !run.settings.remote) return;
  const worktree = worktreeById(store, id ?? "");
  if (worktree) changeWorktree(store, worktree, { squashed: pushed.head });
  await withRemote(scope, async (remote) => {
    // `diff` shows the commit that it became.
    await remote.fetch(record.base);
    if (await deleteMerged(scope, remote, record, record.head ?? pushed.head)) return;
    log(scope, { kind: "note", task, text: `Its branch ${record.branch} has changed since the merge, and is kept.` });
  }).catch((error) => {
    if (context.signal.aborted || isOutage(error)) throw error;
    const text = `Its branch ${record.branch} is left on ${record.remote}: ${firstLine(messageOf(error))}`;
    log(scope, { kind: "note", task, text });
  });
}

export async function dropRefs({ context, board, run }: Scope, { worktree, pushed }: Attempt): Promise<void> {
  if (!worktree || !pushed) return;
  const git = gitAtHome(context, { repository: board.project, checkout: run.settings.root });
  const remote = pullOfBranch(board.store, board.project, pushed.branch)?.remote;
  const refs = [refsOf(worktree), `refs/remotes/${remote}/${pushed.branch}`];
  const input = await git.run(["for-each-ref", "--format=delete %(refname)", ...refs]);
  if (input) await git.run(["update-ref", "--stdin"], { input });
}

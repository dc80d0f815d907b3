// Ends an attempt's agent. Of a finished task nothing is left but what had to be saved.
import { findItem } from "../../board/items.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { unlessMissing } from "../../platform/files.ts";
import { looseTipOf } from "../../platform/git/repository.ts";
import { TmuxError } from "../../platform/tmux/client.ts";
import { type Worktree, worktreeById } from "../../platform/worktree_records.ts";
import { backgroundStore } from "../../sessions/background_session.ts";
import { markRemoved } from "../../terminal/panes/records.ts";
import { lockAgents } from "../../terminal/registry/agents.ts";
import { keepTaskLog } from "../../terminal/registry/log_reader.ts";
import { checkDeletable, deleteFolder, forgetWorktree } from "../../worktrees/delete.ts";
import { gitAtHome } from "../../worktrees/origin.ts";
import { requireUnused } from "../../worktrees/remove.ts";
import { describeSaved, saveWork } from "../../worktrees/unsaved.ts";
import { log } from "../apply.ts";
import { attemptsAt } from "../attempts.ts";
import type { Attempt } from "../policy/state.ts";
import { record, type Scope } from "./scope.ts";
import { countWorker, stopWorker, workerOf } from "./workers.ts";

/** Deletes the branch that was made for a worktree. Commits that the base lacks are kept under a ref first. */
async function deleteBranch(scope: Scope, { task }: Attempt, worktree: Worktree): Promise<void> {
  const { id, branch, base, squashed, base_commit } = worktree;
  const git = gitAtHome(scope.context, worktree);
  const ref = `refs/heads/${branch}`;
  const head = looseTipOf(worktree.repository, branch) ?? await git.commitOf(ref);
  if (!head) return;
  if (head !== squashed && head !== base_commit && !(base && await git.isAncestor(head, `refs/heads/${base}`))) {
    const saved = `refs/agentgrid/saved/${id}-${head.slice(0, 12)}`;
    await git.run(["update-ref", "--create-reflog", saved, head]);
    log(scope, { kind: "note", task, text: `The commits of ${branch} that were not merged are saved as ${saved}` });
  }
  await git.run(["update-ref", "-d", ref, head]);
}

export async function discardWorktree(scope: Scope, attempt: Attempt, worktree: Worktree): Promise<void> {
  const { context } = scope;
  checkDeletable(context, worktree);
  const saved = await saveWork(context, worktree);
  if (saved) log(scope, { kind: "note", task: attempt.task, text: describeSaved(saved).join("\n"), saved });
  await deleteFolder(context, worktree);
  // The record goes last, so that a repeat after a crash still finds the branch.
  await deleteBranch(scope, attempt, worktree);
  forgetWorktree(context, worktree);
}

async function removeAll(scope: Scope, attempt: Attempt): Promise<void> {
  const { context } = scope;
  using _registry = await lockAgents(context);
  const worker = await workerOf(context, attempt);
  const worktree = worktreeById(context.store, attempt.worktree ?? "");
  if (worker) await stopWorker(context, worker);
  if (worktree) {
    await requireUnused(context, worktree, worker?.ids ?? []);
    await discardWorktree(scope, attempt, worktree);
  }
  keepTaskLog(context, worker?.ids ?? []);
  for (const id of worker?.ids ?? []) {
    backgroundStore(context, id).remove();
    unlessMissing(() => Deno.removeSync(context.state.agentFolder(id), { recursive: true }));
  }
  markRemoved(context.store, worker?.ids ?? []);
}

export async function closeAttempt(scope: Scope, attempt: Attempt): Promise<void> {
  const { context, board } = scope;
  if (!attempt.isFinished) {
    const worker = await workerOf(context, attempt);
    if (worker) await stopWorker(context, worker).then(() => countWorker(scope, attempt, worker));
    return record(scope, attempt, { phase: "closed", ...(worker && { progress: { spent: worker.record.id } }) });
  }
  const isDone = findItem(board, attempt.task)?.state === "done";
  for (
    const one of attemptsAt(board, attempt.task).filter(({ id }) => id === attempt.id || (isDone && id < attempt.id))
  ) {
    await removeAll(scope, one).catch((error) => {
      if (context.signal.aborted || !(error instanceof AgentgridError) || error instanceof TmuxError) throw error;
      log(scope, { kind: "note", task: attempt.task, text: `Its worktree is kept: ${error.message}` });
    });
  }
  record(scope, attempt, { phase: "closed" });
}

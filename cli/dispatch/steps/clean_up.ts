// Ends an attempt's agent. Of a finished task nothing is left but what had to be saved.
import { findItem } from "../../board/items.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { TmuxError } from "../../platform/tmux/client.ts";
import { worktreeById } from "../../platform/worktree_records.ts";
import { lockAgents } from "../../terminal/registry/agents.ts";
import { discardAttempt, type OnSaved } from "../../worktrees/discard.ts";
import { log } from "../apply.ts";
import { attemptsAt } from "../attempts.ts";
import type { Attempt } from "../policy/state.ts";
import { dropRefs, isStillFollowed, leaveRemote } from "../pulls/clean_up.ts";
import { record, type Scope } from "./scope.ts";
import { countWorker, stopWorker, workerOf } from "./workers.ts";

export function noteSaved(scope: Scope, { task }: Attempt): OnSaved {
  return (note) => log(scope, { kind: "note", task, ...note });
}

async function removeAll(scope: Scope, attempt: Attempt): Promise<void> {
  const { context } = scope;
  using _registry = await lockAgents(context);
  const worker = await workerOf(context, attempt);
  const worktree = worktreeById(context.store, attempt.worktree ?? "");
  if (worker) await stopWorker(context, worker);
  await discardAttempt(context, { worker, worktree }, noteSaved(scope, attempt));
  await dropRefs(scope, attempt);
}

export async function closeAttempt(scope: Scope, attempt: Attempt): Promise<void> {
  const { context, board } = scope;
  if (!attempt.isFinished) {
    const worker = await workerOf(context, attempt);
    if (worker) await stopWorker(context, worker).then(() => countWorker(scope, attempt, worker));
    const phase = isStillFollowed(scope, attempt) ? "following" : "closed";
    return record(scope, attempt, { phase, ...(worker && { progress: { spent: worker.record.id } }) });
  }
  await leaveRemote(scope, attempt);
  const isDone = findItem(board, attempt.task)?.state === "done";
  for (
    const one of attemptsAt(board, attempt.task).filter(({ id }) => id === attempt.id || (isDone && id < attempt.id))
  ) {
    await removeAll(scope, one).catch((error) => {
      if (context.signal.aborted || !(error instanceof AgentgridError) || error instanceof TmuxError) throw error;
      const path = worktreeById(context.store, one.worktree ?? "")?.path ?? one.worktree;
      log(scope, { kind: "note", task: attempt.task, text: `Its worktree ${path} is kept: ${error.message}` });
    });
  }
  record(scope, attempt, { phase: "closed" });
}

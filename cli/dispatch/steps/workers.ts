// The agent of an attempt, in a pane or with none.
import type { Context } from "../../platform/context.ts";
import { isHeadless, sessionOf } from "../../sessions/attach.ts";
import { conversationsIn } from "../../sessions/conversations.ts";
import type { RemoteListener } from "../../sessions/remote_session.ts";
import { type AgentInfo, findAgent } from "../../terminal/registry/agents.ts";
import { killLeftovers, stopPane } from "../../terminal/windows/close.ts";
import { log } from "../apply.ts";
import type { Attempt } from "../policy/state.ts";
import { countSpending } from "../spending.ts";
import { record, type Scope } from "./scope.ts";

/** The latest agent in its worktree. Undefined until one is started, and once it is removed. */
export async function workerOf(
  context: Context,
  { worktree }: Pick<Attempt, "worktree">,
): Promise<AgentInfo | undefined> {
  return worktree === null ? undefined : await findAgent(context, worktree);
}

export function requestOf({ worktree, round }: Attempt): string {
  return `dispatch ${worktree} ${round}`;
}

export function countWorker({ context, run }: Scope, { task }: Attempt, worker: AgentInfo): Promise<void> {
  return countSpending(context, run, task, conversationsIn(context, worker));
}

/** Records what the pool of an attempt says. */
export function listenerFor(scope: Scope, attempt: Attempt): RemoteListener {
  const { task, pool } = attempt;
  return {
    onWait(why): void {
      const waits = why && `${pool}: ${why}`;
      record(scope, attempt, { progress: { waits } }, waits ? [{ kind: "waits", task, reason: waits }] : []);
    },
    onSaved(ref): void {
      const text = `Changes that were made in its worktree while its agent worked on ${pool} are saved as ${ref}`;
      log(scope, { kind: "note", task, text });
    },
  };
}

/** Ends an agent with all that it has started. Its files and its conversation stay. */
export async function stopWorker(context: Context, worker: AgentInfo, listener?: RemoteListener): Promise<void> {
  // A process guard ends all that a turn with no pane has started.
  if (isHeadless(worker)) return await sessionOf(context, worker, listener).close();
  if (worker.pane) await stopPane(context, worker.pane);
  killLeftovers(worker.ids);
}

/** For an attempt that may wait for days. Its conversation is resumed when it is needed. */
export async function restWorker(scope: Scope, attempt: Attempt): Promise<void> {
  const worker = await workerOf(scope.context, attempt);
  if (!worker) return;
  await stopWorker(scope.context, worker);
  record(scope, attempt, { progress: { spent: worker.record.id } });
}

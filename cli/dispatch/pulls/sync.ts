// Before a task starts, and before each check: finds what its work stands on, and takes in what others have pushed.
import type { Remote } from "../../forge/remote.ts";
import { pullOfBranch } from "../../platform/pull_records.ts";
import { listOf } from "../../platform/view.ts";
import { refreshPull } from "../../pull_requests/refresh.ts";
import { gitAtHome } from "../../worktrees/origin.ts";
import type { Attempt } from "../policy/state.ts";
import { promptToResolve } from "../queue/queue.ts";
import { type FullScope, record } from "../steps/scope.ts";
import { restWorker } from "../steps/workers.ts";
import { isOutage, withRemote } from "./access.ts";
import { lastFetched } from "./ground.ts";
import { type Source, stackOf } from "./stack.ts";
import type { Outcome } from "./state.ts";
import { requireWorktreeOf, restoreWorktree, takeIn } from "./worktree.ts";

/** Takes in a tip of its branch that is not the one we know. Returns the paths that conflict. */
export async function followBranch(scope: FullScope, attempt: Attempt, tip: string | undefined): Promise<string[]> {
  const { context } = scope;
  const { pushed, task, seen } = attempt;
  if (!pushed || !tip || tip === pushed.head) return [];
  const conflicts = await takeIn(context, requireWorktreeOf(context, attempt), pushed, tip);
  record(scope, attempt, { progress: { pushed: { ...pushed, head: tip, theirs: tip } } }, [
    { kind: "taken_in", task, number: seen?.number ?? null, commit: tip },
  ]);
  return conflicts;
}

async function catchUp(scope: FullScope, remote: Remote, attempt: Attempt): Promise<Outcome | undefined> {
  const { context, board } = scope;
  const { pushed } = attempt;
  if (!pushed) return undefined;
  const known = pullOfBranch(board.store, board.project, pushed.branch);
  if (!attempt.startsAnew && known?.number && (await refreshPull(context, known, remote)).pull.state !== "open") {
    return { kind: "ended" };
  }
  const conflicts = await followBranch(scope, attempt, await remote.fetch(pushed.branch));
  if (conflicts.length === 0) return undefined;
  return {
    kind: "conflict",
    reason: `it conflicts with what somebody else has pushed to its branch, in ${listOf(conflicts)}`,
    prompt: "[agentgrid] Somebody else has pushed to the branch of your pull request, and your worktree now has " +
      `their commits in it. ${promptToResolve(conflicts)}`,
  };
}

export async function syncAttempt(scope: FullScope, attempt: Attempt): Promise<void> {
  const { context, board, run: { settings }, means } = scope;
  const git = gitAtHome(context, means.origin);
  async function stand(tipOf: Source["tipOf"]): Promise<void> {
    const { onto, obstacle } = await stackOf({ board, git, base: settings.remote?.base ?? "", tipOf }, attempt);
    if (obstacle) await restWorker(scope, attempt);
    record(scope, attempt, { progress: { onto, outcome: obstacle ?? { kind: "synced" } } });
  }
  await restoreWorktree(scope, attempt);
  await withRemote(scope, async (remote) => {
    const outcome = await catchUp(scope, remote, attempt);
    if (outcome) record(scope, attempt, { progress: { outcome } });
    else await stand((branch) => remote.fetch(branch));
  }, { isPartial: !attempt.pushed }).catch((error) => {
    if (!isOutage(error) || attempt.worktree !== null) throw error;
    // Agents can work while the remote is away.
    return stand((branch) => lastFetched(context, settings, branch));
  });
}

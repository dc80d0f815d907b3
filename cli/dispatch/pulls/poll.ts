// Looks at a task's pull request, and stores what has become of it.
import type { Remote } from "../../forge/remote.ts";
import { messageOf, refusal } from "../../platform/errors.ts";
import { statOf } from "../../platform/files.ts";
import { mergeTrees } from "../../platform/git/merges.ts";
import { changesBetween } from "../../platform/git/trees.ts";
import { pullOfBranch, type PullRecord } from "../../platform/pull_records.ts";
import { worktreeById } from "../../platform/worktree_records.ts";
import { refreshPull, requireForge } from "../../pull_requests/refresh.ts";
import { gitAtHome } from "../../worktrees/origin.ts";
import type { Attempt } from "../policy/state.ts";
import { firstLine } from "../policy/transitions.ts";
import { type FullScope, record } from "../steps/scope.ts";
import { isOutage, withRemote } from "./access.ts";
import { lookAt, newsIn } from "./look.ts";
import type { Pushed } from "./state.ts";
import { followBranch } from "./sync.ts";

/**
 * A forge may close a request when the branch that it goes into is deleted, and reopens none without that branch. So the
 * branch is put back for as long as that takes. False if this is not why it was closed.
 */
async function reopen(scope: FullScope, remote: Remote, attempt: Attempt, own: PullRecord): Promise<boolean> {
  const { context, board: { store, project }, run } = scope;
  const known = pullOfBranch(store, project, attempt.onto?.base ?? "");
  if (!own.number || !known?.number) return false;
  if (!attempt.isReopening && (own.state !== "closed" || attempt.seen?.state === "closed")) return false;
  const { pull: parent } = await refreshPull(context, known, remote);
  if (!attempt.isReopening) {
    if (parent.state !== "merged" || own.base !== parent.branch || await remote.tipOf(parent.branch)) return false;
    record(scope, attempt, { progress: { isReopening: true } });
  }
  const forge = requireForge(remote);
  let pull = await forge.pull(own.number);
  // Its branch has this commit in it, so nothing new is published.
  const commit = known.pushed ?? parent.head;
  if (pull.state === "closed") {
    await remote.push({ branch: parent.branch, commit, expect: null, skipsHooks: true });
    pull = await forge.updatePull(pull, { state: "open" });
  }
  if (pull.base === parent.branch) await forge.updatePull(pull, { base: run.settings.remote?.base ?? parent.base });
  await remote.deleteBranch(parent.branch, commit);
  record(scope, attempt, { progress: { isReopening: false } });
  return true;
}

/** For a request that has merged. */
async function isStranded(scope: FullScope, remote: Remote, own: PullRecord, { onto, head }: Pushed): Promise<boolean> {
  const { context, board: { store, project }, run, means } = scope;
  const known = own.base !== run.settings.remote?.base && pullOfBranch(store, project, own.base);
  const parent = known && known.number && (await refreshPull(context, known, remote)).pull;
  if (!parent || parent.state !== "merged" || !parent.mergedAs || !own.merged_as) return false;
  const git = gitAtHome(context, means.origin);
  if (await remote.fetch(parent.branch)) return !await git.isAncestor(own.merged_as, parent.head);
  // The commits went with the branch, so only the files can tell.
  await remote.fetch(parent.base);
  if (!await git.commitOf(parent.mergedAs)) return false;
  const { tree, isClean } = await mergeTrees(git, { base: onto, ours: parent.mergedAs, theirs: head });
  return isClean && (await changesBetween(git, parent.mergedAs, tree)).length > 0;
}

async function poll(scope: FullScope, remote: Remote, attempt: Attempt): Promise<void> {
  const { store, project } = scope.board;
  const { pushed, task, isBlocked, worktree } = attempt;
  const known = pullOfBranch(store, project, pushed?.branch ?? "");
  if (!pushed || !known) throw refusal("no_pull_request", "It has no pull request on record", "Have it tried afresh.");
  let seen = await lookAt(scope, remote, known, attempt);
  if (await reopen(scope, remote, attempt, known)) seen = await lookAt(scope, remote, known, attempt);
  if (seen.state === "merged") seen.isStranded = await isStranded(scope, remote, known, pushed);
  // A blocked task's worktree may hold work that a person wants to read as it is. One that is gone catches up later.
  const path = !isBlocked && worktreeById(store, worktree ?? "")?.path;
  if (seen.state === "open" && seen.head !== pushed.head && path && statOf(path)) {
    await followBranch(scope, attempt, await remote.fetch(pushed.branch));
  }
  record(
    scope,
    attempt,
    { progress: { seen, polledAt: Date.now(), lookError: undefined } },
    newsIn(attempt.seen, seen, task),
  );
}

/** A request that cannot be read is no fault of its task. It is said once, and tried again. */
export async function pollAttempt(scope: FullScope, attempt: Attempt): Promise<void> {
  await withRemote(scope, (remote) => poll(scope, remote, attempt)).catch((error) => {
    if (scope.context.signal.aborted || isOutage(error)) throw error;
    const lookError = firstLine(messageOf(error));
    const note = {
      kind: "note",
      task: attempt.task,
      text: `Its pull request cannot be followed: ${lookError}`,
    } as const;
    record(
      scope,
      attempt,
      { progress: { polledAt: Date.now(), lookError } },
      lookError === attempt.lookError ? [] : [note],
    );
  });
}

// Asks the forge how a pull request stands, stores that, and has its task follow it.
import { attemptAt } from "../board/attempts.ts";
import { addNote, changeItem } from "../board/changes.ts";
import { findItem } from "../board/items.ts";
import { type Ci, type Forge, ForgeError, type Pull } from "../forge/forge.ts";
import { openNamedRemote, type Remote } from "../forge/remote.ts";
import type { Context } from "../platform/context.ts";
import { boardLocks } from "../platform/dispatch_records.ts";
import { isElected } from "../platform/election.ts";
import { Git } from "../platform/git/client.ts";
import { tryMerges } from "../platform/git/merges.ts";
import { mainWorkTreeOf } from "../platform/git/repository.ts";
import { changePull, pullById, pullOfBranch, type PullRecord } from "../platform/pull_records.ts";
import type { Store } from "../platform/store/store.ts";
import { changeWorktree, worktreeById } from "../platform/worktree_records.ts";
import { discardMerged } from "../worktrees/discard.ts";

const CLOSED = "its pull request was closed";

export interface Refreshed {
  record: PullRecord;
  pull: Pull;
  ci: Ci;
}

/** For a remote that was a forge when its pull request was opened. */
export function requireForge({ forge, name }: Remote): Forge {
  if (forge) return forge;
  throw new ForgeError("unreachable", `${name} does not answer as the forge that it was`, {
    hint: "Check the connection, and the login for it.",
  });
}

export function recordPull(store: Store, record: PullRecord, pull: Pull): PullRecord {
  const now = Date.now();
  const isSameHead = pull.head === record.head;
  return changePull(store, record, {
    number: pull.number,
    url: pull.url,
    base: pull.base,
    state: pull.state,
    is_draft: Number(pull.isDraft),
    has_conflicts: Number(pull.hasConflicts ?? (isSameHead && record.has_conflicts)),
    head: pull.head,
    ci: isSameHead ? record.ci : "none",
    merged_as: pull.mergedAs,
    checked_at: now,
    asked_at: now,
    error: null,
  });
}

function folderOf(store: Store, { repository, worktree }: PullRecord): string {
  return worktreeById(store, worktree ?? "")?.checkout ?? mainWorkTreeOf(repository) ?? repository;
}

/** Where the forge does not say, git is asked. */
async function conflictsOf(git: Git, remote: Remote, { base, branch }: Pull): Promise<boolean | null> {
  const [ours, theirs] = [await remote.fetch(base), await remote.fetch(branch)];
  return ours && theirs ? !(await tryMerges(git, [[ours, theirs]]))[0]?.isClean : null;
}

/** A dispatcher that is at work on the task moves it itself. Returns whether the task has been finished. */
function moveTask(context: Context, record: PullRecord): boolean {
  const { store } = context;
  const { repository: project, task, state, number, url, base, remote, merged_as } = record;
  const board = { store, project };
  const hasDispatcher = isElected(boardLocks(context, project));
  return store.transaction(() => {
    const [item, attempt] = [findItem(board, task ?? ""), attemptAt(board, task ?? "")];
    const isOpen = attempt !== undefined && attempt.phase !== "closed";
    if (!item || (attempt && attempt.worktree !== record.worktree) || (isOpen && hasDispatcher)) return false;
    // Its dispatch opens it again if it was closed with its base, or merged there too late to reach the real base.
    const isStacked = isOpen && pullOfBranch(store, project, base) !== undefined;
    if (state === "closed" && item.state === "review" && !isStacked) {
      changeItem(board, item, { state: "blocked", reason: `${CLOSED}: ${url}` });
    }
    if (state === "open" && item.state === "blocked" && item.reason?.startsWith(CLOSED)) {
      changeItem(board, item, { state: "review" });
    }
    if (state !== "merged" || isStacked || item.state === "done" || (attempt && item.state === "doing")) return false;
    if (attempt) store.update("task_attempts", { merged_as }, { id: attempt.id });
    changeItem(board, item, { state: "done" });
    addNote(board, item.id, "agentgrid", `#${number} was merged into ${remote}/${base}: ${url}`);
    return true;
  });
}

/** Has the worktree and the task follow their pull request. It can be repeated. */
async function follow(context: Context, record: PullRecord): Promise<void> {
  const { state, work, merged_as } = record;
  const worktree = worktreeById(context.store, record.worktree ?? "");
  // So that the same work is not merged again, also after a squash.
  if (worktree && state === "merged" && work && worktree.squashed_as !== merged_as) {
    changeWorktree(context.store, worktree, {
      squashed: work,
      squashed_as: merged_as,
      merged_at: Date.now(),
      purpose: null,
    });
  }
  if (record.task && moveTask(context, record) && worktree) await discardMerged(context, worktree);
}

/** The record must have a number. */
export async function refreshPull(context: Context, record: PullRecord, given?: Remote): Promise<Refreshed> {
  const { store } = context;
  const git = new Git(context, folderOf(store, record));
  const remote = given ?? await openNamedRemote(context, git.folder, record.remote);
  const forge = requireForge(remote);
  const { pushed } = Object.assign(record, pullById(store, record.id));
  const said = await forge.pull(record.number ?? 0);
  const isOpen = said.state === "open";
  const lags = isOpen && said.head !== pushed && await remote.tipOf(said.branch) === pushed;
  const pull = lags || !isOpen
    ? { ...said, hasConflicts: isOpen ? null : false }
    : { ...said, hasConflicts: said.hasConflicts ?? await conflictsOf(git, remote, said) };
  const ci: Ci = lags ? { state: "pending", checks: [] } : await forge.ci(pull.head).catch((error) =>
    // Its end is seen also by a login that may not read CI.
    !isOpen && error?.fault === "refused" ? { state: record.ci, checks: [] } : Promise.reject(error)
  );
  store.transaction(() => {
    // A push meanwhile has made all this old.
    if (Object.assign(record, pullById(store, record.id)).pushed !== pushed) return;
    recordPull(store, record, lags && pushed ? { ...pull, head: pushed } : pull);
    changePull(store, record, { ci: ci.state });
  });
  await follow(context, record);
  return { record, pull, ci };
}

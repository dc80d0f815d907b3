// The worktree in which a job's agent works.
import type { Context } from "../platform/context.ts";
import { unlessMissing } from "../platform/files.ts";
import { type Worktree, worktreeById } from "../platform/worktree_records.ts";
import type { TurnRequest, Work } from "../pools/protocol.ts";
import { standOn } from "../pools/put_work.ts";
import { backgroundStore } from "../sessions/headless_store.ts";
import { markRemoved } from "../terminal/panes/records.ts";
import { SetUpError } from "../worktrees/commands.ts";
import { deleteWorktree } from "../worktrees/delete.ts";
import { makeWorktree } from "../worktrees/make.ts";
import { gitAtHome } from "../worktrees/origin.ts";
import { NO_PROJECT } from "../worktrees/project.ts";

export interface Workspace {
  worktree: Worktree;
  /** How the set-up has failed on files that an agent has changed, which that agent is then told. */
  setUpFailure?: string;
}

/** `commit` has the files of `work`. The set-up runs on those, and what it adds to them is not taken for work. */
export async function makeWorkspace(
  context: Context,
  { id, cache, commit, work }: { id: string; cache: string; commit: string; work: Work },
  { setup, checkLimitMs, isUnchanged }: TurnRequest,
): Promise<Workspace> {
  async function make(setup: string | undefined): Promise<Workspace> {
    const start = { repository: cache, checkout: cache, base: null, base_commit: commit };
    const project = { ...NO_PROJECT, setup, checkLimitMs, withholdsTokens: true };
    await using draft = await makeWorktree(context, start, { id, project });
    draft.keep();
    await standOn(context, draft.worktree.path, work.parents);
    return { worktree: draft.worktree };
  }
  try {
    return await make(setup);
  } catch (error) {
    if (isUnchanged || !(error instanceof SetUpError)) throw error;
    return { ...await make(undefined), setUpFailure: error.message };
  }
}

/** Nothing is saved, since the work is in the job's reports. The agent's own transcript stays. */
export async function clearWorkspaces(context: Context, ids: readonly string[]): Promise<void> {
  for (const id of ids) {
    const worktree = worktreeById(context.store, id);
    if (worktree) {
      await deleteWorktree(context, worktree);
      await gitAtHome(context, worktree).attempt(["update-ref", "-d", `refs/heads/${worktree.branch}`]);
    }
    backgroundStore(context, id).remove();
    unlessMissing(() => Deno.removeSync(context.state.agentFolder(id), { recursive: true }));
  }
  markRemoved(context.store, ids);
}

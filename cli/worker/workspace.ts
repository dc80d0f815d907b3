// The worktree in which a job's agent works.
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { unlessMissing } from "../platform/files.ts";
import { type Worktree, worktreeById } from "../platform/worktree_records.ts";
import type { TurnRequest, Work } from "../pools/protocol.ts";
import { standOn } from "../pools/put_work.ts";
import { backgroundStore } from "../sessions/headless_store.ts";
import { markRemoved } from "../terminal/panes/records.ts";
import { endOf, SetUpError } from "../worktrees/commands.ts";
import { deleteWorktree } from "../worktrees/delete.ts";
import { makeWorktree, setUpLate } from "../worktrees/make.ts";
import { gitAtHome } from "../worktrees/origin.ts";
import { NO_PROJECT } from "../worktrees/project.ts";

const SAID_LINES = 3;

export interface Workspace {
  worktree: Worktree;
  /** How the set-up has failed on files that an agent has changed, which that agent is then told. */
  setUpFailure?: string;
}

async function removeWorktree(context: Context, worktree: Worktree): Promise<void> {
  await deleteWorktree(context, worktree);
  await gitAtHome(context, worktree).attempt(["update-ref", "-d", `refs/heads/${worktree.branch}`]);
}

/** `commit` has the files of `work`. The set-up runs on those, and what it adds to them is not taken for work. */
export async function makeWorkspace(
  context: Context,
  { id, cache, commit, work }: { id: string; cache: string; commit: string; work: Work },
  { setup, checkLimitMs, isUnchanged }: Pick<TurnRequest, "setup" | "checkLimitMs" | "isUnchanged">,
): Promise<Workspace> {
  async function make(): Promise<Worktree> {
    const start = { repository: cache, checkout: cache, base: null, base_commit: commit };
    await using draft = await makeWorktree(context, start, { id, project: undefined });
    draft.keep();
    await standOn(context, draft.worktree.path, work);
    return draft.worktree;
  }
  const worktree = await make();
  try {
    await setUpLate(context, worktree, { ...NO_PROJECT, setup, checkLimitMs, withholdsTokens: true });
    return { worktree };
  } catch (error) {
    if (!(error instanceof SetUpError)) throw error;
    // The log and the report show one line, and the cause is in the output.
    const said = error.result.output.trim().split("\n").slice(-SAID_LINES).join(" ") || error.command;
    if (isUnchanged) {
      const hint = "Install there what `worktree.setup` needs, or leave that pool out.";
      throw new AgentgridError("setup_failed", `the set-up ${endOf(error.result)}: ${said}`, { hint });
    }
    await removeWorktree(context, worktree);
    return { worktree: await make(), setUpFailure: error.message };
  }
}

/** Nothing is saved, since the work is in the job's reports. The agent's own transcript stays. */
export async function clearWorkspaces(context: Context, ids: readonly string[]): Promise<void> {
  for (const id of ids) {
    const worktree = worktreeById(context.store, id);
    try {
      if (worktree) await removeWorktree(context, worktree);
    } catch (error) {
      // One that git will not remove is left for `gc` to report. An error here would take the whole pool for down.
      if (!(error instanceof AgentgridError)) throw error;
    }
    backgroundStore(context, id).remove();
    unlessMissing(() => Deno.removeSync(context.state.agentFolder(id), { recursive: true }));
  }
  markRemoved(context.store, ids);
}

// Removes all that is left of an attempt at a task: its worktree, its branch and its agents' records.
import { attemptsWith } from "../board/attempts.ts";
import { addNote } from "../board/changes.ts";
import type { Context } from "../platform/context.ts";
import { messageOf, refusal } from "../platform/errors.ts";
import { unlessMissing } from "../platform/files.ts";
import { looseTipOf } from "../platform/git/repository.ts";
import { isWithin } from "../platform/paths.ts";
import { ProcessTable } from "../platform/processes/table.ts";
import { branchNowOf, type Worktree, worktreeById } from "../platform/worktree_records.ts";
import { backgroundStore } from "../sessions/headless_store.ts";
import { markRemoved } from "../terminal/panes/records.ts";
import { type AgentInfo, findAgent, lockAgents } from "../terminal/registry/agents.ts";
import { keepTaskLog } from "../terminal/registry/log_reader.ts";
import { checkDeletable, deleteFolder, forgetWorktree } from "./delete.ts";
import { gitAtHome } from "./origin.ts";
import { requireUnused } from "./remove.ts";
import { describeSaved, type Saved, saveWork } from "./unsaved.ts";

/** Is told where work was saved, before that is deleted. */
export type OnSaved = (note: { text: string; saved?: Saved }) => void;

/** Deletes the branch that was made for a worktree. Commits that the base lacks are kept under a ref first. */
async function deleteBranch(context: Context, worktree: Worktree, onSaved: OnSaved): Promise<void> {
  const { id, repository, branch, base, squashed, base_commit } = worktree;
  const git = gitAtHome(context, worktree);
  const ref = `refs/heads/${branch}`;
  const head = looseTipOf(repository, branch) ?? await git.commitOf(ref);
  if (!head) return;
  if (head !== squashed && head !== base_commit && !(base && await git.isAncestor(head, `refs/heads/${base}`))) {
    const saved = `refs/agentgrid/saved/${id}-${head.slice(0, 12)}`;
    await git.run(["update-ref", "--create-reflog", saved, head]);
    onSaved({ text: `The commits of ${branch} that were not merged are saved as ${saved}` });
  }
  await git.run(["update-ref", "-d", ref, head]);
}

/** The branch that its agent has made and is on. One that is older, or that follows a remote's, may be the user's. */
async function agentsOwnBranch(context: Context, worktree: Worktree): Promise<string | undefined> {
  const branch = branchNowOf(worktree);
  if (!branch || branch === worktree.branch || worktree.prepared_at === null) return undefined;
  const git = gitAtHome(context, worktree);
  const ref = `refs/heads/${branch}`;
  const [upstream, log] = await Promise.all([
    git.line(["for-each-ref", "--format=%(upstream)", ref]),
    git.attempt(["log", "-g", "--no-show-signature", "--date=unix", "--format=%gd %gs", ref, "--"]),
  ]);
  const [, seconds, message] = /@\{(\d+)\} (.*)\n$/.exec(log.stdout) ?? [];
  const isNew = message === "agentgrid: new" ||
    (message?.startsWith("branch: Created") && Number(seconds) >= Math.floor(worktree.prepared_at / 1000));
  return isNew && !upstream ? branch : undefined;
}

export async function discardWorktree(context: Context, worktree: Worktree, onSaved: OnSaved): Promise<void> {
  checkDeletable(context, worktree);
  const saved = await saveWork(context, worktree, { losesNothing: true });
  if (saved) onSaved({ text: describeSaved(saved).join("\n"), saved });
  const own = await agentsOwnBranch(context, worktree);
  await deleteFolder(context, worktree);
  if (own) await deleteBranch(context, { ...worktree, branch: own }, onSaved);
  // The record goes last, so that a repeat after a crash still finds the branch.
  await deleteBranch(context, worktree, onSaved);
  forgetWorktree(context, worktree);
}

/** The caller holds `lockAgents`, and the worker has ended. Throws if anything else works in the worktree. */
export async function discardAttempt(
  context: Context,
  { worker, worktree }: { worker: AgentInfo | undefined; worktree: Worktree | undefined },
  onSaved: OnSaved,
): Promise<void> {
  const ids = worker?.ids ?? [];
  if (worktree) {
    await requireUnused(context, worktree, ids);
    await discardWorktree(context, worktree, onSaved);
  }
  keepTaskLog(context, ids);
  for (const id of ids) {
    backgroundStore(context, id).remove();
    unlessMissing(() => Deno.removeSync(context.state.agentFolder(id), { recursive: true }));
  }
  markRemoved(context.store, ids);
}

/** A person may have resumed the agent, or gone into its folder to read or mend the work. */
function requireLeftAlone({ cwd }: Context, { path }: Worktree, worker: AgentInfo | undefined): void {
  const { source } = new ProcessTable();
  // Without /proc, each process costs a run of lsof, so only those at a terminal are looked at.
  const processes = source.all().filter(({ foregroundGroup }) => Deno.build.os === "linux" || foregroundGroup > 0);
  const isInUse = (worker && (worker.endedAt === null || worker.pane)) || isWithin(cwd, path) ||
    processes.some(({ pid }) => isWithin(source.folder(pid) ?? "/", path));
  if (isInUse) throw refusal("still_running", "it is in use", "Leave it first.");
}

/**
 * Removes every attempt at the task that a person has finished by merging `merged`. The base has moved, so nothing
 * here fails. Returns what the person should know, which is also noted with the task.
 */
export async function discardMerged(context: Context, merged: Worktree): Promise<string[]> {
  const notes: string[] = [];
  for (const { project, task, worktree: id } of attemptsWith(context.store, merged.id)) {
    const worktree = id === merged.id ? merged : worktreeById(context.store, id);
    if (!worktree) continue;
    try {
      using _registry = await lockAgents(context);
      const worker = await findAgent(context, id);
      requireLeftAlone(context, worktree, worker);
      await discardAttempt(context, { worker, worktree }, ({ text }) => {
        notes.push(text);
        addNote({ store: context.store, project }, task, "agentgrid", text);
      });
    } catch (error) {
      notes.push(`Its worktree ${worktree.path} is kept: ${messageOf(error)}. To remove it: agentgrid rm ${id}`);
    }
  }
  return notes;
}

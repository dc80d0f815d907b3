import { type Context, forCleanUp } from "../platform/context.ts";
import { isDispatched } from "../platform/dispatch_records.ts";
import { AgentgridError, refusal } from "../platform/errors.ts";
import { statOf, unlessMissing } from "../platform/files.ts";
import { tryMerges } from "../platform/git/merges.ts";
import { isWithin } from "../platform/paths.ts";
import { SHELL_NAME } from "../platform/shell.ts";
import { rowFormat } from "../platform/tmux/client.ts";
import { listOf } from "../platform/view.ts";
import { branchNowOf, type Worktree } from "../platform/worktree_records.ts";
import { openPrompts } from "../terminal/delivery/prompts.ts";
import { refuseSelf } from "../terminal/leads/guards.ts";
import type { Pane } from "../terminal/panes/listing.ts";
import { markRemoved } from "../terminal/panes/records.ts";
import { type AgentInfo, agentsInWorktree, isInUse, isListed } from "../terminal/registry/agents.ts";
import { isFollowed } from "../terminal/status/observation.ts";
import { stopPane } from "../terminal/windows/close.ts";
import { checkDeletable, deleteWorktree } from "./delete.ts";
import { mergedAmong } from "./merged.ts";
import { gitAtHome } from "./origin.ts";
import { describeUnsaved, type Saved, saveWork } from "./unsaved.ts";

const FOLDERS = rowFormat({ id: "pane_id", cwd: "pane_current_path", command: "pane_current_command" });

export interface Removal {
  id: string;
  label: string;
  worktree: string | null;
  /** False where other agents still have it. */
  worktree_removed: boolean;
  branch: string | null;
  saved: Saved | null;
  /** What became of the worktree and its branch, in words. */
  notes: string[];
}

async function branchNote(
  context: Context,
  worktree: Worktree,
  { isMerged, hasSavedWork }: { isMerged: boolean; hasSavedWork: boolean },
): Promise<string> {
  const { repository, branch, base } = worktree;
  if (!statOf(repository)) return `Its repository ${worktree.checkout} is gone.`;
  const git = gitAtHome(context, worktree);
  const [head, tip] = await Promise.all([
    git.commitOf(`refs/heads/${branch}`),
    base && git.commitOf(`refs/heads/${base}`),
  ]);
  if (!head) return `The branch ${branch} is no longer there.`;
  if (!tip) return `The branch ${branch} is kept.`;
  // To say that the base has all of the branch would read as if it had the saved work too.
  const withoutSaved = `The branch ${branch} is kept, but neither it nor ${base} has the work that was saved.`;
  if (await git.isAncestor(head, tip)) {
    return hasSavedWork ? withoutSaved : `The branch ${branch} is kept; it has nothing that ${base} lacks.`;
  }
  const [trial] = isMerged ? [] : await tryMerges(git, [[tip, head]]).catch(() => []);
  const isSquashed = isMerged || (trial?.isClean && trial.tree === await git.line(["rev-parse", `${tip}^{tree}`]));
  if (isSquashed && hasSavedWork) return withoutSaved;
  return `The branch ${branch} is kept; its work is ${
    isSquashed ? `in ${base}, under other commits` : `not in ${base} yet`
  }.`;
}

/** Other panes that are running a program in the worktree's folder. */
async function otherPanesIn(context: Context, { path }: Worktree, own: Pane | undefined): Promise<string[]> {
  const panes = await context.tmux.list(["list-panes", "-a"], FOLDERS);
  return panes.filter(({ id, cwd, command }) =>
    id !== own?.id && id !== context.tmux.callerPane && isWithin(cwd, path) && !SHELL_NAME.test(command)
  ).map(({ id, command }) => `${command} in pane ${id}`);
}

/** Throws if anything but the agent with these ids works in a worktree. */
export async function requireUnused(context: Context, worktree: Worktree, ids: readonly string[]): Promise<void> {
  const others = context.store.all<{ id: string; label: string }>(
    `SELECT agents.id, label FROM agents JOIN programs ON programs.id = program_id
     WHERE removed_at IS NULL AND instr(cwd || '/', ?) = 1`,
    `${worktree.path}/`,
  ).filter(({ id }) => !ids.includes(id)).map(({ label }) => label);
  const users = [...others, ...await otherPanesIn(context, worktree, undefined)];
  if (users.length > 0) {
    throw refusal("still_running", `${worktree.path} is used by ${listOf(users)}`, "End that first.");
  }
}

/** A plain command has no turns to tell by, so only a known agent or a shell can be seen to be busy. */
function hasWorkUnderWay(context: Context, { observation, status, record }: AgentInfo): boolean {
  const canTell = observation && (isFollowed(observation) || observation.foreground.kind === "shell");
  return status === "needs-input" || observation?.isCutShort || (canTell && status === "running") ||
    openPrompts(context).some(({ agent_id, state }) => agent_id === record.id && state === "queued");
}

/** Removes an agent's pane, log and record and, if it is the last in a worktree, that too. */
export async function remove(
  context: Context,
  agent: AgentInfo,
  registry: readonly AgentInfo[],
  { force, dropsIgnored = force }: {
    force: boolean; /** Deletes ignored files that cannot be kept. */
    dropsIgnored?: boolean;
  },
): Promise<Removal> {
  const { label, record, observation, endedAt } = agent;
  const others = agent.worktree
    ? agentsInWorktree(registry, agent.worktree).filter((other) => other !== agent && isListed(other))
    : [];
  const worktree = others.length === 0 ? agent.worktree : undefined;
  const refuse = (code: string, why: string, hint: string): never => {
    throw new AgentgridError(code, `${label} ${why}`, { hint: `${hint} Nothing was removed.` });
  };
  if (observation) refuseSelf(context, [observation.pane], "remove");
  const { isHeadless, remote } = record.program.traits;
  // A race that was killed leaves its agents on their pools.
  if (endedAt === null && remote && !isDispatched(context.store, agent.worktree?.id ?? "")) {
    if (!force) refuse("still_running", `is still running on ${remote.pool}`, "Pass --force, which stops it.");
    const { warnings } = await (await import("../sessions/stopping.ts")).stopPaneless(context, agent, "close");
    for (const warning of warnings) context.notice?.(warning);
    return await remove(context, { ...agent, endedAt: Date.now() }, registry.filter((other) => other !== agent), {
      force,
      dropsIgnored,
    });
  }
  if (endedAt === null && isHeadless) {
    refuse(
      "still_running",
      "is running for a dispatch",
      `Stop it with \`agentgrid kill ${record.id}\`, or the whole run with \`agentgrid dispatch stop\`.`,
    );
  }
  if (endedAt === null && !observation) refuse("still_running", "is running on another tmux server", "Stop it there.");
  const isMerged = agent.worktree !== undefined && (await mergedAmong(context, [agent.worktree])).size > 0;
  if (!force) {
    const otherPanes = worktree ? await otherPanesIn(context, worktree, observation?.pane) : [];
    const isBusy = endedAt === null
      ? !isMerged || hasWorkUnderWay(context, agent)
      : observation?.pane.id !== context.tmux.callerPane && isInUse(context, agent);
    if (isBusy) {
      const why = endedAt !== null
        ? "has ended, but its pane is in use"
        : hasWorkUnderWay(context, agent)
        ? "is still at work"
        : `is still open${agent.worktree ? ", and is not merged" : ""}`;
      refuse("still_running", why, `Close it with \`agentgrid kill ${record.id}\`, or pass --force.`);
    }
    if (otherPanes.length > 0) {
      refuse("still_running", `has ${listOf(otherPanes)} in its worktree`, "End that, or pass --force.");
    }
  }
  if (worktree) checkDeletable(context, worktree);
  // Whatever would keep its work from being saved is found before the agent is stopped.
  const unsaved = worktree && await describeUnsaved(context, worktree, { willSave: force });
  if (!force && unsaved?.work.length) {
    refuse(
      "unsaved_work",
      `has ${unsaved.work.join(" and ")}`,
      "Merge or commit it, or pass --force, which saves it first.",
    );
  }
  if (unsaved?.notKept && !dropsIgnored) {
    refuse("unsaved_work", `has ${unsaved.notKept}`, "Move out what you need, or pass --force, which deletes those.");
  }

  const leftovers = worktree ? agentsInWorktree(registry, worktree).filter((other) => other !== agent) : [];
  for (const { observation } of [...leftovers, agent]) if (observation) await stopPane(context, observation.pane);
  const notes = others.length > 0 ? [`The worktree stays, for ${listOf(others.map(({ label }) => label))}.`] : [];
  const branch = agent.worktree ? branchNowOf(agent.worktree) : null;
  let saved: Saved | undefined;
  if (worktree) {
    notes.push(statOf(worktree.path) ? `Deleted ${worktree.path}` : `${worktree.path} had been deleted already.`);
    // An agent can have written more as it was stopped.
    saved = await saveWork(context, worktree);
    // The rest cannot be cancelled, or nobody would be told where the work was saved.
    const recover = saved?.recover;
    await deleteWorktree(forCleanUp(context), worktree).catch((error) => {
      if (!recover || !(error instanceof AgentgridError)) throw error;
      throw new AgentgridError(error.code, error.message, { hint: `Its work was saved. To get it back: ${recover}` });
    });
    notes.push(
      await branchNote(forCleanUp(context), { ...worktree, branch }, { isMerged, hasSavedWork: !!saved?.ref }),
    );
  }
  const ids = [...leftovers, agent].flatMap(({ ids }) => ids);
  markRemoved(context.store, ids);
  for (const id of ids) unlessMissing(() => Deno.removeSync(context.state.agentFolder(id), { recursive: true }));
  return {
    id: record.id,
    label,
    worktree: agent.worktree?.path ?? null,
    worktree_removed: worktree !== undefined,
    branch,
    saved: saved ?? null,
    notes,
  };
}

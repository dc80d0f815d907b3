import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { isDispatched } from "../platform/dispatch_records.ts";
import { AgentgridError } from "../platform/errors.ts";
import { headMovedAt } from "../platform/git/repository.ts";
import { tryLock } from "../platform/locks.ts";
import { defineOperation } from "../platform/operation.ts";
import { warningOf, withWarnings } from "../platform/view.ts";
import { allWorktrees, registrationOf, type Worktree, worktreeById } from "../platform/worktree_records.ts";
import { sweepJobs, wordsForLateWork, wordsForLeftovers } from "../pools/sweep.ts";
import { loadConfig } from "../settings/config.ts";
import { type AgentInfo, isListed, listAgents, lockAgents } from "../terminal/registry/agents.ts";
import { deleteWorktree } from "./delete.ts";
import { creationLock } from "./make.ts";
import { removeOldRecords } from "./old_records.ts";
import { remove } from "./remove.ts";
import { describeSaved, type Saved, saveWork } from "./unsaved.ts";

interface Collected {
  id: string;
  label: string;
  worktree: string | null;
}

interface Collection {
  removed: (Collected & { saved: Saved | null })[];
  /** Those that are old enough, and why each stays. */
  kept: (Collected & { reason: string })[];
  warning?: string;
}

/** False if there is nothing to report. */
type Outcome = false | { saved: Saved | null };

/** The user may have gone on committing in the worktree after the agent ended. */
function lastUsedAt({ endedAt, worktree }: AgentInfo): number {
  return Math.max(endedAt ?? Infinity, worktree ? headMovedAt(registrationOf(worktree) ?? worktree.path) : 0);
}

/** Removes a worktree whose creating process was killed before it had an agent, or before its check ended. */
async function removeAbandoned(context: Context, worktree: Worktree): Promise<Outcome> {
  using held = tryLock(creationLock(context, worktree.id));
  if (!held) return false;
  Deno.removeSync(creationLock(context, worktree.id));
  // The creating process may have finished since the agent registry was read.
  if (context.store.get("SELECT 1 FROM agents WHERE id = ? AND removed_at IS NULL", worktree.id)) return false;
  if (!worktreeById(context.store, worktree.id)) return false;
  const saved = worktree.branch ? await saveWork(context, worktree) : undefined;
  await deleteWorktree(context, worktree);
  return { saved: saved ?? null };
}

export default defineOperation({
  effect: "destructive",
  details:
    "It takes those that finished longer ago than the setting `remove_duration_days` (default 30d), as `rm` would. " +
    "Branches are kept, and so is any worktree with unsaved work. `dash` runs it at its start and daily.",
  input: z.object({}),

  async run(context): Promise<Collection> {
    const { keptForMs } = await loadConfig(context);
    using _lock = await lockAgents(context);
    let registry = await listAgents(context);
    const collection: Collection = { removed: [], kept: [] };
    async function attempt(item: Collected, work: () => Promise<Outcome>): Promise<void> {
      try {
        const outcome = await work();
        if (outcome) collection.removed.push({ ...item, ...outcome });
      } catch (error) {
        if (!(error instanceof AgentgridError)) throw error;
        collection.kept.push({ ...item, reason: error.message });
      }
    }

    for (
      const worktree of allWorktrees(context.store).filter((one) =>
        !registry.some(({ worktree }) => worktree?.id === one.id)
      )
    ) {
      const item = { id: worktree.id, label: worktree.branch ?? "(a check)", worktree: worktree.path };
      await attempt(item, () => removeAbandoned(context, worktree));
    }
    // A pane that shows how a plain grid's command ended is the user's to close.
    const old = registry.filter((agent) =>
      Date.now() - lastUsedAt(agent) >= keptForMs &&
      (agent.worktree ? !isDispatched(context.store, agent.worktree.id) : !agent.observation)
    );
    for (
      const agent of old.filter(({ observation }) => !observation || observation.pane.id !== context.tmux.callerPane)
    ) {
      await attempt({ id: agent.record.id, label: agent.label, worktree: agent.worktree?.path ?? null }, async () => {
        const { saved } = await remove(context, agent, registry, { force: false });
        registry = registry.filter((other) => other !== agent);
        return (isListed(agent) || saved !== null) && { saved };
      });
    }
    removeOldRecords(context, keptForMs);
    const late: string[] = [];
    const left = await sweepJobs(context, {
      onLate: (job, _, ref) => void late.push(...wordsForLateWork(job, ref)),
    });
    return withWarnings(collection, [...late, ...wordsForLeftovers(left)]);
  },
  present: ({ removed, kept, warning }) => [
    removed.length > 0 ? `Removed ${removed.map(({ label }) => label).join(", ")}.` : "Nothing to remove.",
    ...removed.flatMap(({ label, saved }) => (saved ? describeSaved(saved) : []).map((line) => `${label}: ${line}`)),
    ...kept.map(({ reason }) => ({ text: `Kept: ${reason}`, tone: "attention" as const })),
    ...warningOf(warning),
  ],
});

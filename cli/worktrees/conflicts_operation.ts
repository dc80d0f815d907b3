import * as z from "zod/mini";
import { defineOperation, toggle } from "../platform/operation.ts";
import { warningOf } from "../platform/view.ts";
import { allWorktrees } from "../platform/worktree_records.ts";
import { type DeliveryResult, presentResults } from "../terminal/delivery/results.ts";
import { agentsInWorktree, listAgents } from "../terminal/registry/agents.ts";
import { findCollisions, snapshotAll } from "./conflicts.ts";
import { scratchForSnapshots } from "./snapshot.ts";

interface Conflict {
  /** Two agents, or one that conflicts with `base`. */
  agent_ids: string[];
  labels: string[];
  files: string[];
  base: string | null;
}

interface Conflicts {
  conflicts: Conflict[];
  notified?: DeliveryResult[];
  warning?: string;
}

export default defineOperation({
  effect: "write",
  details: "It tries a merge of every pair of worktrees, and of each with its base, uncommitted work included. " +
    "No working tree or index is touched. Conflicts do not make it fail.",
  input: z.object({ notify: toggle("Tell both agents, once for each file") }),
  tool: { blocks: true },

  async run(context, input): Promise<Conflicts> {
    const branches = allWorktrees(context.store).filter(({ branch }) => branch);
    await using scratch = await scratchForSnapshots(context);
    const [registry, { works, failures }] = await Promise.all([
      listAgents(context),
      snapshotAll(context, branches, scratch),
    ]);
    const owned = works.filter(({ snapshot }) => agentsInWorktree(registry, snapshot.worktree).length > 0);
    const collisions = await findCollisions(context, owned, scratch);
    const conflicts = collisions.map(({ worktrees, files }) => {
      const agents = worktrees.flatMap((worktree) => agentsInWorktree(registry, worktree).slice(0, 1));
      const base = worktrees.length === 1 ? worktrees[0].base : null;
      return {
        agent_ids: agents.map(({ record }) => record.id),
        labels: agents.map(({ label }) => label),
        files,
        base,
      };
    });
    const result = { conflicts, ...(failures.length > 0 && { warning: `Some were left out. ${failures.join(". ")}` }) };
    if (!input.notify) return result;

    const { notifyAll } = await import("./conflict_notices.ts");
    const worktrees = owned.map(({ snapshot }) => snapshot.worktree);
    return { ...result, notified: await notifyAll(context, { registry, worktrees, collisions }) };
  },
  present: ({ conflicts, notified, warning }) => [
    conflicts.length === 0 ? "No conflicts." : {
      columns: ["Agent", "With", "Files"],
      rows: conflicts.map((
        { labels: [one = "", other], base, files },
      ) => [one, other ?? `its base, ${base}`, files.join(", ")]),
    },
    ...(notified?.length ? ["", ...presentResults(notified)] : []),
    ...warningOf(warning),
  ],
});

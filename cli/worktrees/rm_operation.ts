import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { AgentgridError, type ErrorReport, EXIT, usageError } from "../platform/errors.ts";
import { defineOperation, described, toggle } from "../platform/operation.ts";
import type { View } from "../platform/view.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { normalizeName } from "../terminal/panes/labels.ts";
import { type AgentInfo, isListed, listAgents, lockAgents } from "../terminal/registry/agents.ts";
import { ANY_AGENT, selectAgent } from "../terminal/registry/targets.ts";
import { KEPT_MEGABYTES } from "./ignored_files.ts";
import { mergedAmong } from "./merged.ts";
import { homeOf } from "./origin.ts";
import { type Removal, remove } from "./remove.ts";
import { describeSaved } from "./unsaved.ts";

/** For one target, the keys of its removal are at the top too. */
interface Removals extends Partial<Removal> {
  removed: Removal[];
  kept: { id: string; label: string; error: ErrorReport }[];
}

/** The merged agents of the caller's repository, or of a grid. */
async function mergedAgents(
  context: Context,
  registry: readonly AgentInfo[],
  grid: string | undefined,
): Promise<AgentInfo[]> {
  const repository = grid === undefined ? homeOf(context, context.cwd).repository : undefined;
  const meant = registry.filter((agent) =>
    isListed(agent) &&
    (grid === undefined
      ? agent.worktree?.repository === repository
      : normalizeName(agent.record.grid.name) === normalizeName(grid))
  );
  const merged = await mergedAmong(context, meant.flatMap(({ worktree }) => worktree ?? []));
  return meant.filter(({ worktree }) => worktree && merged.has(worktree.id));
}

function present({ removed, kept }: Removals): View {
  return [
    ...removed.flatMap(({ label, notes, saved }) => [
      `Removed ${label}.`,
      ...notes,
      ...(saved ? describeSaved(saved) : []).map((text) => ({ text, tone: "attention" as const })),
    ]),
    ...kept.map(({ error }) => ({ text: `Kept: ${error.message}. ${error.hint}`, tone: "bad" as const })),
    ...(removed.length + kept.length === 0 ? ["No agent here is merged."] : []),
  ];
}

export default defineOperation({
  effect: "destructive",
  details:
    "The branch is kept. It refuses a live agent that is not merged, uncommitted or untracked work, and commits " +
    `that no branch holds. Up to ${KEPT_MEGABYTES} MB of ignored files that the agent wrote are copied out first. ` +
    "A shared worktree goes with its last agent.",
  input: z.object({
    target: described(z.optional(ANY_AGENT), z.globalRegistry.get(ANY_AGENT)?.description ?? ""),
    others: described(z.optional(z.array(z.string())), "More agents"),
    merged: toggle("Remove every agent of this repository whose work is all merged"),
    force: toggle("Stop the agent, and save its work under a ref first"),
    grid: GRID,
  }),
  needsCleanUp: true,
  commandLine: {
    arguments: ["target", "others"],
    shortFlags: { f: "force" },
    examples: ["rm feat/a feat/b", "rm --merged"],
  },

  async run(context, { target, others = [], merged, force = false, grid }): Promise<Removals> {
    const targets = [target ?? [], others].flat();
    if (Boolean(merged) === targets.length > 0) {
      throw usageError(
        merged ? "--merged takes no names" : "No agent is named",
        "Name one or more, or give --merged.",
      );
    }
    using _lock = await lockAgents(context);
    let registry = await listAgents(context);
    // All are found first, since removing one changes the positions of the rest.
    const chosen = merged
      ? await mergedAgents(context, registry, grid)
      : targets.map((target) => selectAgent(context, registry, { target, grid }));
    const result: Removals = { removed: [], kept: [] };
    for (const { record: { id }, label } of new Set(chosen)) {
      if (result.removed.length > 0) registry = await listAgents(context);
      const agent = registry.find(({ record }) => record.id === id);
      try {
        if (agent) result.removed.push(await remove(context, agent, registry, { force }));
      } catch (error) {
        if (targets.length === 1 || !(error instanceof AgentgridError)) throw error;
        result.kept.push({ id, label, error: error.toJSON() });
      }
    }
    return { ...(targets.length === 1 && result.removed[0]), ...result };
  },
  present,
  exitCode: ({ kept }) => kept.length > 0 ? EXIT.failed : EXIT.ok,
});

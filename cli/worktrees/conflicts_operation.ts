import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { lock } from "../platform/locks.ts";
import { defineOperation, toggle } from "../platform/operation.ts";
import { warningOf } from "../platform/view.ts";
import { allWorktrees, type Worktree } from "../platform/worktree_records.ts";
import type { Prompt } from "../terminal/delivery/prompts.ts";
import { awaitDelivery, type DeliveryResult, presentResults } from "../terminal/delivery/results.ts";
import { send } from "../terminal/delivery/send.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import { type AgentInfo, agentsInWorktree, listAgents } from "../terminal/registry/agents.ts";
import { type Collision, findCollisions, snapshotAll } from "./conflicts.ts";
import { scratchForSnapshots } from "./snapshot.ts";
import { listOf } from "./unsaved.ts";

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

/** The conflicts of one worktree, each with its other side, which is none for the base. */
function sidesOf(
  collisions: readonly Collision[],
  { id }: Worktree,
): { other: Worktree | undefined; files: string[] }[] {
  return collisions.filter(({ worktrees }) => worktrees.some((one) => one.id === id))
    .map(({ worktrees, files }) => ({ other: worktrees.find((one) => one.id !== id), files }));
}

/** Tells a worktree's live agents of each conflicting file that they have not heard of. */
async function notify(
  context: Context,
  registry: readonly AgentInfo[],
  worktree: Worktree,
  collisions: readonly Collision[],
): Promise<Prompt[]> {
  const { store } = context;
  const keyOf = (other: string, file: string): string => `${other}/${file}`;
  const told = store.all<{ other: string; file: string }>(
    "SELECT other, file FROM conflict_notices WHERE worktree = ?",
    worktree.id,
  );
  const sides = sidesOf(collisions, worktree);
  const current = new Set(sides.flatMap(({ other, files }) => files.map((file) => keyOf(other?.id ?? "", file))));
  for (const { other, file } of told.filter(({ other, file }) => !current.has(keyOf(other, file)))) {
    store.run("DELETE FROM conflict_notices WHERE worktree = ? AND other = ? AND file = ?", worktree.id, other, file);
  }

  const known = new Set(told.map(({ other, file }) => keyOf(other, file)));
  const news = sides.map(({ other, files }) => ({
    other,
    files: files.filter((file) => !known.has(keyOf(other?.id ?? "", file))),
  }))
    .filter(({ files }) => files.length > 0);
  const listeners = agentsInWorktree(registry, worktree).flatMap(({ observation }) =>
    observation && ["agent", "command"].includes(observation.foreground.kind) &&
      observation.pane.id !== context.tmux.callerPane
      ? observation
      : []
  );
  if (news.length === 0 || listeners.length === 0) return [];
  const clauses = news.map(({ other, files }) =>
    `${
      other
        ? `the work of ${agentsInWorktree(registry, other)[0]?.label} (in ${other.path})`
        : `the branch ${worktree.base}`
    } in ${listOf(files)}`
  );
  const text = cleanText(
    `[agentgrid] Your changes conflict with ${clauses.join("; and with ")}. ` +
      "Keep your edits there as small as you can, and change nothing outside your own worktree.",
  );
  const prompts = await send(context, listeners, { text, mayQueue: true });
  if (prompts.every(({ state }) => state === "refused")) return prompts;
  for (const { other, files } of news) {
    for (const file of files) {
      store.run("INSERT INTO conflict_notices VALUES (?, ?, ?)", worktree.id, other?.id ?? "", file);
    }
  }
  return prompts;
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

    const prompts: Prompt[] = [];
    {
      using _lock = await lock(context.state.lockFile("notify"), context.signal);
      for (const { snapshot: { worktree } } of owned) {
        prompts.push(...await notify(context, registry, worktree, collisions));
      }
    }
    return { ...result, notified: (await awaitDelivery(context, prompts)).results };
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

// Tells agents of their conflicts, once for each file.
import type { Context } from "../platform/context.ts";
import { lock } from "../platform/locks.ts";
import { listOf } from "../platform/view.ts";
import type { Worktree } from "../platform/worktree_records.ts";
import type { Prompt } from "../terminal/delivery/prompts.ts";
import { awaitDelivery, type DeliveryResult } from "../terminal/delivery/results.ts";
import { send } from "../terminal/delivery/send.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import { type AgentInfo, agentsInWorktree } from "../terminal/registry/agents.ts";
import type { Collision } from "./conflicts.ts";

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

export async function notifyAll(
  context: Context,
  { registry, worktrees, collisions }: { registry: AgentInfo[]; worktrees: Worktree[]; collisions: Collision[] },
): Promise<DeliveryResult[]> {
  const prompts: Prompt[] = [];
  {
    using _lock = await lock(context.state.lockFile("notify"), context.signal);
    for (const worktree of worktrees) prompts.push(...await notify(context, registry, worktree, collisions));
  }
  return (await awaitDelivery(context, prompts)).results;
}

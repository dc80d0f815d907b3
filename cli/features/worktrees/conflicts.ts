// Trial merges of every pair of worktrees, and of each against its base.
import type { Context } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import type { Git } from "../../platform/git/client.ts";
import { tryMerges } from "../../platform/git/merges.ts";
import { isWithin } from "../../platform/paths.ts";
import { forkOf, withSquashed } from "./changes.ts";
import { gitAtHome } from "./origin.ts";
import type { Worktree } from "./records.ts";
import { changesBetween, isPresent, type Snapshot, takeSnapshot } from "./snapshot.ts";

export interface Collision {
  /** One alone conflicts with its base. */
  worktrees: [Worktree] | [Worktree, Worktree];
  files: string[];
}

/** A worktree that git cannot read hides no other's conflicts. */
export async function snapshotAll(
  context: Context,
  worktrees: readonly Worktree[],
): Promise<{ snapshots: Snapshot[]; failures: string[] }> {
  const queue = worktrees.filter(isPresent).entries();
  const snapshots: Snapshot[] = [];
  const failures: string[] = [];
  await Promise.all(Array.from({ length: Math.min(8, navigator.hardwareConcurrency * 2) }, async () => {
    for (const [at, worktree] of queue) {
      try {
        snapshots[at] = await takeSnapshot(context, worktree);
      } catch (error) {
        if (!(error instanceof AgentgridError) || !["git_failed", "worktree_missing"].includes(error.code)) throw error;
        failures.push(error.message);
      }
    }
  }));
  return { snapshots: snapshots.filter(Boolean), failures };
}

async function againstBases(git: Git, snapshots: readonly Snapshot[]): Promise<Map<Snapshot, string[]>> {
  const tried: Snapshot[] = [];
  const pairs: [string, string][] = [];
  for (const [base, members] of Map.groupBy(snapshots, ({ worktree }) => worktree.base)) {
    const tip = base && await git.commitOf(`refs/heads/${base}`);
    if (!tip) continue;
    tried.push(...members);
    for (const { worktree, commit } of members) pairs.push([await withSquashed(git, worktree, tip), commit]);
  }
  const trials = await tryMerges(git, pairs);
  return new Map(tried.flatMap((snapshot, at) => trials[at]?.isClean ? [] : [[snapshot, trials[at]?.conflicts ?? []]]));
}

function startOf({ worktree }: Snapshot): string {
  return worktree.base ?? worktree.base_commit;
}

async function collisionsIn(context: Context, snapshots: readonly Snapshot[]): Promise<Collision[]> {
  const git = gitAtHome(context, (snapshots[0] as Snapshot).worktree);
  const pairs = snapshots.flatMap((one, at) => snapshots.slice(at + 1).map((other) => [one, other] as const));
  const [withBase, trials] = await Promise.all([
    againstBases(git, snapshots),
    tryMerges(git, pairs.map(([one, other]) => [one.commit, other.commit])),
  ]);

  const ownPaths = new Map<Snapshot, string[]>();
  /** A file that `other` has only from its base is not between the two, if `one` conflicts with that base too. */
  async function inherited(one: Snapshot, other: Snapshot, conflicts: readonly string[]): Promise<string[]> {
    const suspects = startOf(one) === startOf(other) ? withBase.get(one) : conflicts;
    if (!suspects) return [];
    const own = ownPaths.get(other) ??
      (await changesBetween(git, await forkOf(context, other), other.tree)).map(({ path }) => path);
    ownPaths.set(other, own);
    return suspects.filter((path) => !own.some((changed) => isWithin(changed, path)));
  }

  const collisions: Collision[] = [];
  for (const [at, [one, other]] of pairs.entries()) {
    if (trials[at]?.isClean) continue;
    const conflicts = trials[at]?.conflicts ?? [];
    const notTheirs = [...await inherited(one, other, conflicts), ...await inherited(other, one, conflicts)];
    const files = conflicts.filter((path) => !notTheirs.includes(path));
    if (files.length > 0 || notTheirs.length === 0) {
      collisions.push({ worktrees: [one.worktree, other.worktree], files });
    }
  }
  return [
    ...collisions,
    ...[...withBase].map(([{ worktree }, files]): Collision => ({ worktrees: [worktree], files })),
  ];
}

export async function findCollisions(context: Context, snapshots: readonly Snapshot[]): Promise<Collision[]> {
  const working = snapshots.filter(({ commit, worktree }) => commit !== worktree.base_commit);
  const groups = Map.groupBy(working, ({ worktree }) => worktree.repository);
  return (await Promise.all(groups.values().map((members) => collisionsIn(context, members))))
    .flat();
}

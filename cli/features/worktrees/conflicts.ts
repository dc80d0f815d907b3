// Trial merges of every pair of worktrees, and of each against its base.
import type { Context } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { Git } from "../../platform/git/client.ts";
import { tryMerges } from "../../platform/git/merges.ts";
import { forkOf, withSquashed } from "./changes.ts";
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
        if (!(error instanceof AgentgridError) || error.code !== "git_failed") throw error;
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

async function collisionsIn(
  context: Context,
  repository: string,
  snapshots: readonly Snapshot[],
): Promise<Collision[]> {
  const git = new Git(context, repository);
  const pairs = snapshots.flatMap((one, at) => snapshots.slice(at + 1).map((other) => [one, other] as const));
  const [withBase, trials] = await Promise.all([
    againstBases(git, snapshots),
    tryMerges(git, pairs.map(([one, other]) => [one.commit, other.commit])),
  ]);

  const ownPaths = new Map<Snapshot, string[]>();
  /** A file in which `one` conflicts with the base, and which `other` has only from the base, is not between the two. */
  async function inherited(one: Snapshot, other: Snapshot): Promise<string[]> {
    if (!withBase.has(one)) return [];
    const own = ownPaths.get(other) ??
      (await changesBetween(git, await forkOf(context, other), other.tree)).map(({ path }) => path);
    ownPaths.set(other, own);
    return withBase.get(one)?.filter((path) => !own.includes(path)) ?? [];
  }

  const collisions: Collision[] = [];
  for (const [at, [one, other]] of pairs.entries()) {
    if (trials[at]?.isClean) continue;
    const notTheirs = [...await inherited(one, other), ...await inherited(other, one)];
    const files = trials[at]?.conflicts.filter((path) => !notTheirs.includes(path)) ?? [];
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
  return (await Promise.all([...groups].map(([repository, members]) => collisionsIn(context, repository, members))))
    .flat();
}

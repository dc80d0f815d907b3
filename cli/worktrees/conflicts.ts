// Trial merges of every pair of worktrees, and of each against its base.
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import type { Git } from "../platform/git/client.ts";
import { isGitFailure } from "../platform/git/failures.ts";
import { tryMerges } from "../platform/git/merges.ts";
import { ScratchObjects } from "../platform/git/scratch_objects.ts";
import { ABSENT, changesBetween, pathsOf } from "../platform/git/trees.ts";
import { ancestry, isWithin } from "../platform/paths.ts";
import type { ScratchFolder } from "../platform/scratch_folder.ts";
import type { Worktree } from "../platform/worktree_records.ts";
import { type History, historyOf, mergeWithTarget } from "./history.ts";
import { gitAtHome } from "./origin.ts";
import { isPresent, type Snapshot, takeSnapshot } from "./snapshot.ts";

export interface Work {
  snapshot: Snapshot;
  history: History;
}

export interface Collision {
  /** A single worktree means a conflict with its base. */
  worktrees: [Worktree] | [Worktree, Worktree];
  files: string[];
}

/** Takes each worktree's snapshot and history, a few at a time. One that git cannot read does not stop the rest. */
export async function snapshotAll(
  context: Context,
  worktrees: readonly Worktree[],
  scratch: ScratchFolder,
): Promise<{ works: Work[]; failures: string[] }> {
  const queue = worktrees.filter(isPresent).entries();
  const isOneOfMany = worktrees.length >= navigator.hardwareConcurrency;
  const works: Work[] = [];
  const failures: string[] = [];
  const ends = await Promise.allSettled(
    Array.from({ length: Math.min(8, navigator.hardwareConcurrency * 2) }, async () => {
      for (const [at, worktree] of queue) {
        let snapshot: Snapshot | undefined;
        try {
          snapshot = await takeSnapshot(context, worktree, { scratch, isOneOfMany });
          works[at] = { snapshot, history: await historyOf(snapshot) };
        } catch (error) {
          snapshot?.objects?.[Symbol.dispose]();
          if (!isGitFailure(error) && !(error instanceof AgentgridError && error.code === "worktree_missing")) {
            throw error;
          }
          failures.push(error.message);
        }
      }
    }),
  );
  // The caller removes the scratch folder, so every git has to have ended first.
  for (const end of ends) if (end.status === "rejected") throw end.reason;
  return { works: works.filter(Boolean), failures };
}

/** The files in which each conflicts with its base, for those that do. */
async function againstBases(git: Git, works: readonly Work[]): Promise<Map<Work, string[]>> {
  const behind = works.filter(({ history: { tip, bases } }) => tip && !(bases.length === 1 && bases[0] === tip));
  const plain = behind.filter(({ history }) => !history.isRewritten);
  const trials = await tryMerges(git, plain.map(({ snapshot, history }) => [history.target, snapshot.commit]));
  const found = new Map<Work, string[]>();
  for (const work of behind) {
    const { isClean, conflicts } = trials[plain.indexOf(work)] ??
      await mergeWithTarget({ ...work.snapshot, git }, work.history);
    if (!isClean) found.set(work, conflicts);
  }
  return found;
}

/** Whether a conflict between the two can only come from their own changes, or from one's conflict with its base. */
function shareBase(one: Work, other: Work): boolean {
  const startOf = ({ snapshot: { worktree } }: Work): string => worktree.base ?? worktree.base_commit;
  return startOf(one) === startOf(other) && !one.history.isRewritten && !other.history.isRewritten;
}

/** What a worktree has changed since its fork. */
interface Changed {
  work: Work;
  paths: string[];
  /** `paths`, and the top folder of each deleted one: git may take that for renamed, and move new files out of it. */
  claimed: Set<string>;
  /** `claimed`, and every folder above them. */
  entered: Set<string>;
}

async function changedBy(git: Git, work: Work): Promise<Changed> {
  const { snapshot: { head, tree, uncommitted }, history: { fork } } = work;
  const changes = head === fork ? uncommitted : await changesBetween(git, fork, tree);
  const claimed = changes.map(({ path, mode }) => `/${mode === ABSENT ? path.split("/")[0] : path}`);
  return { work, paths: pathsOf(changes), claimed: new Set(claimed), entered: new Set(claimed.flatMap(ancestry)) };
}

/** Two that went separate ways from one commit, in separate files, merge cleanly. Most pairs are so. */
function mayCollide(one: Changed, other: Changed): boolean {
  const [ours, theirs] = [one.work.history, other.work.history];
  const isSimple = ({ bases, isRewritten }: History): boolean => bases.length === 1 && !isRewritten;
  return ours.fork !== theirs.fork || !isSimple(ours) || !isSimple(theirs) ||
    !one.claimed.isDisjointFrom(other.entered) || !other.claimed.isDisjointFrom(one.entered) ||
    !new Set(ours.own.map(({ id }) => id)).isDisjointFrom(new Set(theirs.own.map(({ id }) => id)));
}

async function collisionsIn(git: Git, works: readonly Work[]): Promise<Collision[]> {
  const all: Changed[] = [];
  for (const work of works.length > 1 ? works : []) all.push(await changedBy(git, work));
  const pairs = all.flatMap((one, at) =>
    all.slice(at + 1).filter((other) => mayCollide(one, other)).map((other) => [one, other] as const)
  );
  const [withBase, trials] = await Promise.all([
    againstBases(git, works),
    tryMerges(git, pairs.map(([one, other]) => [one.work.snapshot.commit, other.work.snapshot.commit])),
  ]);

  /** A file that `other` has only from its base is not between the two, if `one` conflicts with that base too. */
  function inherited({ work: one }: Changed, other: Changed, conflicts: readonly string[]): string[] {
    const suspects = shareBase(one, other.work) ? withBase.get(one) ?? [] : conflicts;
    return suspects.filter((path) => !other.paths.some((changed) => isWithin(changed, path)));
  }

  const collisions: Collision[] = [];
  for (const [at, [one, other]] of pairs.entries()) {
    if (trials[at]?.isClean) continue;
    const conflicts = trials[at]?.conflicts ?? [];
    const notTheirs = [...inherited(one, other, conflicts), ...inherited(other, one, conflicts)];
    const files = conflicts.filter((path) => !notTheirs.includes(path));
    if (files.length > 0 || notTheirs.length === 0) {
      collisions.push({ worktrees: [one.work.snapshot.worktree, other.work.snapshot.worktree], files });
    }
  }
  return [
    ...collisions,
    ...[...withBase].map(([{ snapshot }, files]): Collision => ({ worktrees: [snapshot.worktree], files })),
  ];
}

export async function findCollisions(
  context: Context,
  works: readonly Work[],
  scratch: ScratchFolder,
): Promise<Collision[]> {
  const working = works.filter(({ snapshot, history }) => snapshot.commit !== history.fork);
  const collisions: Collision[] = [];
  for (const members of Map.groupBy(working, ({ snapshot }) => snapshot.worktree.repository).values()) {
    using objects = new ScratchObjects(scratch.path, members.flatMap(({ snapshot }) => snapshot.objects?.path ?? []));
    const git = gitAtHome(context, (members[0] as Work).snapshot.worktree).with(objects.settings);
    collisions.push(...await collisionsIn(git, members));
  }
  return collisions;
}

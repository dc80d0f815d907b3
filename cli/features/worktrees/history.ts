// Which commits of a worktree are the agent's own, and what it started from. Its base may have been rewritten since.
import type { Git } from "../../platform/git/client.ts";
import { mergeTrees, scratchCommit, type TrialMerge, tryMerges } from "../../platform/git/merges.ts";
import { changesBetween, setIndexEntries } from "../../platform/git/trees.ts";
import { gitFolderOf } from "../../platform/git/repository.ts";
import { newId } from "../../platform/ids.ts";
import { unlessMissing } from "../../platform/files.ts";
import { isWithin } from "../../platform/paths.ts";
import { registrationOf } from "./delete.ts";
import type { Worktree } from "./records.ts";
import type { Snapshot } from "./snapshot.ts";

/** The reflog's words for a move to a commit that was there already. */
const MERE_MOVE = /^(reset|checkout|branch|agentgrid: new)|^$|fast-forward$|^[^:]*\((start|finish|abort|reset)\)/i;

export interface Commit {
  id: string;
  parents: string[];
}

export interface History {
  /** Undefined if the work has no base branch, or that is gone. */
  tip: string | undefined;
  /** What the work would be merged with: the tip, or else the starting commit. */
  target: string;
  /** The agent's commits that the target lacks, oldest first. */
  own: Commit[];
  /** The last commits that are not the agent's. None if git knows of no common history. */
  bases: string[];
  /** What the work is compared with. For several `bases` it is a scratch commit that merges them. */
  fork: string;
  /** The work stands on commits that the target does not have, so its history must not be joined to the target's. */
  isRewritten: boolean;
}

async function commitsBetween(git: Git, heads: readonly string[], known: readonly string[]): Promise<Commit[]> {
  const input = [...heads, ...known.map((id) => `^${id}`)].map((line) => `${line}\n`).join("");
  const args = ["rev-list", "--ignore-missing", "--topo-order", "--reverse", "--parents", "--stdin"];
  return (await git.lines(args, { input })).map((line) => {
    const [id = "", ...parents] = line.split(" ");
    return { id, parents };
  });
}

/** Newest first, each as its commit and its message. */
async function reflogOf(git: Git, ref: string): Promise<[id: string, message: string][]> {
  const { stdout } = await git.attempt(["log", "-g", "--no-show-signature", "--format=%H %gs", ref, "--"]);
  return Array.from(stdout.matchAll(/^(\w+) (.*)$/gm), ([, id = "", message = ""]) => [id, message]);
}

/** The commits that were made in a worktree or on its branch, newest first, whether or not anything still holds them. */
export async function commitsMadeIn(git: Git, worktree: Worktree): Promise<Set<string>> {
  const name = registrationOf(worktree)?.split("/").at(-1);
  const refs = [name && `worktrees/${name}/HEAD`, worktree.branch && `refs/heads/${worktree.branch}`];
  const entries = (await Promise.all(refs.flatMap((ref) => ref ? reflogOf(git, ref) : []))).flat();
  return new Set(
    entries.filter(([, message]) => /^commit/.test(message) || !MERE_MOVE.test(message)).map(([id]) => id),
  );
}

/** Every commit that some branches have been at. A reflog's first entry may be all that is left of one before it. */
async function pastTipsOf(git: Git, branches: readonly (string | null | undefined)[]): Promise<string[]> {
  const refs = [...new Set(branches)].flatMap((branch) => branch ? `refs/heads/${branch}` : []);
  return [...refs, ...(await Promise.all(refs.map((ref) => reflogOf(git, ref)))).flat().map(([id]) => id)];
}

/** The commits of `head` that `target` has in another form: with the same patch, or amended or rebased. */
async function copiedInto(git: Git, target: string, head: string): Promise<Set<string>> {
  const flags = ["--left-right", "--cherry-mark", "--no-merges", "--no-show-signature", "--format=%m %H %at %ae %s"];
  const commits = (await git.lines(["log", ...flags, `${target}...${head}`, "--"])).map((line) => {
    const [side, id = "", ...rest] = line.split(" ");
    return { side, id, authorship: rest.join(" ") };
  });
  const theirs = new Set(commits.filter(({ side }) => side === "<").map(({ authorship }) => authorship));
  return new Set(commits.filter(({ side, authorship }) => side === "=" || theirs.has(authorship)).map(({ id }) => id));
}

/** Work that was squashed into the target, unless that has been undone. */
async function squashedInto(git: Git, target: string, { squashed, squashed_as }: Worktree): Promise<string[]> {
  if (!squashed || !squashed_as) return [];
  const isThere = await git.isAncestor(squashed_as, target) ||
    (await git.commitOf(squashed_as) && (await copiedInto(git, target, squashed_as)).has(squashed_as));
  return isThere ? [squashed] : [];
}

async function ownCommits(snapshot: Snapshot, target: string, into: string | null): Promise<Commit[]> {
  const { git, worktree, parents: heads } = snapshot;
  if (heads.every((head) => head === target || head === worktree.base_commit)) return [];
  const known = [target, worktree.base_commit, ...await squashedInto(git, target, worktree)];
  const [ahead, pastTips] = await Promise.all([
    commitsBetween(git, heads, known),
    pastTipsOf(git, [worktree.base, into]),
  ]);
  if (ahead.length === 0) return [];
  const fresh = await commitsBetween(git, heads, [...known, ...pastTips]);
  if (fresh.length === ahead.length) return ahead;

  // The others were once in the base. They are the agent's only if it made them and a merge of them was undone.
  const made = await commitsMadeIn(git, worktree);
  const own = new Set(fresh.map(({ id }) => id));
  const undone = ahead.filter(({ id, parents }) => !own.has(id) && made.has(id) && parents.length === 1);
  const copied = undone.length > 0 ? await copiedInto(git, target, snapshot.head) : new Set();
  for (const { id } of undone) if (!copied.has(id)) own.add(id);
  for (const { id, parents } of ahead) if (parents.some((parent) => own.has(parent))) own.add(id);
  return ahead.filter(({ id }) => own.has(id));
}

/** One commit for several bases. Where they conflict, the agent has seen that and resolved it, so the later one counts. */
async function joinBases(
  { git, objects, worktree }: Snapshot,
  [first = "", ...others]: readonly string[],
): Promise<string> {
  let joined = first;
  for (const later of others) {
    let [{ tree, conflicts }] = await tryMerges(git, [[joined, later]]) as [TrialMerge];
    if (conflicts.length > 0) {
      const index = `${objects?.path ?? gitFolderOf(worktree.path)}/${newId(10)}.index`;
      using cleanUp = new DisposableStack();
      cleanUp.defer(() => unlessMissing(() => Deno.removeSync(index)));
      const side = git.with({ env: { GIT_INDEX_FILE: index }, config: ["core.splitIndex=false"] });
      await side.run(["read-tree", tree]);
      const changes = await changesBetween(git, tree, later);
      await setIndexEntries(side, changes.filter(({ path }) => conflicts.some((conflict) => isWithin(path, conflict))));
      tree = await side.line(["write-tree"]);
    }
    joined = await scratchCommit(git, tree, [joined, later]);
  }
  return joined;
}

export async function historyOf(snapshot: Snapshot, into = snapshot.worktree.base): Promise<History> {
  const { git, worktree, parents: heads } = snapshot;
  const tip = into ? await git.commitOf(`refs/heads/${into}`) : undefined;
  const target = tip ?? worktree.base_commit;
  const own = await ownCommits(snapshot, target, into);
  const ownIds = new Set(own.map(({ id }) => id));
  const edge = [...new Set([...heads, ...own.flatMap(({ parents }) => parents)])].filter((id) => !ownIds.has(id));
  const latest = edge.length > 1 ? await git.lines(["merge-base", "--independent", ...edge]) : edge;
  const isInTarget = await Promise.all(latest.map(async (id) => id === target || await git.isAncestor(id, target)));
  const bases = [...latest.filter((_, at) => !isInTarget[at]), ...latest.filter((_, at) => isInTarget[at])];
  const fork = bases.length > 0 ? await joinBases(snapshot, bases) : worktree.base_commit;
  return { tip, target, own, bases, fork, isRewritten: isInTarget.includes(false) };
}

/** The target with the agent's changes, and with none of what the agent only started from. */
export async function mergeWithTarget({ git, commit }: Snapshot, history: History): Promise<TrialMerge> {
  const { target, fork, isRewritten } = history;
  if (isRewritten) return await mergeTrees(git, { base: fork, ours: target, theirs: commit });
  return (await tryMerges(git, [[target, commit]]))[0] as TrialMerge;
}

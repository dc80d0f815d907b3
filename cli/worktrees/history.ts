// Which commits of a worktree are the agent's own, and what it started from. Its base may have been rewritten since.
import type { Git } from "../platform/git/client.ts";
import { mergeTrees, scratchCommit, type TrialMerge, tryMerges } from "../platform/git/merges.ts";
import { gitFolderOf, looseTipOf } from "../platform/git/repository.ts";
import { scratchIndexIn } from "../platform/git/scratch_index.ts";
import { changesBetween, pathsOf, setIndexEntries } from "../platform/git/trees.ts";
import { isWithin } from "../platform/paths.ts";
import type { Worktree } from "../platform/worktree_records.ts";
import { amendedInto, AUTHORSHIP, commitEntriesOf, copyOf, type ReflogEntry, reflogOf } from "./reflog.ts";
import type { Snapshot } from "./snapshot.ts";

export interface Commit {
  id: string;
  parents: string[];
  /** It amends a commit that is not the agent's to merge, which is given as its parent. */
  isAmend?: boolean;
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

/** Every commit that some branches have been at. A reflog's first entry may be all that is left of one before it. */
async function pastTipsOf(git: Git, branches: readonly (string | null | undefined)[]): Promise<string[]> {
  const refs = [...new Set(branches)].flatMap((branch) => branch ? `refs/heads/${branch}` : []);
  return [...refs, ...(await Promise.all(refs.map((ref) => reflogOf(git, ref)))).flat().map(({ id }) => id)];
}

/** The commits of `head` that `target` has in another form: with the same patch, or amended or rebased. */
async function copiedInto(git: Git, target: string, head: string): Promise<Set<string>> {
  const flags = ["--left-right", "--cherry-mark", "--no-merges", "--no-show-signature", `--format=%m %H ${AUTHORSHIP}`];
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

/** What tells the agent's commits from the base's. */
interface Past {
  git: Git;
  target: string;
  /** Nothing in the history of these is the agent's to merge. */
  known: string[];
  /** `known`, and every commit that the base has been at. */
  pastTips: string[];
  entries: ReflogEntry[];
}

async function isKnown({ git, known }: Past, commit: string): Promise<boolean> {
  return (await commitsBetween(git, [commit], known)).length === 0;
}

/** Of commits that were once in the base, the agent's own are those that it made and whose merge was undone. */
async function withoutDropped(past: Past, { head, parents: heads }: Snapshot, ahead: Commit[]): Promise<Commit[]> {
  const { git, target, pastTips, entries } = past;
  const made = new Set(entries.map(({ id }) => id));
  const own = new Set((await commitsBetween(git, heads, pastTips)).map(({ id }) => id));
  const undone = ahead.filter(({ id, parents }) => !own.has(id) && made.has(id) && parents.length === 1);
  const copied = undone.length > 0 ? await copiedInto(git, target, head) : new Set();
  for (const { id } of undone) if (!copied.has(id)) own.add(id);
  for (const { id, parents } of ahead) if (parents.some((parent) => own.has(parent))) own.add(id);
  return ahead.filter(({ id }) => own.has(id));
}

/** A plain `git rebase` onto a rewritten base copies what that has dropped, ahead of the agent's own commits. */
async function isCopyOfDropped(past: Past, { id, parents }: Commit): Promise<boolean> {
  const { git, target, pastTips, entries } = past;
  const copy = parents.length === 1 && copyOf(entries, id);
  if (!copy) return false;
  const { authorship, written } = copy;
  const flags = ["--ignore-missing", "--no-show-signature", "--min-parents=1", `--format=%H ${AUTHORSHIP}`, "--stdin"];
  const dropped = await git.lines(["log", ...flags], { input: `${pastTips.join("\n")}\n^${target}\n` });
  const original = dropped.find((line) => written ? line.startsWith(written) : line.slice(id.length + 1) === authorship)
    ?.slice(0, id.length);
  if (!original) return false;
  const isUndone = written && !await isKnown(past, written) && !(await copiedInto(git, target, written)).has(written);
  if (isUndone) return false;
  const pathsIn = async (commit: string): Promise<string[]> => pathsOf(await changesBetween(git, `${commit}^`, commit));
  // An agent that resolves a conflict with `git add -A` puts files of its own into the copy.
  return new Set(await pathsIn(id)).isSubsetOf(new Set(await pathsIn(original)));
}

/** Of an amended commit that the agent started from, or that is merged, only the difference is new work. */
async function onTopOfAmended(past: Past, commit: Commit): Promise<Commit> {
  for (const earlier of amendedInto(past.entries, commit.id)) {
    if (await isKnown(past, earlier)) return { id: commit.id, parents: [earlier], isAmend: true };
  }
  return commit;
}

async function ownCommits(snapshot: Snapshot, target: string, into: string | null): Promise<Commit[]> {
  const { git, worktree, parents: heads } = snapshot;
  if (heads.every((head) => head === target || head === worktree.base_commit)) return [];
  const known = [target, worktree.base_commit, ...await squashedInto(git, target, worktree)];
  const ahead = await commitsBetween(git, heads, known);
  if (ahead.length === 0) return [];
  const [tips, entries] = await Promise.all([pastTipsOf(git, [worktree.base, into]), commitEntriesOf(git, worktree)]);
  const past = { git, target, known, pastTips: [...known, ...tips], entries };
  const own = await withoutDropped(past, snapshot, ahead);
  while (own[0] && await isCopyOfDropped(past, own[0])) own.shift();
  return own[0] ? own.with(0, await onTopOfAmended(past, own[0])) : [];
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
      using index = scratchIndexIn(objects?.path ?? gitFolderOf(worktree.path));
      const side = git.with(index.settings);
      await side.run(["read-tree", tree]);
      const changes = await changesBetween(git, tree, later);
      await setIndexEntries(side, changes.filter(({ path }) => conflicts.some((conflict) => isWithin(path, conflict))));
      tree = await side.line(["write-tree"]);
    }
    joined = await scratchCommit(git, tree, [joined, later]);
  }
  return joined;
}

/** `onto` takes the place of the tip of `into`. */
export async function historyOf(snapshot: Snapshot, into = snapshot.worktree.base, onto?: string): Promise<History> {
  const { git, worktree, parents: heads } = snapshot;
  const tip = onto ??
    (into ? looseTipOf(worktree.repository, into) ?? await git.commitOf(`refs/heads/${into}`) : undefined);
  const target = tip ?? worktree.base_commit;
  const own = await ownCommits(snapshot, target, into);
  const ownIds = new Set(own.map(({ id }) => id));
  const edge = [...new Set([...heads, ...own.flatMap(({ parents }) => parents)])].filter((id) => !ownIds.has(id));
  const latest = edge.length > 1 ? await git.lines(["merge-base", "--independent", ...edge]) : edge;
  const isInTarget = await Promise.all(latest.map(async (id) => id === target || await git.isAncestor(id, target)));
  const bases = [...latest.filter((_, at) => !isInTarget[at]), ...latest.filter((_, at) => isInTarget[at])];
  const fork = bases.length > 0 ? await joinBases(snapshot, bases) : worktree.base_commit;
  return { tip, target, own, bases, fork, isRewritten: isInTarget.includes(false) || own[0]?.isAmend === true };
}

/** The target with the agent's changes, and with none of what the agent only started from. */
export async function mergeWithTarget({ git, commit }: Snapshot, history: History): Promise<TrialMerge> {
  const { target, fork, isRewritten } = history;
  if (isRewritten) return await mergeTrees(git, { base: fork, ours: target, theirs: commit });
  return (await tryMerges(git, [[target, commit]]))[0] as TrialMerge;
}

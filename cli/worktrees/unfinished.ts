// What makes a worktree's files unfit to commit as they stand.
import type { Context } from "../platform/context.ts";
import { statOf } from "../platform/files.ts";
import { Git } from "../platform/git/client.ts";
import { type TrialMerge, tryMerges } from "../platform/git/merges.ts";
import { branchOf, gitFolderOf } from "../platform/git/repository.ts";
import { BIG_FILE_SETTING } from "../platform/git/scratch_objects.ts";
import { changesBetween, pathsOf, SUBMODULE, type TreeChange } from "../platform/git/trees.ts";
import type { History } from "./history.ts";
import { reflogOf } from "./reflog.ts";
import { hiddenPathsIn, scratchForSnapshots, type Snapshot, takeSnapshot } from "./snapshot.ts";
import { declaredSubmodulesIn, hasUncommittedWork, isUnpushed } from "./submodules.ts";

export interface Unfinished {
  detail: string;
  files: string[];
}

/** Edits that a snapshot does not have. They are not taken in, since a file is often hidden to keep a secret out. */
export async function leftOutOf(context: Context, { worktree, trouble }: Snapshot): Promise<Unfinished | undefined> {
  if (trouble) return { detail: `git cannot take in all its files (${trouble})`, files: [] };
  const git = new Git(context, worktree.path);
  const [submodules, hidden] = await Promise.all([declaredSubmodulesIn(git), hiddenPathsIn(git)]);
  const edited = [];
  for (const { path } of submodules) {
    if (await hasUncommittedWork(context, worktree, path)) edited.push(path);
  }
  if (edited.length > 0) return { detail: "it has uncommitted work in a submodule", files: edited };
  if (hidden.length === 0) return undefined;

  await using scratch = await scratchForSnapshots(context);
  const all = await takeSnapshot(context, worktree, { scratch, seesHidden: true });
  const seen = await takeSnapshot(context, worktree, { scratch });
  const idsIn = async ({ git, head, tree }: Snapshot): Promise<Map<string, string>> =>
    new Map((await changesBetween(git, head, tree)).map(({ path, id }) => [path, id]));
  const [real, shown] = [await idsIn(all), await idsIn(seen)];
  const files = hidden.filter((path) => real.get(path) !== shown.get(path));
  return files.length > 0
    ? { detail: "it has edited files that are marked skip-worktree or assume-unchanged", files }
    : undefined;
}

/** A new file in one of these may be about conflicts. */
const FIXTURES = /(^|\/)(_*(fixtures?|snapshots)_*|testdata)\//i;

async function withNewMarkers({ git, tree }: Snapshot, fork: string): Promise<string[]> {
  const flags = ["-r", "-z", "-M", "-G^(<{7}|>{7}) ", "--diff-filter=AMR"];
  const fields = (await git.fields(["diff-tree", ...flags, fork, tree], { config: [BIG_FILE_SETTING] })).values();
  const markersIn = async (blob: string): Promise<number> =>
    (await git.attempt(["cat-file", "blob", blob])).stdout.match(/^(<{7}|>{7}) /gm)?.length ?? 0;
  const marked = [];
  for (const field of fields) {
    const [, , oldId = "", id = "", status = ""] = field.split(" ");
    const path = fields.take(status.startsWith("R") ? 2 : 1).toArray().at(-1) ?? "";
    if ((status === "A" && FIXTURES.test(path)) || await markersIn(id) <= await markersIn(oldId)) continue;
    // This is how git itself is told that such lines are a file's own text.
    const [, , size] = await git.fields(["check-attr", "-z", "conflict-marker-size", "--", path]);
    if (!(Number(size) > 7)) marked.push(path);
  }
  return marked;
}

/**
 * What work has lost by going back behind its starting commit, as with `git reset --hard HEAD~1`. A merge would bring
 * that back, so the work is not what its agent has tried.
 */
export async function droppedFromStart(
  { git, worktree, tree, commit }: Snapshot,
  { fork, target, own }: History,
): Promise<Unfinished | undefined> {
  const { id, branch, base_commit: start } = worktree;
  if (fork === start || own[0]?.isAmend) return undefined;
  if (await git.isAncestor(start, commit) || !await git.isAncestor(start, target)) return undefined;
  // A branch that was there already has started from wherever it was.
  const hasStartedThere = branch === `agentgrid/${id}` ||
    (await reflogOf(git, `refs/heads/${branch}`)).some((entry) => entry.id === start);
  if (!hasStartedThere) return undefined;
  const [{ tree: whole, conflicts }] = await tryMerges(git, [[commit, start]]) as [TrialMerge];
  // What conflicts has been changed, and not dropped.
  const files = pathsOf(await changesBetween(git, tree, whole)).filter((path) => !conflicts.includes(path));
  const detail = "it has gone back behind its starting commit, and lacks what that brought";
  return files.length > 0 ? { detail, files } : undefined;
}

export function isRebasing(workTree: string): boolean {
  return ["merge", "apply"].some((kind) => statOf(`${gitFolderOf(workTree)}/rebase-${kind}`));
}

export async function unfinishedIn(
  context: Context,
  snapshot: Snapshot,
  { fork, base, changes }: { fork: string; base: string | null; changes: readonly TreeChange[] },
): Promise<Unfinished | undefined> {
  const root = snapshot.worktree.path;
  if (base && branchOf(root) === base) return { detail: `it has switched to ${base} itself`, files: [] };
  if (isRebasing(root)) {
    return { detail: "it is in the middle of a rebase", files: [] };
  }
  const submodules = changes.filter(({ mode }) => mode === SUBMODULE);
  const nested = pathsOf(submodules.filter(({ oldMode }) => oldMode !== SUBMODULE));
  if (nested.length > 0 && !pathsOf(changes).includes(".gitmodules")) {
    return { detail: "it has a repository inside it, whose files a merge would leave out", files: nested };
  }
  for (const { path, id } of submodules) {
    if (await isUnpushed(context, `${root}/${path}`, [id])) {
      return { detail: "it has a commit in a submodule that has not been pushed", files: [path] };
    }
  }
  const marked = await withNewMarkers(snapshot, fork);
  return marked.length > 0 ? { detail: "it has conflict markers in its files", files: marked } : undefined;
}

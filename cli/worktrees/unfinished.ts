// What makes a worktree's files unfit to commit as they stand.
import type { Context } from "../platform/context.ts";
import { statOf } from "../platform/files.ts";
import { Git } from "../platform/git/client.ts";
import { branchOf, gitFolderOf } from "../platform/git/repository.ts";
import { BIG_FILE_SETTING } from "../platform/git/scratch_objects.ts";
import { changesBetween, pathsOf, SUBMODULE } from "../platform/git/trees.ts";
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

async function withNewMarkers(context: Context, { git, worktree, tree }: Snapshot, fork: string): Promise<string[]> {
  const markers = ["-G^(<{7}|>{7}) ", "--name-only", "--diff-filter=M"];
  const suspects = await git.fields(["diff-tree", "-r", "-z", ...markers, fork, tree], { config: [BIG_FILE_SETTING] });
  const unmerged = await new Git(context, worktree.path).fields(["diff-files", "-z", "--name-only", "--diff-filter=U"]);
  const marked = [];
  for (const path of new Set([...suspects, ...unmerged])) {
    const count = async (where: string): Promise<number> =>
      (await git.attempt(["cat-file", "blob", `${where}:${path}`])).stdout.match(/^<{7} /gm)?.length ?? 0;
    if (await count(tree) > await count(fork)) marked.push(path);
  }
  return marked;
}

export async function unfinishedIn(
  context: Context,
  snapshot: Snapshot,
  { fork, base }: { fork: string; base: string | null },
): Promise<Unfinished | undefined> {
  const { git, worktree: { path: root }, tree } = snapshot;
  if (base && branchOf(root) === base) return { detail: `it has switched to ${base} itself`, files: [] };
  if (["merge", "apply"].some((kind) => statOf(`${gitFolderOf(root)}/rebase-${kind}`))) {
    return { detail: "it is in the middle of a rebase", files: [] };
  }
  const changes = await changesBetween(git, fork, tree);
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
  const marked = await withNewMarkers(context, snapshot, fork);
  return marked.length > 0 ? { detail: "it has conflict markers in its files", files: marked } : undefined;
}

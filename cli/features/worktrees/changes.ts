// What a worktree's work changes, against its base.
import type { Context } from "../../platform/context.ts";
import { unlessMissing } from "../../platform/files.ts";
import { Git } from "../../platform/git/client.ts";
import { scratchCommit } from "../../platform/git/merges.ts";
import { dirname } from "../../platform/paths.ts";
import type { Worktree } from "./records.ts";
import type { Snapshot } from "./snapshot.ts";

const KINDS: Readonly<Record<string, FileChange["status"]>> = { A: "added", D: "deleted", R: "renamed" };

export interface FileChange {
  path: string;
  status: "added" | "modified" | "deleted" | "renamed";
  /** The path that a renamed file had. */
  from: string | null;
  /** Lines; null for a binary file. */
  added: number | null;
  deleted: number | null;
}

/** A base's tip, with work that was squashed into it as a further parent, so that git counts that as merged. */
export async function withSquashed(git: Git, { squashed, squashed_as }: Worktree, tip: string): Promise<string> {
  const isThere = squashed && squashed_as && await git.isAncestor(squashed_as, tip);
  return isThere ? await scratchCommit(git, `${tip}^{tree}`, [tip, squashed]) : tip;
}

/** The last commit that the work shares with its base, or with `tip` if that is given. */
export async function forkOf(context: Context, { worktree, commit }: Snapshot, tip?: string): Promise<string> {
  const { repository, base, base_commit } = worktree;
  const git = new Git(context, repository);
  const target = tip ?? (base && await git.commitOf(`refs/heads/${base}`));
  const others = [base_commit, ...(target ? [await withSquashed(git, worktree, target)] : [])];
  return (await git.attempt(["merge-base", commit, ...others])).stdout.trim() || base_commit;
}

/** In git's order. */
export async function filesChanged(
  context: Context,
  { worktree, tree }: Snapshot,
  fork: string,
): Promise<FileChange[]> {
  const git = new Git(context, worktree.repository);
  const fields = (await git.fields(["diff-tree", "-r", "-z", "-M", "--raw", "--numstat", fork, tree])).values();
  const take = (): string => fields.next().value ?? "";
  const files: FileChange[] = [];
  let counted = 0;
  for (const field of fields) {
    if (field.startsWith(":")) {
      const status = KINDS[field.split(" ")[4]?.[0] ?? ""] ?? "modified";
      const from = status === "renamed" ? take() : null;
      files.push({ path: take(), status, from, added: null, deleted: null });
      continue;
    }
    const file = files[counted++];
    const [added, deleted] = field.split("\t").map(Number);
    if (file && !field.startsWith("-")) Object.assign(file, { added, deleted });
    // A renamed file is followed by both its paths.
    if (file?.from) fields.take(2).toArray();
  }
  return files;
}

export function totalsOf(files: readonly FileChange[]): { added: number; deleted: number } {
  const sum = (side: "added" | "deleted"): number => files.reduce((total, file) => total + (file[side] ?? 0), 0);
  return { added: sum("added"), deleted: sum("deleted") };
}

/** One patch for each of `filesChanged`. */
export async function patchesOf(context: Context, { worktree, tree }: Snapshot, fork: string): Promise<string[]> {
  const args = ["-c", "core.quotePath=false", "diff-tree", "-r", "-p", "-M", fork, tree];
  const sections = (await new Git(context, worktree.repository).run(args)).split(/(?<=\n)(?=diff --git )/);
  // A file that becomes a link has two sections, under one heading.
  return [...Map.groupBy(sections, (section) => section.split("\n", 1)[0]).values()].map((parts) => parts.join(""));
}

/** When a file was last written or, for one that is gone, its folder. */
export function touchedAt(path: string): number {
  return unlessMissing(() => Deno.lstatSync(path).mtime?.getTime()) ?? (path === "/" ? 0 : touchedAt(dirname(path)));
}

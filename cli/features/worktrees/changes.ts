// What a worktree's work changes, against its base.
import { unlessMissing } from "../../platform/files.ts";
import { BIG_FILE_SETTING } from "../../platform/git/scratch_objects.ts";
import { dirname } from "../../platform/paths.ts";
import { digestOf } from "./project.ts";
import type { Snapshot } from "./snapshot.ts";

const KINDS: Readonly<Record<string, FileChange["status"]>> = { A: "added", D: "deleted", R: "renamed" };
const PATCH_BYTES = 10_000_000;
const DIFF = ["diff-tree", "-r", "-M", "--ignore-submodules=none"];

export interface FileChange {
  path: string;
  status: "added" | "modified" | "deleted" | "renamed";
  /** The path that a renamed file had. */
  from: string | null;
  /** Lines; null for a file that is binary, or larger than 10 MB. */
  added: number | null;
  deleted: number | null;
}

/** Names a diff: it is the same for as long as the same files are compared with the same commit. */
export function snapshotIdOf({ tree }: Snapshot, fork: string): string {
  return digestOf(`${fork} ${tree}`).slice(0, 16);
}

/** In git's order. */
export async function filesChanged({ git, tree }: Snapshot, fork: string): Promise<FileChange[]> {
  const listing = await git.fields([...DIFF, "-z", "--raw", "--numstat", fork, tree], { config: [BIG_FILE_SETTING] });
  const fields = listing.values();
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

/** One patch for each of `filesChanged`, as far as 10 MB go. */
export async function patchesOf({ git, tree }: Snapshot, fork: string): Promise<{ patches: string[]; isCut: boolean }> {
  const config = [BIG_FILE_SETTING, "core.quotePath=false"];
  const printed = await git.run([...DIFF, "-p", fork, tree], { config, maxBytes: PATCH_BYTES });
  const isCut = new Blob([printed]).size > PATCH_BYTES;
  const sections = (isCut ? printed.slice(0, printed.lastIndexOf("\n") + 1) : printed).split(/(?<=\n)(?=diff --git )/);
  // A file that becomes a link has two sections, under one heading.
  const byFile = Map.groupBy(sections, (section) => section.split("\n", 1)[0]);
  return { patches: [...byFile.values()].map((parts) => parts.join("")), isCut };
}

/** When a file was last written or, for one that is gone, its folder. */
export function touchedAt(path: string): number {
  return unlessMissing(() => Deno.lstatSync(path).mtime?.getTime()) ?? (path === "/" ? 0 : touchedAt(dirname(path)));
}

// What a worktree's work changes, against its base.
import { BIG_FILE_SETTING } from "../platform/git/scratch_objects.ts";
import { changesBetween, pathsOf, sizesOf } from "../platform/git/trees.ts";
import { digestOf } from "../platform/digest.ts";
import type { Snapshot } from "./snapshot.ts";

const KINDS: Readonly<Record<string, FileChange["status"]>> = { A: "added", D: "deleted", R: "renamed" };
const PATCH_BYTES = 10_000_000;
const DIFF = ["diff-tree", "-r", "-M", "--ignore-submodules=none"];

type Files = Pick<Snapshot, "git" | "tree">;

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
export function snapshotIdOf({ tree }: Pick<Snapshot, "tree">, fork: string): string {
  return digestOf(`${fork} ${tree}`).slice(0, 16);
}

/** In git's order. */
export async function filesChanged({ git, tree }: Files, fork: string): Promise<FileChange[]> {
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

/** Git reads a file that is added or deleted whole, even to say that it is binary. */
async function tooBigToPatch(
  { git, tree }: Files,
  fork: string,
  files: readonly FileChange[],
): Promise<Set<FileChange>> {
  const uncounted = files.filter(({ added }) => added === null);
  if (uncounted.length === 0) return new Set();
  const changes = await changesBetween(git, fork, tree);
  const sizes = await sizesOf(git, changes.flatMap(({ id, oldId }) => [id, oldId]));
  const big = new Set(
    pathsOf(changes.filter(({ id, oldId }) => [id, oldId].some((one) => (sizes.get(one) ?? 0) > PATCH_BYTES))),
  );
  return new Set(uncounted.filter(({ path }) => big.has(path)));
}

/** One patch for each of `files`, which are those of `filesChanged`, as far as 10 MB go. */
export async function patchesOf(
  snapshot: Files,
  fork: string,
  files: readonly FileChange[],
): Promise<{ patches: (string | undefined)[]; isCut: boolean }> {
  const { git, tree } = snapshot;
  const big = await tooBigToPatch(snapshot, fork, files);
  const excluded = [...big].flatMap(({ from, path }) => [from ?? [], path].flat()).map((path) =>
    `:(exclude,literal)${path}`
  );
  const config = [BIG_FILE_SETTING, "core.quotePath=false"];
  const printed = await git.run([...DIFF, "-p", fork, tree, "--", ...excluded], { config, maxBytes: PATCH_BYTES });
  const isCut = new Blob([printed]).size > PATCH_BYTES;
  const sections = (isCut ? printed.slice(0, printed.lastIndexOf("\n") + 1) : printed).split(/(?<=\n)(?=diff --git )/);
  // A file that becomes a link has two sections, under one heading.
  const byFile = Map.groupBy(sections, (section) => section.split("\n", 1)[0]).values();
  const patches = files.map((file) => {
    if (!big.has(file)) return byFile.next().value?.join("");
    const [before, after] = [`a/${file.from ?? file.path}`, `b/${file.path}`].map((name) =>
      name.replace(/\p{Cc}/gu, "?")
    );
    return `diff --git ${before} ${after}\nBinary files ${before} and ${after} differ\n`;
  });
  return { patches, isCut };
}

/** Writes the whole patch to a file, however long it is. */
export async function writePatch({ git, tree }: Files, fork: string, path: string): Promise<void> {
  await git.run([...DIFF, "-p", `--output=${path}`, fork, tree], {
    config: [BIG_FILE_SETTING, "core.quotePath=false"],
  });
}

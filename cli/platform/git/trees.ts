import type { Git } from "./client.ts";

/** The mode of a path that is not there. */
export const ABSENT = "000000";
export const SUBMODULE = "160000";

export interface TreeEntry {
  path: string;
  mode: string;
  id: string;
}

export interface TreeChange extends TreeEntry {
  oldMode: string;
  oldId: string;
}

/** A renamed file is one deletion and one addition. */
export async function changesBetween(
  git: Git,
  from: string,
  to: string,
  paths: readonly string[] = [],
): Promise<TreeChange[]> {
  const flags = ["-r", "-z", "--no-renames", "--ignore-submodules=none"];
  const fields = await git.fields(["diff-tree", ...flags, from, to, "--", ...paths]);
  return fields.flatMap((field, at) => {
    const [oldMode = "", mode = "", oldId = "", id = ""] = field.slice(1).split(" ");
    return at % 2 === 0 ? { oldMode, mode, oldId, id, path: fields[at + 1] ?? "" } : [];
  });
}

export function pathsOf(entries: readonly { path: string }[]): string[] {
  return entries.map(({ path }) => path);
}

/** Updates the index. An entry with the mode `ABSENT` is removed. */
export async function setIndexEntries(git: Git, entries: readonly TreeEntry[]): Promise<void> {
  const input = entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}\0`).join("");
  if (input) await git.run(["update-index", "-z", "--index-info"], { input });
}

export async function submodulesIn(git: Git): Promise<TreeEntry[]> {
  return (await git.fields(["ls-files", "-z", "--stage"])).flatMap((line) => {
    const [, id, path] = /^160000 (\w+) \d\t(.*)/s.exec(line) ?? [];
    return id && path ? { path, mode: SUBMODULE, id } : [];
  });
}

/** The size in bytes of each object that exists. */
export async function sizesOf(git: Git, ids: readonly string[]): Promise<Map<string, number>> {
  const input = ids.map((id) => `${id}\n`).join("");
  const listing = await git.run(["cat-file", "--batch-check=%(objectname) %(objectsize)"], { input });
  return new Map(Array.from(listing.matchAll(/^(\w+) (\d+)$/gm), ([, id = "", size]) => [id, Number(size)]));
}

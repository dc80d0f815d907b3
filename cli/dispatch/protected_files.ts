// Finds out, before any work is done, which of the files that a plan names its agents may not change.
import type { Context } from "../platform/context.ts";
import { scratchIndexIn } from "../platform/git/scratch_index.ts";
import { ScratchObjects } from "../platform/git/scratch_objects.ts";
import { setIndexEntries } from "../platform/git/trees.ts";
import { basename } from "../platform/paths.ts";
import { gitAtHome } from "../worktrees/origin.ts";
import { protectedChanges } from "../worktrees/protection.ts";
import { scratchForSnapshots } from "../worktrees/snapshot.ts";
import type { Means } from "./steps/scope.ts";

/** A folder may get new tests, and only a part of a package.json is protected. */
function isWholeFile(path: string): boolean {
  return /^[^*?\0]*\.\w+$/.test(path) && basename(path) !== "package.json";
}

/** `tasks` has the paths of each task. It judges a tree in which they are all changed, as the queue would. */
export async function protectedAmong(
  context: Context,
  { origin, rules }: Omit<Means, "team">,
  tasks: readonly (readonly string[])[],
  commit = origin.base_commit,
): Promise<string[]> {
  const uses = Map.groupBy(tasks.flatMap((paths) => [...new Set(paths)].filter(isWholeFile)), (path) => path);
  if (rules.allowsProtected || uses.size === 0) return [];
  await using scratch = await scratchForSnapshots(context);
  using objects = new ScratchObjects(scratch.path, [`${origin.repository}/objects`]);
  using index = scratchIndexIn(scratch.path);
  const git = gitAtHome(context, origin).with(objects.settings).with(index.settings);
  async function change(paths: readonly string[]): Promise<string> {
    const id = await git.line(["hash-object", "-w", "--stdin"], { input: crypto.randomUUID() });
    await setIndexEntries(git, paths.toSorted().map((path) => ({ path, mode: "100644", id })));
    return await git.line(["write-tree", "--missing-ok"]);
  }
  await git.run(["read-tree", commit]);
  // A test that one task adds is protected from the next.
  const before = await change([...uses].filter(([, { length }]) => length > 1).map(([path]) => path));
  const tree = await change([...uses.keys()]);
  return (await protectedChanges({ git, tree, worktree: origin }, before, rules)).filter((path) => uses.has(path));
}

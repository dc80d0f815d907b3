// The files that git ignores and an agent wrote, such as notes or an edited `.env`. Deleting a worktree would lose them.
import { cpSync } from "node:fs";
import type { Context } from "../platform/context.ts";
import { namesIn, statOf, unlessMissing } from "../platform/files.ts";
import { Git } from "../platform/git/client.ts";
import { basename, isWithin } from "../platform/paths.ts";
import type { Worktree } from "../platform/worktree_records.ts";
import { isFromSetUp } from "./file_times.ts";
import { declaredSubmodulesIn, isFilled } from "./submodules.ts";

export const KEPT_MEGABYTES = 100;
/** Each file counts as this much at least, which also bounds their number. */
const BLOCK_BYTES = 4096;
/** Tools can regenerate these. The manual has the same list. */
const GENERATED_FOLDERS = new Set([
  "node_modules",
  "bower_components",
  "vendor",
  "Pods",
  ".venv",
  "venv",
  "deps",
  ".pnpm-store",
  ".terraform",
  "dist",
  "build",
  "_build",
  ".build",
  "target",
  "obj",
  "coverage",
  "DerivedData",
  "zig-out",
  ".zig-cache",
  "__pycache__",
  ".tox",
  ".gradle",
  ".next",
  ".nuxt",
  ".svelte-kit",
  ".turbo",
  ".cache",
  ".parcel-cache",
  ".dart_tool",
]);
const GENERATED_FILE = /\.(pyc|o|class|tsbuildinfo)$|^\.(DS_Store|eslintcache)$/;
/** By convention, one of these says that its folder is a cache or a Python environment. */
const MARKERS = ["CACHEDIR.TAG", "pyvenv.cfg"];

export interface IgnoredFiles {
  kept: string[];
  /** The largest, which do not fit within the limit, and those whose names are not UTF-8. */
  notKept: string[];
}

/** A folder that is ignored as a whole is one path. */
async function ignoredPathsIn(context: Context, root: string, prefix = ""): Promise<string[]> {
  const git = new Git(context, `${root}/${prefix}`);
  const listed = await git.fields(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
  const paths = listed.map((path) => prefix + path.replace(/\/$/, ""));
  for (const { path } of await declaredSubmodulesIn(git)) {
    if (isFilled(`${root}/${prefix}${path}`)) paths.push(...await ignoredPathsIn(context, root, `${prefix}${path}/`));
  }
  return paths;
}

/** A file with no info has a name that is not UTF-8, and so cannot be opened. */
function* filesUnder(root: string, path: string): Generator<[path: string, info: Deno.FileInfo | undefined]> {
  const [info, name] = [unlessMissing(() => Deno.lstatSync(`${root}/${path}`)), basename(path)];
  if ((info ? info.isFile || info.isSymlink : name.includes("\ufffd")) && !GENERATED_FILE.test(name)) {
    yield [path, info];
  }
  if (!info?.isDirectory || GENERATED_FOLDERS.has(name)) return;
  const names = namesIn(`${root}/${path}`);
  if (!MARKERS.some((marker) => names.includes(marker))) {
    for (const name of names) yield* filesUnder(root, `${path}/${name}`);
  }
}

function isUsersOwn({ path: root, checkout }: Worktree, path: string, { size, isFile }: Deno.FileInfo): boolean {
  const original = statOf(`${checkout}/${path}`);
  if (!isFile || !original?.isFile || original.size !== size || size > KEPT_MEGABYTES * 1e6) return false;
  const [ours, theirs] = [Deno.readFileSync(`${root}/${path}`), Deno.readFileSync(`${checkout}/${path}`)];
  return ours.every((byte, at) => byte === theirs[at]);
}

/** `within` are the agent's own worktrees inside this one, and `except` are folders that are saved in another way. */
export async function ignoredWorkIn(
  context: Context,
  worktree: Worktree,
  { within, except }: Record<"within" | "except", readonly string[]>,
): Promise<IgnoredFiles> {
  const { path: root } = worktree;
  const isIn = (folders: readonly string[], path: string): boolean => folders.some((folder) => isWithin(path, folder));
  const filesIn = async (prefix: string): Promise<[string, Deno.FileInfo | undefined][]> =>
    (await ignoredPathsIn(context, root, prefix)).flatMap((path) => [...filesUnder(root, path)]);
  const own = (await filesIn("")).filter(([path]) => !isIn(within, path));
  // Git lists a folder that holds only ignored files, and those files too.
  const files = new Map([...own, ...(await Promise.all(within.map((folder) => filesIn(`${folder}/`)))).flat()]);
  const found: IgnoredFiles = { kept: [], notKept: [] };
  const written: [string, Deno.FileInfo][] = [];
  for (const [path, info] of files) {
    if (!info) found.notKept.push(path);
    else if (!isIn(except, path) && !isFromSetUp(worktree, `${root}/${path}`) && !isUsersOwn(worktree, path, info)) {
      written.push([path, info]);
    }
  }
  let bytes = 0;
  for (const [path, { size }] of written.sort(([, a], [, b]) => a.size - b.size)) {
    bytes += Math.max(size, BLOCK_BYTES);
    (bytes <= KEPT_MEGABYTES * 1e6 ? found.kept : found.notKept).push(path);
  }
  found.kept.sort();
  return found;
}

export function copyIgnoredFiles({ path: root }: Worktree, paths: readonly string[], folder: string): void {
  for (const path of paths) {
    cpSync(`${root}/${path}`, `${folder}/${path}`, {
      verbatimSymlinks: true,
      preserveTimestamps: true,
      recursive: true,
    });
  }
}

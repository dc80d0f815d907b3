// The files that git ignores and an agent wrote, such as notes or an edited `.env`. Deleting a worktree would lose them.
import { cpSync } from "node:fs";
import type { Context } from "../../platform/context.ts";
import { namesIn, statOf, unlessMissing } from "../../platform/files.ts";
import { Git } from "../../platform/git/client.ts";
import { basename, isWithin } from "../../platform/paths.ts";
import { isFromSetUp } from "./file_times.ts";
import type { Worktree } from "./records.ts";
import { declaredSubmodulesIn, isFilled } from "./submodules.ts";

export const KEPT_MEGABYTES = 100;
/** Each file counts as this much at least, which also bounds their number. */
const BLOCK_BYTES = 4096;
/** Tools make these again. The manual has the same list. */
const GENERATED_FOLDERS = new Set([
  ...["node_modules", "bower_components", "vendor", "Pods", ".venv", "venv", "deps", ".pnpm-store", ".terraform"],
  ...["dist", "build", "_build", ".build", "target", "obj", "coverage", "DerivedData", "zig-out", ".zig-cache"],
  ...[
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
  ],
]);
const GENERATED_FILE = /\.(pyc|o|class|tsbuildinfo)$|^\.(DS_Store|eslintcache)$/;
/** By convention, one of these says that its folder is a cache or a Python environment. */
const MARKERS = ["CACHEDIR.TAG", "pyvenv.cfg"];

export interface IgnoredFiles {
  kept: string[];
  /** The largest, which do not fit within the limit. */
  tooLarge: string[];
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

function* filesUnder(root: string, path: string): Generator<[path: string, info: Deno.FileInfo]> {
  const [info, name] = [unlessMissing(() => Deno.lstatSync(`${root}/${path}`)), basename(path)];
  if ((info?.isFile || info?.isSymlink) && !GENERATED_FILE.test(name)) yield [path, info];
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

/** `except` are folders that are saved in another way. */
export async function ignoredWorkIn(
  context: Context,
  worktree: Worktree,
  except: readonly string[],
): Promise<IgnoredFiles> {
  // Git lists a folder that holds only ignored files, and those files too.
  const files = new Map(
    (await ignoredPathsIn(context, worktree.path)).flatMap((path) => [...filesUnder(worktree.path, path)]),
  );
  const written = [...files].filter(([path, info]) =>
    !except.some((folder) => isWithin(path, folder)) && !isFromSetUp(worktree, `${worktree.path}/${path}`) &&
    !isUsersOwn(worktree, path, info)
  );
  const found: IgnoredFiles = { kept: [], tooLarge: [] };
  let bytes = 0;
  for (const [path, { size }] of written.sort(([, a], [, b]) => a.size - b.size)) {
    bytes += Math.max(size, BLOCK_BYTES);
    (bytes <= KEPT_MEGABYTES * 1e6 ? found.kept : found.tooLarge).push(path);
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

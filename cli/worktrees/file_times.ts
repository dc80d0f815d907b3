import { unlessMissing } from "../platform/files.ts";
import { dirname } from "../platform/paths.ts";
import type { Worktree } from "../platform/worktree_records.ts";

/** For a deleted file, its folder is used, whose times changed with the deletion. */
function infoOf(path: string): Deno.FileInfo {
  return unlessMissing(() => Deno.lstatSync(path)) ?? infoOf(dirname(path));
}

export function touchedAt(path: string): number {
  return Number(infoOf(path).mtime);
}

/** Whether a file is still as copying and set-up left it. */
export function isFromSetUp({ prepared_at }: Worktree, path: string): boolean {
  const { mtime, ctime } = infoOf(path);
  // A file that is moved in keeps its mtime, and Deno gives the ctime only in whole seconds.
  return prepared_at !== null && Math.max(Number(mtime), Number(ctime)) <= prepared_at;
}

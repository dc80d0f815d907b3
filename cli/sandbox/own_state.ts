// Where a worker in the sandbox keeps its state. Nothing outside the sandbox ever loads settings from there.
import type { Context } from "../platform/context.ts";
import { digestOf } from "../platform/digest.ts";
import { readText, unlessUnreadable } from "../platform/files.ts";
import { projectOf } from "../platform/git/repository.ts";
import { basename } from "../platform/paths.ts";
import { worktreeAt } from "../platform/worktree_records.ts";

/** The one folder of the user's that a worker in `cwd` may write to. */
export function workFolderOf(context: Context, cwd: string): string {
  return worktreeAt(context, cwd)?.path ?? projectOf(Deno.realPathSync(cwd));
}

/** It outlasts the worktree, as the transcripts in it say what the work has cost. */
export function stateFolderOf(context: Context, cwd: string): string {
  const work = workFolderOf(context, cwd);
  const suffix = worktreeAt(context, work) ? "" : `-${digestOf(work).slice(0, 8)}`;
  return `${context.state.sandboxed}/${basename(work)}${suffix}`;
}

/** Where the user's pictures for a worker go. It can read them, and cannot write there. */
export function pictureFolderOf(context: Context, cwd: string): string {
  return `${stateFolderOf(context, cwd)}/pictures`;
}

/** The part of a pane's folder that its program may write to. */
export function insideFolderOf(paneFolder: string): string {
  return `${paneFolder}/inside`;
}

/** The id that a process has for itself. On Linux, the sandbox numbers its processes anew. */
export function ownPidOf(pid: number): number {
  return Number(/^NSpid:.*\s(\d+)$/m.exec(unlessUnreadable(() => readText(`/proc/${pid}/status`)) ?? "")?.[1] ?? pid);
}

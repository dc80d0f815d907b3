import { readText, statOf } from "../files.ts";
import { absolute, dirname } from "../paths.ts";

// These read git's own files: starting git would double the cost of `status`.

function workTreeOf(folder: string): string | undefined {
  for (let current = folder;; current = dirname(current)) {
    if (statOf(`${current}/.git`)) return current;
    if (current === "/") return undefined;
  }
}

/** The work tree that holds `folder`, or else the folder itself. */
export function projectOf(folder: string): string {
  return workTreeOf(folder) ?? folder;
}

/** The branch checked out in `folder`; null outside a repository, on a detached HEAD, or where we may not look. */
export function branchOf(folder: string): string | null {
  try {
    const root = workTreeOf(folder);
    if (!root) return null;
    const link = statOf(`${root}/.git`)?.isFile ? /^gitdir: (.+)/.exec(readText(`${root}/.git`) ?? "")?.[1] : undefined;
    const branch = /^ref: refs\/heads\/(.+)/.exec(readText(`${absolute(link ?? ".git", root)}/HEAD`) ?? "")?.[1];
    // A reftable repository keeps this stand-in in HEAD.
    return branch && branch !== ".invalid" ? branch : null;
  } catch (error) {
    if (error instanceof Deno.errors.PermissionDenied) return null;
    throw error;
  }
}

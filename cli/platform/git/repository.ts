import { namesIn, readText, statOf, unlessMissing } from "../files.ts";
import { absolute, basename, dirname } from "../paths.ts";

// These read git's own files: starting git would double the cost of `status`.

export function workTreeOf(folder: string): string | undefined {
  for (let current = folder;; current = dirname(current)) {
    if (statOf(`${current}/.git`)) return current;
    if (current === "/") return undefined;
  }
}

/** `.git` is a folder, or a file that names one. */
export function gitFolderOf(workTree: string): string {
  const dotGit = `${workTree}/.git`;
  const link = statOf(dotGit)?.isFile ? /^gitdir: (.+)/.exec(readText(dotGit) ?? "")?.[1] : undefined;
  return absolute(link ?? ".git", workTree);
}

function realPathOf(path: string): string | undefined {
  return unlessMissing(() => Deno.realPathSync(path));
}

/** The git folder that all work trees of `folder`'s repository have in common. Undefined outside a repository. */
export function repositoryOf(folder: string): string | undefined {
  const root = workTreeOf(folder);
  if (!root) return undefined;
  const own = gitFolderOf(root);
  return realPathOf(absolute(readText(`${own}/commondir`)?.trim() ?? ".", own));
}

/** A bare repository has none, and one whose git folder lies elsewhere does not say where it is. */
export function mainWorkTreeOf(repository: string): string | undefined {
  return basename(repository) === ".git" ? dirname(repository) : undefined;
}

/** Those that `git worktree add` made, and that are still there. */
export function linkedWorkTreesOf(repository: string): string[] {
  return namesIn(`${repository}/worktrees`).sort().flatMap((name) => {
    const folder = `${repository}/worktrees/${name}`;
    const link = readText(`${folder}/gitdir`)?.trim();
    const dotGit = link && realPathOf(absolute(link, folder));
    // Another repository may since have taken the place of one that was deleted by hand.
    return dotGit && repositoryOf(dirname(dotGit)) === repository ? dirname(dotGit) : [];
  });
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
    const branch = /^ref: refs\/heads\/(.+)/.exec(readText(`${gitFolderOf(root)}/HEAD`) ?? "")?.[1];
    // A reftable repository keeps this stand-in in HEAD.
    return branch && branch !== ".invalid" ? branch : null;
  } catch (error) {
    if (error instanceof Deno.errors.PermissionDenied) return null;
    throw error;
  }
}

import { modifiedAt, namesIn, readText, realPathOf, statOf, unlessMissing, unlessUnreadable } from "../files.ts";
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

/** The git folder that all work trees of `folder`'s repository have in common. Undefined outside a repository. */
export function repositoryOf(folder: string): string | undefined {
  const root = workTreeOf(folder);
  if (!root) return undefined;
  const own = gitFolderOf(root);
  return realPathOf(absolute(readText(`${own}/commondir`)?.trim() ?? ".", own));
}

/** Undefined for a bare repository, and for one with a separate git folder, which does not record its work tree. */
export function mainWorkTreeOf(repository: string): string | undefined {
  return basename(repository) === ".git" ? dirname(repository) : undefined;
}

/** The work trees that `git worktree add` made and that still exist. */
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

/** The same from each work tree of a repository. */
export function projectKeyOf(folder: string): string {
  const own = projectOf(Deno.realPathSync(folder));
  return repositoryOf(own) ?? own;
}

/**
 * A reftable repository has a placeholder in HEAD, so git is asked instead. The answer is cached until its tables
 * change.
 */
const reftableHeads = new Map<string, { tables: string | undefined; head: string }>();

function reftableHeadOf(gitFolder: string): string {
  const tables = readText(`${gitFolder}/reftable/tables.list`);
  const known = reftableHeads.get(gitFolder);
  if (known && known.tables === tables) return known.head;
  const args = [`--git-dir=${gitFolder}`, "symbolic-ref", "-q", "HEAD"];
  const env = { PATH: Deno.env.get("PATH") ?? "" };
  const asked = unlessMissing(() => new Deno.Command("git", { args, cwd: "/", clearEnv: true, env }).outputSync());
  const head = `ref: ${new TextDecoder().decode(asked?.stdout)}`;
  reftableHeads.set(gitFolder, { tables, head });
  return head;
}

/** The branch that a git folder's HEAD is on. */
export function branchIn(gitFolder: string): string | null {
  const file = readText(`${gitFolder}/HEAD`) ?? "";
  const head = file.startsWith("ref: refs/heads/.invalid") ? reftableHeadOf(gitFolder) : file;
  return /^ref: refs\/heads\/(.+)/.exec(head)?.[1] ?? null;
}

/** A branch's commit, if it has a file of its own. Only git can tell that of one which is packed or in a reftable. */
export function looseTipOf(repository: string, branch: string | null): string | undefined {
  return /^[\da-f]{40,}$/m.exec(branch && unlessUnreadable(() => readText(`${repository}/refs/heads/${branch}`)) || "")
    ?.[0];
}

/** When a git folder's HEAD last got a commit or another branch. */
export function headMovedAt(gitFolder: string): number {
  return modifiedAt(`${gitFolder}/logs/HEAD`) || modifiedAt(`${gitFolder}/reftable/tables.list`);
}

/** The branch checked out in `folder`; null outside a repository, on a detached HEAD, or where we may not look. */
export function branchOf(folder: string): string | null {
  try {
    const root = workTreeOf(folder);
    return root ? branchIn(gitFolderOf(root)) : null;
  } catch (error) {
    if (error instanceof Deno.errors.PermissionDenied) return null;
    throw error;
  }
}

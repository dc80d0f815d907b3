import type { Context } from "../platform/context.ts";
import { linkedWorkTreesOf, mainWorkTreeOf, projectOf, repositoryOf } from "../platform/git/repository.ts";

/** All that shares one memory: the work trees of a repository, or else a plain folder. */
export interface Project {
  /** The same from each of its work trees. */
  key: string;
  /** The caller's, then the main one, then the rest. */
  trees: string[];
  /** Where new lessons go. It is the main work tree, which outlasts the others. */
  home: string;
}

export function projectAt(folder: string): Project {
  const own = projectOf(Deno.realPathSync(folder));
  const repository = repositoryOf(own);
  if (!repository) return { key: own, trees: [own], home: own };
  const home = mainWorkTreeOf(repository) ?? own;
  return { key: repository, trees: [...new Set([own, home, ...linkedWorkTreesOf(repository)])], home };
}

export function globalFolder({ state }: Context): string {
  return `${state.root}/memory`;
}

/** A path that opens from the caller's folder: relative below it, and absolute elsewhere. */
export function shownPath(path: string, { cwd }: Context): string {
  return path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path;
}

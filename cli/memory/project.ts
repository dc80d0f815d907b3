import type { Context } from "../platform/context.ts";
import { linkedWorkTreesOf, mainWorkTreeOf, projectKeyOf, projectOf } from "../platform/git/repository.ts";

/** All that shares one memory: the work trees of a repository, or else a plain folder. */
export interface Project {
  /** The same from each of its work trees. */
  key: string;
  /** The caller's, then the main one, then the rest. */
  trees: string[];
  /** Where new lessons go. It is the main work tree, which outlasts the others. */
  home: string;
}

export function projectAt(folder: string, { isLocal = false }: { isLocal?: boolean } = {}): Project {
  const own = projectOf(Deno.realPathSync(folder));
  const key = projectKeyOf(folder);
  if (key === own) return { key, trees: [own], home: own };
  const home = mainWorkTreeOf(key) ?? own;
  return { key, trees: [...new Set([own, home, ...(isLocal ? [] : linkedWorkTreesOf(key))])], home };
}

export function globalFolder({ state }: Context): string {
  return `${state.root}/memory`;
}

/** A path that opens from the caller's folder: relative below it, and absolute elsewhere. */
export function shownPath(path: string, { cwd }: Context): string {
  return path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path;
}

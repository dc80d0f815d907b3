// Stored records of the worktrees that agentgrid made. They are here because `worktrees/` and its dependencies both
// read them.
import type { Context } from "./context.ts";
import { namesIn, readText, statOf } from "./files.ts";
import { branchIn, gitFolderOf, mainWorkTreeOf } from "./git/repository.ts";
import { basename, isWithin } from "./paths.ts";
import type { Environment } from "./state_folder.ts";
import type { Store } from "./store/store.ts";

/** Where the checks of some work must run. `any` may be on E2B. Of two, the greater holds. */
export const SANDBOXED = { no: 0, any: 1, local: 2 } as const;

/** A linked worktree that we made. */
export interface Worktree {
  /** Also the id of its first agent. */
  id: string;
  /** The git folder that all the repository's work trees share. */
  repository: string;
  /** The user's own work tree, whose `.agentgrid.json` counts. */
  checkout: string;
  path: string;
  /** Null for a worktree that exists only to run a check. */
  branch: string | null;
  /** The branch that it is merged into. Null if it was started from a tag, a detached HEAD or its own branch. */
  base: string | null;
  base_commit: string;
  /** The first of its block of ports. */
  port: number;
  /** What copying and set-up changed that git does not ignore, as JSON: for each path, its object's id. */
  given: string | null;
  /** The commit that was last squashed or copied into the base, and the commit that it became. */
  squashed: string | null;
  squashed_as: string | null;
  /** The checks that a command has given for its work, as a JSON list. */
  checks: string | null;
  /** One of `SANDBOXED`. */
  sandboxed: number;
  /** What its agent was asked for, until that is merged. It goes into commit messages. */
  purpose: string | null;
  /** When copying and set-up were over. A file that has changed since is the agent's. */
  prepared_at: number | null;
  merged_at: number | null;
}

/** If the checkout was a linked worktree that has since been removed, the main work tree is used instead. */
function withCheckout(worktree: Worktree): Worktree {
  const main = !statOf(worktree.checkout) && mainWorkTreeOf(worktree.repository);
  return main ? { ...worktree, checkout: main } : worktree;
}

export function allWorktrees(store: Store): Worktree[] {
  return store.all<Worktree>("SELECT * FROM worktrees ORDER BY rowid").map(withCheckout);
}

export function worktreeById(store: Store, id: string): Worktree | undefined {
  return store.all<Worktree>("SELECT * FROM worktrees WHERE id = ?", id).map(withCheckout)[0];
}

/** The worktree of ours that holds a real path. */
export function worktreeAt(context: Context, folder: string): Worktree | undefined {
  // Most folders are ruled out without opening the store.
  if (!/-\w{6}(\/|$)/.test(folder) || !statOf(context.state.worktrees)) return undefined;
  const ids = Array.from(folder.matchAll(/-(\w{6})(?=\/|$)/g), ([, id = ""]) => id);
  return ids.flatMap((id) => worktreeById(context.store, id) ?? []).find(({ path }) => isWithin(folder, path));
}

/** The columns of a worktree that nothing has been done to yet. */
export const BLANK_WORKTREE = {
  port: 0,
  given: null,
  squashed: null,
  squashed_as: null,
  checks: null,
  sandboxed: 0,
  purpose: null,
  prepared_at: null,
  merged_at: null,
};

export function changeWorktree(store: Store, worktree: Worktree, change: Partial<Worktree>): void {
  store.update("worktrees", change, { id: worktree.id });
  Object.assign(worktree, change);
}

/** Git's own folder for a worktree, which outlasts a folder that was deleted by hand. */
export function registrationOf({ repository, path }: Worktree): string | undefined {
  const name = basename(path);
  const isIt = (folder: string): boolean | undefined => readText(`${folder}/gitdir`)?.trim().endsWith(`/${name}/.git`);
  // Git names it after the worktree, unless that name is taken or not fit for a ref.
  const usual = `${repository}/worktrees/${name}`;
  return isIt(usual)
    ? usual
    : namesIn(`${repository}/worktrees`).map((name) => `${repository}/worktrees/${name}`).find(isIt);
}

/** The worktree's current branch, since an agent can rename or switch it. On a detached HEAD, the recorded branch. */
export function branchNowOf(worktree: Worktree): string | null {
  const folder = statOf(`${worktree.path}/.git`) ? gitFolderOf(worktree.path) : registrationOf(worktree);
  return (folder ? branchIn(folder) : null) ?? worktree.branch;
}

/** A worktree's ports. Outside one, this unsets those that the caller has from its own. */
export function portVariables(caller: Environment, worktree: { port: number } | undefined): Environment {
  if (worktree) return { PORT: String(worktree.port), AGENTGRID_PORT: String(worktree.port) };
  if (!caller.AGENTGRID_PORT) return {};
  return { AGENTGRID_PORT: undefined, ...(caller.PORT === caller.AGENTGRID_PORT && { PORT: undefined }) };
}

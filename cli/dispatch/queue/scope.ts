// What the parts of one step of the queue share.
import type { Context } from "../../platform/context.ts";
import type { Git } from "../../platform/git/client.ts";
import { type Worktree, worktreeById } from "../../platform/worktree_records.ts";
import type { Home } from "../../worktrees/origin.ts";
import type { Rules } from "../../worktrees/rules.ts";
import type { Snapshot } from "../../worktrees/snapshot.ts";
import type { Entry, Screened } from "./entries.ts";

/** What the queue needs to know of its dispatch. */
export interface QueueOwner {
  id: string;
  home: Home;
  base: string | null;
  squash: boolean | undefined;
  groundOf?(entry: Entry): Ground;
  /** With this, the base is pushed before it moves. */
  remote?: PushedBase | undefined;
}

/** What an entry's work stands on, where that is more than a local branch. */
export interface Ground {
  /** It is checked on this commit of a remote, to be pushed. */
  onto?: Target | undefined;
  /** Somebody else's commit that is merged into the work. What that changes is not the agent's doing. */
  theirs?: string | undefined;
  /** The work is the merge of `theirs`, and must land as one. */
  isMerge?: boolean;
}

export interface PushedBase {
  /** Its tip on the remote, if it is there. */
  fetch(): Promise<string | undefined>;
  /** False if the remote has moved. */
  push(commit: string): Promise<boolean>;
  /** Whether an error of those two passes by itself, and so is no reason to hold an entry. */
  isPassing(error: unknown): boolean;
}

export interface Scope {
  context: Context;
  dispatch: QueueOwner;
  rules: Rules;
  /** In the user's checkout. */
  git: Git;
  isLastTry: boolean;
}

/** The branch that entries are checked against, and where it was when the step began. */
export interface Target {
  base: string;
  tip: string;
}

export function worktreeOf({ context }: Scope, { worktree }: Entry): Worktree | undefined {
  return worktree === null ? undefined : worktreeById(context.store, worktree);
}

export function groundOf({ dispatch }: Scope, entry: Entry): Ground {
  return dispatch.groundOf?.(entry) ?? {};
}

/** Work that an earlier dispatch began keeps the base that it had. */
export function baseOf(scope: Scope, entry: Entry): string | null {
  return groundOf(scope, entry).onto?.base ?? worktreeOf(scope, entry)?.base ?? scope.dispatch.base;
}

export function snapshotOf({ git }: Scope, worktree: Worktree, { snapshot }: Screened): Snapshot {
  return { ...snapshot, worktree, git, objects: undefined };
}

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

/** Work that an earlier dispatch began keeps the base that it had. */
export function baseOf(scope: Scope, entry: Entry): string | null {
  return worktreeOf(scope, entry)?.base ?? scope.dispatch.base;
}

export function snapshotOf({ git }: Scope, worktree: Worktree, { snapshot }: Screened): Snapshot {
  return { ...snapshot, worktree, git, objects: undefined };
}

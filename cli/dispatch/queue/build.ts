// Makes an entry's commit on top of the base, or of the entries before it in its batch. No ref moves here.
import { maskCredentials } from "../../platform/credentials.ts";
import { mergeTrees } from "../../platform/git/merges.ts";
import { changesBetween } from "../../platform/git/trees.ts";
import { branchNowOf } from "../../platform/worktree_records.ts";
import { Rejection } from "../../worktrees/check.ts";
import { commitThroughHooks, type Proposal } from "../../worktrees/commit_hooks.ts";
import type { Approved, Commits } from "../../worktrees/commits.ts";
import { joinParagraphs } from "../../worktrees/messages.ts";
import { type Merged, mergeWork } from "../../worktrees/verify.ts";
import type { Built, Entry, Screened } from "./entries.ts";
import { commitAsMerge, commitAsOne, commitWithAny, keepsOwnCommits } from "./one_commit.ts";
import type { Fault } from "./rejections.ts";
import { groundOf, type Scope, snapshotOf } from "./scope.ts";
import { requireWorktreeOf } from "./screen.ts";

export type Building = { built: Built } | { fault: Fault } | { isInBase: true };

interface Change extends Pick<Proposal, "home" | "branch" | "isMerge"> {
  merged: Merged;
  commit(approved: Approved): Promise<Commits>;
}

/** It becomes a commit message, which is pushed. */
function headingOf({ task, title }: Entry): Promise<string> {
  return maskCredentials(`${task}: ${title}`);
}

async function workOf(scope: Scope, entry: Entry, { base, onto }: { base: string; onto: string }): Promise<Change> {
  const worktree = requireWorktreeOf(scope, entry);
  const screened = entry.screened as Screened;
  const snapshot = snapshotOf(scope, worktree, screened);
  const history = { ...screened.history, target: onto };
  const { onto: remote, theirs, isMerge } = groundOf(scope, entry);
  const style = {
    heading: await headingOf(entry),
    written: entry.message && await maskCredentials(entry.message),
    squash: scope.dispatch.squash,
    isUnsigned: !entry.lands && !remote,
  };
  return {
    home: worktree,
    branch: branchNowOf(worktree),
    isMerge: isMerge || keepsOwnCommits(history, style),
    merged: await mergeWork(snapshot, history),
    commit: (approved) =>
      isMerge && theirs
        ? commitAsMerge(snapshot, [onto, theirs], { ...style, ...approved })
        : commitAsOne(snapshot, history, base, { ...style, ...approved }),
  };
}

/** A merge is undone against its first parent, which is the base as it was. */
async function revertOf({ git, dispatch, rules }: Scope, entry: Entry, commit: string, onto: string): Promise<Change> {
  const { tree, isClean, conflicts } = await mergeTrees(git, { base: commit, ours: onto, theirs: `${commit}^` });
  const [heading, body] = [await headingOf(entry), `This reverts commit ${commit}.`];
  // The second is for a hook that asks for Conventional Commits.
  const messages = [
    joinParagraphs(`Revert "${heading}"`, body),
    joinParagraphs(`revert: ${entry.task}`, heading, body),
  ];
  return {
    home: { ...dispatch.home, sandboxed: rules.sandboxed },
    branch: null,
    isMerge: false,
    merged: isClean
      ? { tree, changes: await changesBetween(git, onto, tree) }
      : { tree, changes: [], conflict: { code: "conflict", files: conflicts } },
    async commit(approved): Promise<Commits> {
      const result = await commitWithAny(git, { parents: [onto], messages }, { ...approved, isUnsigned: false });
      return { result, work: result, isCopy: false };
    },
  };
}

export async function build(scope: Scope, entry: Entry, place: { base: string; onto: string }): Promise<Building> {
  const { context, git, rules } = scope;
  const { onto } = place;
  if (entry.built?.onto === onto) return { built: entry.built };
  const { merged, commit, ...change } = entry.reverts
    ? await revertOf(scope, entry, entry.reverts, onto)
    : await workOf(scope, entry, place);
  if (merged.conflict) return { fault: { problem: merged.conflict } };
  // A merge counts even if it changes no file.
  const { isMerge } = groundOf(scope, entry);
  if (merged.changes.length === 0 && !isMerge) return { isInBase: true };
  try {
    await using stack = new AsyncDisposableStack();
    const proposal = { ...change, ...merged, git, tip: onto };
    const { commits } = await commitThroughHooks(context, proposal, { rules, stack, commit });
    const changes = commits.tree === merged.tree ? merged.changes : await changesBetween(git, onto, commits.tree);
    return changes.length > 0 || isMerge ? { built: { ...commits, onto, changes } } : { isInBase: true };
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    return { fault: { problem: { code: "check_failed", files: [] }, check: error.check } };
  }
}

// Turns verified work into the commits that its base is to get. No ref moves here.
import type { Git } from "../platform/git/client.ts";
import { makeCommit, mergeTrees } from "../platform/git/merges.ts";
import { changesBetween } from "../platform/git/trees.ts";
import type { Environment } from "../platform/state_folder.ts";
import { branchNowOf } from "../platform/worktree_records.ts";
import { Rejection } from "./check.ts";
import type { Commit, History } from "./history.ts";
import { joinParagraphs, messageFor } from "./messages.ts";
import type { Snapshot } from "./snapshot.ts";

export interface CommitStyle {
  squash?: boolean | undefined;
  /** The caller's message, used for every commit that we make. */
  message?: string | undefined;
}

/** A change as the hooks have left it. */
export interface Approved {
  /** The files that the base is to have. */
  tree: string;
  /** A hook has changed some of them. */
  isAltered: boolean;
  /** Has the hooks look at a message, and gives it back as they leave it. */
  approve(message: string, source?: "message" | "merge"): Promise<string>;
}

export interface CommitOptions extends CommitStyle, Approved {
  isUnsigned: boolean;
}

export interface Commits {
  /** The commit that the base is to move to. */
  result: string;
  /** The work as a commit for the agent's own branch. */
  work: string;
  /** `result` has the work's changes without having `work` in its history. */
  isCopy: boolean;
}

export interface Described extends Commit {
  author: Environment;
  message: string;
  isPushed: boolean;
}

export async function describeOwn(git: Git, { own, bases }: History): Promise<Described[]> {
  if (own.length === 0) return [];
  const input = own.map(({ id }) => `${id}\n`).join("");
  const format = ["--encoding=UTF-8", "--date=raw", "--format=%an%n%ae%n%ad%n%B"];
  const [records, unpushed] = await Promise.all([
    git.run(["log", "-z", "--no-walk=unsorted", "--no-show-signature", "--no-notes", ...format, "--stdin"], { input }),
    git.lines(["rev-list", "--stdin", "--not", "--remotes", ...bases], { input }).then((ids) => new Set(ids)),
  ]);
  const texts = records.split("\0");
  return own.map((commit, at) => {
    const [GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, date, ...lines] = texts[at]?.split("\n") ?? [];
    const author = { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE: `@${date}` };
    return { ...commit, author, message: lines.join("\n").trim(), isPushed: !unpushed.has(commit.id) };
  });
}

export function subjectOf(message: string): string {
  return message.split("\n", 1)[0] ?? "";
}

/** The commit message for what the agent has not committed. */
export function messageForRest({ worktree, uncommitted, parents }: Snapshot, base: string): string {
  if (parents.length > 1) return `Merge branch '${base}' into ${branchNowOf(worktree)}`;
  return messageFor(worktree.purpose, uncommitted);
}

/** The message of a squash. The agent's own comes first, since it can write one that the project's hooks accept. */
async function messageForAll(
  { git, worktree, tree }: Snapshot,
  { fork }: History,
  own: readonly Described[],
): Promise<string> {
  const [first, ...others] = own.filter(({ parents }) => parents.length === 1).map(({ message }) => message);
  if (first === undefined) return messageFor(worktree.purpose, await changesBetween(git, fork, tree));
  const list = others.map((message) => `- ${subjectOf(message)}`).join("\n");
  return joinParagraphs(first, list, worktree.purpose && !first.includes(worktree.purpose) ? worktree.purpose : null);
}

/** Copies commits onto the target, as a rebase would. Undefined if they do not apply one by one. */
export async function replay(
  git: Git,
  target: string,
  own: readonly Described[],
  isUnsigned: boolean,
): Promise<string | undefined> {
  let head = target;
  for (const { id, parents: [parent, other], author, message, isAmend } of own) {
    if (!parent || other) return undefined;
    if (parent === head && !isAmend) {
      head = id;
      continue;
    }
    const { tree, isClean } = await mergeTrees(git, { base: parent, ours: head, theirs: id });
    if (!isClean) return undefined;
    const isEmpty = (await changesBetween(git, head, tree)).length === 0;
    if (!isEmpty) head = await makeCommit(git, { tree, parents: [head], author, message, isUnsigned });
  }
  return head;
}

/** Whether the work and the target will be joined by a merge commit. */
export function needsMergeCommit({ target, bases, isRewritten }: History, { squash }: CommitStyle): boolean {
  return !squash && !isRewritten && !bases.includes(target);
}

export async function commitWork(
  snapshot: Snapshot,
  history: History,
  base: string,
  options: CommitOptions,
): Promise<Commits> {
  const { git, worktree, head } = snapshot;
  const { target } = history;
  const { tree, approve, isUnsigned } = options;
  const isDirty = snapshot.commit !== head;
  const own = await describeOwn(git, history);
  const commitRest = async (message: string): Promise<string> =>
    isDirty ? await makeCommit(git, { tree: snapshot.tree, parents: snapshot.parents, message, isUnsigned }) : head;
  const commit = async (parents: string[], text: string): Promise<string> => {
    const message = await approve(options.message ?? text, parents.length > 1 ? "merge" : "message");
    return await makeCommit(git, { tree, parents, message, isUnsigned });
  };
  const rest = options.message ?? messageForRest(snapshot, base);

  const isCopy = Boolean(options.squash || options.isAltered || history.isRewritten);
  const replayed = isCopy && !options.squash ? await replay(git, target, own, isUnsigned) : undefined;
  if (isCopy && !replayed) {
    const result = await commit([target], await messageForAll(snapshot, history, own));
    return { result, work: await commitRest(rest), isCopy };
  }
  // The agent may have skipped the hooks, or committed in a worktree where git did not find them.
  for (const { message, parents, isPushed } of own) if (parents.length === 1 && !isPushed) await approve(message);
  if (replayed) {
    const left = await changesBetween(git, replayed, tree);
    const result = left.length === 0 ? replayed : await commit([replayed], isDirty ? rest : messageFor(null, left));
    return { result, work: await commitRest(rest), isCopy };
  }

  const work = await commitRest(
    isDirty ? await approve(rest, snapshot.parents.length > 1 ? "merge" : "message") : rest,
  );
  if (!needsMergeCommit(history, options)) return { result: work, work, isCopy };
  const heading = `Merge branch '${branchNowOf(worktree)}'`;
  const result = await commit([target, work], joinParagraphs(heading, worktree.purpose)).catch((error) => {
    // A hook that wants every message in one form has accepted the work's own.
    if (!(error instanceof Rejection) || options.message) throw error;
    return commit([target, work], joinParagraphs(subjectOf(isDirty ? rest : own.at(-1)?.message ?? rest), heading));
  });
  return { result, work, isCopy };
}

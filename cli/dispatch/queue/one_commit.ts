// Turns verified work into exactly one commit or merge on its base's first-parent line, as a dispatch lands it.
import type { Git } from "../../platform/git/client.ts";
import { makeCommit } from "../../platform/git/merges.ts";
import { Rejection } from "../../worktrees/check.ts";
import {
  type Approved,
  type Commits,
  type Described,
  describeOwn,
  messageForRest,
  replay,
  subjectOf,
} from "../../worktrees/commits.ts";
import type { History } from "../../worktrees/history.ts";
import { joinParagraphs, messageFor } from "../../worktrees/messages.ts";
import type { Snapshot } from "../../worktrees/snapshot.ts";

const LONGEST_SUBJECT = 200;

export interface OneCommit extends Approved {
  /** The message has all of it. */
  heading: string;
  /** A message that the agent wrote after a hook had refused ours. */
  written: string | null;
  squash: boolean | undefined;
  isUnsigned: boolean;
}

function headed(heading: string, ...body: string[]): string {
  const subject = heading.length > LONGEST_SUBJECT ? `${heading.slice(0, 69).toWellFormed()}...` : null;
  return joinParagraphs(subject, heading, ...body);
}

/** Commits under the first of `messages` that the hooks accept. If they accept none, it throws their first answer. */
export async function commitWithAny(
  git: Git,
  { parents, messages }: { parents: readonly string[]; messages: readonly string[] },
  { tree, approve, isUnsigned }: Approved & { isUnsigned: boolean },
): Promise<string> {
  let rejection: Rejection | undefined;
  for (const text of new Set(messages)) {
    try {
      const message = await approve(text, parents.length > 1 ? "merge" : "message");
      return await makeCommit(git, { tree, parents, message, isUnsigned });
    } catch (error) {
      if (!(error instanceof Rejection) || error.check.timed_out) throw error;
      rejection ??= error;
    }
  }
  throw rejection;
}

/** The agent's commits as a branch to merge. Undefined if they do not apply one by one, or a hook refuses a message. */
async function branchOfOwn(
  snapshot: Snapshot,
  { target, isRewritten }: History,
  { own, base, approve, isUnsigned }: OneCommit & { own: Described[]; base: string },
): Promise<string | undefined> {
  const { git, worktree, head, commit, tree, parents } = snapshot;
  try {
    for (const { message, parents, isPushed } of own) if (parents.length === 1 && !isPushed) await approve(message);
    if (isRewritten) {
      return await replay(git, target, own, isUnsigned).then((copy) => copy === target ? undefined : copy);
    }
    if (commit === head) return head;
    const rest = messageForRest({ ...snapshot, worktree: { ...worktree, purpose: null } }, base);
    const message = await approve(rest, parents.length > 1 ? "merge" : "message");
    return await makeCommit(git, { tree, parents, message, isUnsigned });
  } catch (error) {
    if (error instanceof Rejection && !error.check.timed_out) return undefined;
    throw error;
  }
}

/** For work that resolves a merge. Its second parent stays whatever `squash` says, or the conflict would too. */
export async function commitAsMerge(
  { git }: Snapshot,
  parents: readonly string[],
  options: OneCommit,
): Promise<Commits> {
  const { heading, written } = options;
  const result = await commitWithAny(git, { parents, messages: [joinParagraphs(written, heading)] }, options);
  return { result, work: result, isCopy: false };
}

export function keepsOwnCommits({ own }: History, { squash, written }: Pick<OneCommit, "squash" | "written">): boolean {
  return own.length > 0 && !squash && !written;
}

/** The agent's own commits are kept behind a merge commit where they can be. All else is one plain commit. */
export async function commitAsOne(
  snapshot: Snapshot,
  history: History,
  base: string,
  options: OneCommit,
): Promise<Commits> {
  const { git, worktree, head, parents } = snapshot;
  const { target, isRewritten } = history;
  const { heading, written, isAltered } = options;
  const own = await describeOwn(git, history);
  // We commit for the agent when we merge the base into its worktree.
  const ours = worktree.purpose && messageFor(worktree.purpose, []);
  const told = own.filter(({ parents, message }) => parents.length === 1 && message !== ours).map(({ message }) =>
    message
  );
  const side = told.length > 0 && keepsOwnCommits(history, options) && !isAltered
    ? await branchOfOwn(snapshot, history, { ...options, own, base })
    : undefined;

  const body = side ? [] : told.length > 1 ? [told.map((message) => `- ${subjectOf(message)}`).join("\n")] : told;
  // A hook that wants every message in one form may accept the agent's.
  const messages = written ? [joinParagraphs(written, heading)] : [
    headed(heading, ...body),
    headed(heading),
    ...told.slice(0, 1).map((message) => joinParagraphs(subjectOf(message), heading)),
  ];
  const result = await commitWithAny(git, { parents: side ? [target, side] : [target], messages }, options);
  if (side && !isRewritten) return { result, work: side, isCopy: false };
  if (head === target && parents.length === 1 && !isAltered) return { result, work: result, isCopy: false };
  const work = snapshot.commit === head
    ? head
    : await makeCommit(git, { tree: snapshot.tree, parents, message: headed(heading), isUnsigned: true });
  return { result, work, isCopy: true };
}

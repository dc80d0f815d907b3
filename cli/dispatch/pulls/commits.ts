// The commit that a task's branch is pushed at. Its tree is always the one that was checked.
import type { Git } from "../../platform/git/client.ts";
import { makeCommit } from "../../platform/git/merges.ts";
import type { Publishable } from "../queue/queue.ts";
import type { Onto, Pushed } from "./state.ts";

function treeOf(git: Git, commit: string): Promise<string> {
  return git.line(["rev-parse", `${commit}^{tree}`]);
}

/** The queue keeps an agent's commits behind a merge commit. A pull request needs none where they have all of it. */
async function firstCommit(git: Git, onto: Onto, { result }: Publishable): Promise<string> {
  const side = await git.commitOf(`${result}^2`);
  const isWhole = side && await git.isAncestor(onto.commit, side) &&
    await treeOf(git, side) === await treeOf(git, result);
  return isWhole ? side : result;
}

/**
 * A fix is a new commit, and a base that has moved is merged, so that reviewers see what has changed. Only a branch whose
 * base was rewritten, as by a squash, is rewritten too, and never if somebody else has pushed to it.
 */
export async function commitToPush(
  git: Git,
  work: Publishable,
  { onto, pushed, message }: { onto: Onto; pushed: Pushed | undefined; message: string },
): Promise<string> {
  if (!pushed || (!pushed.theirs && !await git.isAncestor(pushed.onto, onto.commit))) {
    return await firstCommit(git, onto, work);
  }
  async function add(head: string, tree: string, others: readonly string[], text: string): Promise<string> {
    const lacked = [];
    for (const other of others) if (!await git.isAncestor(other, head)) lacked.push(other);
    const isSame = lacked.length === 0 && tree === await treeOf(git, head);
    return isSame ? head : await makeCommit(git, { tree, parents: [head, ...lacked], message: text });
  }
  const checked = await treeOf(git, work.result);
  // The files of work that stands on other commits may have what must not be published.
  if (work.isRewritten || work.bases.includes(onto.commit)) {
    return await add(pushed.head, checked, [onto.commit], message);
  }
  const fixed = await add(pushed.head, work.snapshot.tree, work.bases, message);
  return await add(fixed, checked, [onto.commit], `Merge branch '${onto.base}' into ${pushed.branch}`);
}

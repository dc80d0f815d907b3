// Pushes a task's checked work, and opens or updates its pull request.
import { findItem, type Item } from "../../board/items.ts";
import type { Remote } from "../../forge/remote.ts";
import type { Context } from "../../platform/context.ts";
import { maskCredentials } from "../../platform/credentials.ts";
import { AgentgridError } from "../../platform/errors.ts";
import type { Git } from "../../platform/git/client.ts";
import { changesBetween } from "../../platform/git/trees.ts";
import { pullOfBranch, pullOfTask } from "../../platform/pull_records.ts";
import { partOfTask, type Publication, publish, type Published } from "../../pull_requests/publish.ts";
import { gitAtHome } from "../../worktrees/origin.ts";
import { textsOf } from "../attempts.ts";
import type { DispatchEvent } from "../events.ts";
import { type Attempt, entryKey } from "../policy/state.ts";
import { type Publishable, resultOf } from "../queue/queue.ts";
import { type FullScope, record } from "../steps/scope.ts";
import { restWorker } from "../steps/workers.ts";
import { isOutage, withRemote } from "./access.ts";
import { commitToPush } from "./commits.ts";
import type { Onto, Outcome } from "./state.ts";
import { requireWorktreeOf, settleOn } from "./worktree.ts";

const SLUG_LENGTH = 40;
/** What each of these errors means for the attempt. */
const OUTCOMES: Readonly<Record<string, Outcome>> = {
  branch_moved: { kind: "moved" },
  unknown_base: { kind: "moved" },
  pull_merged: { kind: "ended" },
  pull_closed: { kind: "ended" },
};

/** The worktree's id keeps it apart from another board's task, and from an earlier attempt. */
async function branchFor({ id, title }: Item, worktree: string): Promise<string> {
  const words = (await maskCredentials(title)).normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").match(
    /[a-z\d]+/g,
  );
  const slug = `${words?.join("-") ?? ""}-`.slice(0, SLUG_LENGTH + 1).replace(/[^-]*$/, "");
  return `agentgrid/${id.toLowerCase()}-${slug.replace(/^-/, "")}${worktree}`;
}

/** For a commit that is added to the branch. Hooks have seen only the message that the queue wrote. */
async function messageFor(
  { means: { rules } }: FullScope,
  git: Git,
  { task, round, fixing, pushed, onto }: Attempt,
  { result, snapshot }: Publishable,
): Promise<string> {
  if (!rules.skipsHooks && (rules.hooks.has("commit-msg") || rules.hooks.has("prepare-commit-msg"))) {
    return await git.line(["log", "-1", "--no-show-signature", "--format=%B", result, "--"]);
  }
  if (fixing) return await maskCredentials(`${task}: ${fixing.subject}`);
  const isMerge = pushed?.round === round || snapshot.parents.length > 1;
  return isMerge ? `Merge branch '${onto?.base}' into ${pushed?.branch}` : `${task}: Go on with the work`;
}

function noteFor({ board }: FullScope, { stack }: Onto): string | undefined {
  const numbers = Object.keys(stack).flatMap((task) => pullOfTask(board.store, board.project, task)?.number ?? []);
  if (numbers.length === 0) return undefined;
  const list = numbers.map((number) => `#${number}`).join(" and ");
  return numbers.length > 1
    ? `It builds on ${list}. Merge those first: until then, its diff has some of their changes too.`
    : `It builds on ${list}. Merge that first.`;
}

export function eventsOf({ record, isNew, isPushed, alsoCloses }: Published, task?: string): DispatchEvent[] {
  const { number, branch, base, url } = record;
  const text = `The messages of the commits in #${number} would also close ${alsoCloses.join(", ")}.`;
  return [
    ...(isNew || isPushed
      ? [{ kind: "published", ...(task && { task }), number, branch, base, url, isNew } as const]
      : []),
    ...(number && alsoCloses.length > 0 ? [{ kind: "warning", text } as const] : []),
  ];
}

/** Gives an outcome if the remote is no longer as it was when the work was checked. */
async function tryToPublish(
  context: Context,
  publication: Publication & { remote: Remote },
  { base, stack }: Onto,
): Promise<Published | Outcome> {
  try {
    return await publish(context, publication);
  } catch (error) {
    if (!(error instanceof AgentgridError) || isOutage(error)) throw error;
    const outcome = OUTCOMES[error.code];
    if (outcome) return outcome;
    // Its parent has merged just now.
    if (Object.keys(stack).length > 0 && !await publication.remote.tipOf(base)) return { kind: "moved" };
    throw error;
  }
}

export async function publishAttempt(scope: FullScope, attempt: Attempt): Promise<void> {
  const { context, board, run, means } = scope;
  const { task, onto, pushed, round } = attempt;
  const result = resultOf(board.store, run.id, entryKey(attempt, false));
  // An earlier run has checked it on a local branch.
  if (!onto || result?.kind !== "passed" || !result.publishable) {
    return record(scope, attempt, { progress: { outcome: { kind: "moved" } } });
  }
  const work = result.publishable;
  const [git, worktree] = [gitAtHome(context, means.origin), requireWorktreeOf(context, attempt)];
  const item = findItem(board, task) as Item;
  const { reply } = textsOf(board.store, attempt);
  await restWorker(scope, attempt);
  const branch = pushed?.branch ?? await branchFor(item, worktree.id);
  const head = attempt.pushing ??
    await commitToPush(git, work, { onto, pushed, message: await messageFor(scope, git, attempt, work) });
  // A repeat must push the same commit, or it would rewrite the branch.
  record(scope, attempt, { progress: { pushing: head } });

  const publication = {
    home: means.origin,
    branch,
    base: onto.base,
    commit: head,
    // The first account is of the whole work, and later ones are of fixes.
    parts: [partOfTask(board, task, (pushed && item.result) || reply)],
    note: noteFor(scope, onto),
    check: work.check,
    startsAnew: attempt.startsAnew,
    skipsHooks: means.rules.skipsHooks,
    worktree: worktree.id,
    task,
    dispatch: run.id,
  };
  const now = { ...pushed, branch, head, onto: onto.commit, round };
  const published = await withRemote(scope, (remote) => tryToPublish(context, { ...publication, remote }, onto))
    .catch((error) => context.signal.aborted || isOutage(error) ? Promise.reject(error) : { error });
  // The push comes first, and the commit must not be taken for somebody else's if the rest has failed.
  if ("record" in published || pullOfBranch(board.store, board.project, branch)?.pushed === head) {
    await settleOn(context, worktree, now, work);
    if (!("record" in published)) record(scope, attempt, { progress: { pushed: now, fixing: undefined } });
  }
  if ("error" in published) throw published.error;
  if ("kind" in published) return record(scope, attempt, { progress: { outcome: published } });
  const isChanged = !pushed || (await changesBetween(git, pushed.head, work.snapshot.tree)).length > 0;
  record(
    scope,
    attempt,
    { progress: { pushed: now, outcome: { kind: "published", isChanged, files: result.files } } },
    eventsOf({ ...published, isNew: published.isNew || !pushed, isPushed: head !== pushed?.head }, task),
  );
}

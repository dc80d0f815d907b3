// Publishes a verified commit: pushes it, and opens or updates its pull request. Every step can be repeated.
import { askedFor, issueOf } from "../board/issue_text.ts";
import { type Board, findItem } from "../board/items.ts";
import { type Forge, ForgeError, type NewPull, type Pull } from "../forge/forge.ts";
import { closedBy } from "../forge/references.ts";
import { openNamedRemote, openRemote, type Remote } from "../forge/remote.ts";
import type { Context } from "../platform/context.ts";
import { digestOf } from "../platform/digest.ts";
import { type AgentgridError, refusal } from "../platform/errors.ts";
import type { Git } from "../platform/git/client.ts";
import { lock } from "../platform/locks.ts";
import { changePull, pullById, pullOfBranch, type PullRecord } from "../platform/pull_records.ts";
import type { CheckResult } from "../worktrees/check.ts";
import { gitAtHome, type Home } from "../worktrees/origin.ts";
import { type Blocks, blocksFor, type Facts, type Part, titleFrom, withBlocks } from "./description.ts";
import { pushBranch } from "./push.ts";
import { recordPull, requireForge } from "./refresh.ts";

export type { Part };

export interface Publication {
  home: Home;
  /** The names on the remote. */
  branch: string;
  base: string;
  commit: string;
  /** Where the base is on the remote, if that has just been fetched. */
  baseTip?: string | undefined;
  parts: readonly Part[];
  /** The default is the first part's. */
  title?: string | undefined;
  /** It takes the place of a person's title too. */
  replacesTitle?: boolean | undefined;
  /** Markdown of the caller's own for the description, such as what it is stacked on. */
  note?: string | undefined;
  check: CheckResult | null;
  /** For one that is opened now. */
  isDraft?: boolean | undefined;
  /** Opens another if the branch's last one is merged or closed. */
  startsAnew?: boolean | undefined;
  skipsHooks?: boolean | undefined;
  worktree?: string | undefined;
  /** The commit of the worktree's branch, where `commit` is a copy of that. */
  work?: string | undefined;
  task?: string | undefined;
  dispatch?: string | undefined;
  /** One that is open already. */
  remote?: Remote | undefined;
}

export interface Published {
  record: PullRecord;
  isNew: boolean;
  isPushed: boolean;
  /** The other issues that the messages of its commits close. */
  alsoCloses: readonly string[];
}

export function partOfTask(board: Board, task: string, reply?: string | null): Part {
  const item = findItem(board, task);
  if (!item) return { title: task, why: null, what: reply ?? null, issue: null };
  return { title: item.title, why: askedFor(item), what: reply ?? item.result, issue: issueOf(item) };
}

export function endedError({ state, number, url }: PullRecord): AgentgridError {
  const hint = state === "closed" ? `Nothing was pushed. To go on with it, reopen it: ${url}` : "Nothing was pushed.";
  return refusal(`pull_${state}`, `The pull request #${number} is ${state}`, hint);
}

/** One with no number may have been opened all the same, and even have ended since. */
async function pullFor(forge: Forge, branch: string, record: PullRecord | undefined): Promise<Pull | undefined> {
  if (record?.number) return await forge.pull(record.number);
  return await forge.openPullOf(branch) ??
    (record?.pushed ? await forge.endedPullOf(branch, [record.pushed]) : undefined);
}

/** The record to go on with, and its pull request if that is open. */
async function lookUp(
  { store }: Context,
  remote: Remote,
  { home, branch, base, startsAnew, worktree, task, dispatch }: Publication,
): Promise<{ record: PullRecord; pull: Pull | undefined }> {
  const earlier = pullOfBranch(store, home.repository, branch);
  const forge = earlier?.number ? requireForge(remote) : remote.forge;
  let pull = forge && await pullFor(forge, branch, earlier);
  if (earlier && pull) recordPull(store, earlier, pull);
  const hasEnded = earlier && pull && pull.state !== "open";
  // A branch's name may be used again, for other work.
  const isOthers = worktree !== undefined && earlier?.worktree !== worktree;
  if (hasEnded) {
    pull = await forge?.openPullOf(branch);
    if (!pull && !startsAnew && !isOthers) throw endedError(earlier);
  }
  const { theirs = null, merged_as = null } = earlier ?? {};
  // What was pushed for other work may be its only copy, so it counts as somebody else's.
  const pushed = isOthers ? null : earlier?.pushed ?? null;
  const id = earlier && !hasEnded && !isOthers ? earlier.id : store.insert("pull_requests", {
    repository: home.repository,
    remote: remote.name,
    branch,
    base,
    // All that a merged branch had is in its base.
    pushed: merged_as ? earlier?.head ?? null : pushed,
    theirs: merged_as ? null : theirs,
  });
  const record = pullById(store, id) as PullRecord;
  const owners = {
    worktree: worktree ?? record.worktree,
    task: task ?? record.task,
    dispatch: dispatch ?? record.dispatch,
  };
  return { record: changePull(store, record, owners), pull };
}

async function factsOf(git: Git, baseTip: string, { commit, parts, note, check }: Publication): Promise<Facts> {
  const [changes, messages] = await Promise.all([
    git.fields(["diff", "--numstat", "-z", "--no-renames", "--no-ext-diff", `${baseTip}...${commit}`, "--"]),
    git.run(["log", "--no-show-signature", "--format=%B", `${baseTip}..${commit}`, "--"]),
  ]);
  const files = changes.map((line) => {
    const [added = "", deleted = "", ...path] = line.split("\t");
    return { path: path.join("\t"), added, deleted };
  });
  const own = parts.map(({ issue }) => `#${issue}`);
  return {
    parts,
    note,
    check,
    files,
    alsoCloses: [...new Set(closedBy(messages))].filter((one) => !own.includes(one)),
  };
}

/** A forge may have opened it although it says otherwise, or says nothing. */
async function create(forge: Forge, pull: NewPull): Promise<Pull> {
  try {
    return await forge.createPull(pull);
  } catch (error) {
    if (!(error instanceof ForgeError) || (error.fault !== "unreachable" && error.fault !== "refused")) throw error;
    return await forge.openPullOf(pull.branch).catch(() => undefined) ?? Promise.reject(error);
  }
}

/** With `given`, the title is changed only if it is still that one. */
async function update(
  forge: Forge,
  number: number,
  { title, given, blocks, base }: { title: string; given: string | null | undefined; blocks: Blocks; base: string },
): Promise<Pull> {
  // A person may have edited it during the push.
  const pull = await forge.pull(number);
  const body = withBlocks(pull.body, blocks);
  const change = {
    ...((given === undefined || pull.title === given) && title !== pull.title && { title }),
    ...(body !== pull.body && { body }),
    ...(base !== pull.base && { base }),
  };
  return pull.state === "open" && Object.keys(change).length > 0 ? await forge.updatePull(pull, change) : pull;
}

export async function publish(context: Context, publication: Publication): Promise<Published> {
  const { store, state, signal } = context;
  const { home, branch, base, commit, parts, isDraft = false } = publication;
  if (branch === base) throw refusal("same_branch", `${base} cannot be its own base`, "Use a branch of its own.");
  using _lock = await lock(state.lockFile(`pull-${digestOf(`${home.repository}\n${branch}`).slice(0, 16)}`), signal);
  const git = gitAtHome(context, home);
  const named = pullOfBranch(store, home.repository, branch)?.remote;
  const remote = publication.remote ??
    await (named ? openNamedRemote(context, git.folder, named) : openRemote(context, git.folder, base));
  const { record, pull } = await lookUp(context, remote, publication);
  const baseTip = publication.baseTip ?? await remote.fetch(base);
  if (!baseTip) throw refusal("unknown_base", `${remote.name} has no branch ${base}`, "Push that first.");
  const facts = await factsOf(git, baseTip, publication);

  context.progress(`Pushing ${branch} to ${remote.name}`);
  const isPushed = await pushBranch({ store, git, remote }, record, publication);
  changePull(store, record, { work: publication.work ?? commit });
  const { forge } = remote;
  const { alsoCloses } = facts;
  if (!forge) {
    changePull(store, record, { base, state: "pushed", url: remote.compareUrl(base, branch) ?? record.url });
    return { record, isNew: false, isPushed, alsoCloses };
  }

  const title = await titleFrom(publication.title ?? parts[0]?.title ?? branch);
  const blocks = await blocksFor(facts);
  if (!pull) changePull(store, record, { title });
  const current = pull
    ? await update(forge, pull.number, {
      title,
      given: publication.replacesTitle ? undefined : record.title,
      blocks,
      base,
    })
    : await create(forge, { title, body: withBlocks("", blocks), branch, base, isDraft });
  if (current.title === title) changePull(store, record, { title });
  // Just after a push, the forge may still speak of the commit before.
  recordPull(store, record, isPushed ? { ...current, head: commit, hasConflicts: false } : current);
  return { record, isNew: !pull, isPushed, alsoCloses };
}

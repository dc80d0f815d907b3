// The one pull request of a run that gathers its tasks on a branch.
import type { Remote } from "../../forge/remote.ts";
import { AgentgridError, messageOf } from "../../platform/errors.ts";
import type { Git } from "../../platform/git/client.ts";
import { makeCommit, mergeTrees } from "../../platform/git/merges.ts";
import { changesBetween } from "../../platform/git/trees.ts";
import { pullOfBranch, type PullRecord } from "../../platform/pull_records.ts";
import { type Part, partOfTask, publish } from "../../pull_requests/publish.ts";
import { moveBranch } from "../../worktrees/base_branch.ts";
import { gitAtHome } from "../../worktrees/origin.ts";
import { log } from "../apply.ts";
import type { DispatchEvent } from "../events.ts";
import { goalReportOf, verdictOn } from "../goal/report.ts";
import { firstLine } from "../policy/transitions.ts";
import { checkForCertain, type QueueOwner, takeInRemote } from "../queue/queue.ts";
import type { FullScope } from "../steps/scope.ts";
import { isOutage, withRemote } from "./access.ts";
import { deleteMerged } from "./clean_up.ts";
import { lookAt, newsIn } from "./look.ts";
import { eventsOf } from "./publish.ts";
import { changeGathered, remoteStateOf } from "./rows.ts";
import { requireTip } from "./stack.ts";
import type { Gathered, Seen } from "./state.ts";

const TITLE_LENGTH = 72;

function store(scope: FullScope, change: Gathered, events: readonly DispatchEvent[] = []): void {
  scope.board.store.transaction(() => {
    changeGathered(scope, change);
    for (const event of events) log(scope, event);
  });
}

function baseTipOf({ run }: FullScope, remote: Remote): Promise<string> {
  return requireTip({ base: run.settings.remote?.base ?? "", tipOf: (branch) => remote.fetch(branch) });
}

/** After a merge, the branch goes on from the base, so that its next request has only what is new. It can be repeated. */
async function restartBranch(scope: FullScope, remote: Remote, record: PullRecord, { head }: Seen): Promise<void> {
  const { context, means: { origin, rules } } = scope;
  const { branch, base } = record;
  const git = gitAtHome(context, origin);
  await remote.fetch(branch);
  const { isOwn } = remoteStateOf(scope).gathered ?? {};
  if (isOwn) await deleteMerged(scope, remote, record, head);
  const [from, baseTip] = [await git.commitOf(`refs/heads/${branch}`), await baseTipOf(scope, remote)];
  if (!from || await git.isAncestor(baseTip, from)) return;
  let to = baseTip;
  if (!(isOwn && await git.isAncestor(from, head)) && !await git.isAncestor(from, baseTip)) {
    if (!await git.isAncestor(head, from)) return;
    const { tree, isClean } = await mergeTrees(git, { base: head, ours: from, theirs: baseTip });
    // The next request then shows the conflict, and has it mended.
    if (!isClean) return;
    to = await makeCommit(git, { tree, parents: [from, baseTip], message: `Merge branch '${base}' into ${branch}` });
  }
  await moveBranch(context, origin, { branch, from, to }, rules.project.checkLimitMs);
}

export async function pollGathered(scope: FullScope): Promise<void> {
  const { context, board, run } = scope;
  const { gathered = {} } = remoteStateOf(scope);
  const record = pullOfBranch(board.store, board.project, run.settings.base);
  const isOver = gathered.seen?.state === "merged" && record?.state === "merged" &&
    gathered.seen.number === record.number;
  if (!record || isOver) return store(scope, { polledAt: Date.now() });
  await withRemote(scope, async (remote) => {
    const seen = await lookAt(scope, remote, record, gathered);
    if (seen.state === "merged") await restartBranch(scope, remote, record, seen);
    // Somebody else has pushed, or the branch may have work that was too late for the merge.
    const isNews = seen.state !== (gathered.seen?.state ?? "open") ||
      seen.head !== (gathered.seen?.head ?? record.pushed);
    const change = { seen, polledAt: Date.now(), lookError: undefined, ...(isNews && { isCurrent: false }) };
    store(scope, change, newsIn(gathered.seen, seen));
  }).catch((error) => {
    if (context.signal.aborted || isOutage(error)) throw error;
    const lookError = firstLine(messageOf(error));
    const warning = { kind: "warning", text: `The pull request cannot be followed: ${lookError}` } as const;
    store(scope, { polledAt: Date.now(), lookError }, lookError === gathered.lookError ? [] : [warning]);
  });
}

/** The tasks whose commits the branch has and the base lacks, oldest first. */
async function partsOf(scope: FullScope, git: Git, range: readonly string[]): Promise<Part[]> {
  const { board } = scope;
  const { fixes = [] } = remoteStateOf(scope).gathered ?? {};
  const commits = await git.lines(["rev-list", "--first-parent", "--reverse", ...range]);
  const sql = `SELECT task FROM json_each(?) AS listed JOIN task_attempts ON merged_as = listed.value
    JOIN board_items AS item ON item.project = task_attempts.project AND item.id = task
    WHERE item.project = ? AND item.state = 'done' ORDER BY listed.key`;
  return board.store.all<{ task: string }>(sql, JSON.stringify(commits), board.project)
    .filter(({ task }) => !fixes.includes(task)).map(({ task }) => partOfTask(board, task));
}

function titleOf(parts: readonly Part[]): string | undefined {
  const all = parts.map(({ title }) => title).join("; ");
  if (parts.length < 2) return undefined;
  return all.length <= TITLE_LENGTH ? all : `${parts[0]?.title}, and ${parts.length - 1} more`;
}

async function publishBranch(scope: FullScope, dispatch: QueueOwner): Promise<DispatchEvent[]> {
  const { context, board, run, means: { origin, rules } } = scope;
  const [git, branch] = [gitAtHome(context, origin), run.settings.base];
  const earlier = pullOfBranch(board.store, board.project, branch);
  // Whoever has closed it does not want another from the same run.
  if (earlier?.state === "closed" && earlier.dispatch === run.id) return [];
  await takeInRemote({ context, dispatch, rules, git });
  const baseTip = await withRemote(scope, (remote) => baseTipOf(scope, remote), { isPartial: true });
  const commit = await git.line(["rev-parse", "--verify", `refs/heads/${branch}`]);
  const merged = earlier?.state === "merged" && earlier.head ? [`^${earlier.head}`] : [];
  const parts = await partsOf(scope, git, ["--ignore-missing", commit, `^${baseTip}`, ...merged]);
  if (parts.length === 0 && earlier?.state !== "open") return [];
  const tree = await git.line(["rev-parse", `${commit}^{tree}`]);
  const changes = await changesBetween(git, baseTip, tree);
  const check = await checkForCertain({ context, dispatch, rules }, {
    commit,
    tree,
    changes,
    tasks: [],
    worktrees: [],
  });
  if (check?.passed === false && await withRemote(scope, (remote) => remote.tipOf(branch)) !== commit) {
    throw new AgentgridError("check_failed", `The check fails on ${branch}: ${check.command}`, {
      hint: "Mend that first.",
    });
  }
  const goal = goalReportOf(board, run.id);
  const published = await withRemote(scope, (remote) =>
    publish(context, {
      home: origin,
      remote,
      branch,
      base: run.settings.remote?.base ?? "",
      commit,
      parts,
      title: goal && goal.text.length <= TITLE_LENGTH ? goal.text : titleOf(parts),
      note: goal ? `As its planner sees it, ${verdictOn(goal)}.` : undefined,
      check,
      startsAnew: earlier?.state === "merged" || earlier?.state === "closed",
      skipsHooks: rules.skipsHooks,
      dispatch: run.id,
    }));
  return eventsOf({ ...published, isNew: published.isNew || !earlier });
}

export async function publishGathered(scope: FullScope, dispatch: QueueOwner): Promise<void> {
  try {
    store(scope, { isCurrent: true, polledAt: undefined, error: undefined }, await publishBranch(scope, dispatch));
  } catch (error) {
    if (scope.context.signal.aborted || isOutage(error)) throw error;
    // The next look finds what has happened, and has this done again.
    const isNews = error instanceof AgentgridError &&
      ["pull_merged", "pull_closed", "branch_moved"].includes(error.code);
    store(scope, { isCurrent: true, polledAt: undefined, error: isNews ? undefined : messageOf(error) });
  }
}

import * as z from "zod/mini";
import { attemptAt } from "../board/attempts.ts";
import { changeItem } from "../board/changes.ts";
import { findItem } from "../board/items.ts";
import { openNamedRemote, openRemote, type Remote } from "../forge/remote.ts";
import type { Context } from "../platform/context.ts";
import { isDispatched, wasDispatched } from "../platform/dispatch_records.ts";
import { type ErrorReport, EXIT, refusal, usageError } from "../platform/errors.ts";
import type { Git } from "../platform/git/client.ts";
import { makeCommit } from "../platform/git/merges.ts";
import { defineOperation, described, optionalText, toggle } from "../platform/operation.ts";
import {
  changePull,
  pullOfWorktree,
  type PullRecord,
  type PullSummary,
  summaryOfPull,
} from "../platform/pull_records.ts";
import { begunTasks, type TaskRecord } from "../platform/task_records.ts";
import { type View, warningOf, withWarnings } from "../platform/view.ts";
import { branchNowOf, type Worktree, worktreeById } from "../platform/worktree_records.ts";
import type { DeliveryResult } from "../terminal/delivery/results.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { type AgentInfo, agentsInWorktree, listAgents } from "../terminal/registry/agents.ts";
import { ANY_AGENT, requireWorktree, selectAgent } from "../terminal/registry/targets.ts";
import { requireAtRest, sendBack } from "../worktrees/author.ts";
import type { CheckResult } from "../worktrees/check.ts";
import type { Commits } from "../worktrees/commits.ts";
import { CHECK, CHECK_LIMIT, SANDBOX, TRUST } from "../worktrees/inputs.ts";
import { catchUp } from "../worktrees/merge.ts";
import { errorFor, promptFor } from "../worktrees/merge_problems.ts";
import { gitAtHome } from "../worktrees/origin.ts";
import { rulesFor } from "../worktrees/rules.ts";
import { requirePresent, type Snapshot, takeSnapshot } from "../worktrees/snapshot.ts";
import { verifyWork } from "../worktrees/verify.ts";
import { partOfAgent } from "./agent_part.ts";
import { rewordClosing } from "./closing.ts";
import { endedError, partOfTask, publish } from "./publish.ts";
import { refreshPull } from "./refresh.ts";

const INPUT = z.object({
  target: ANY_AGENT,
  draft: toggle("Open it as a draft"),
  title: optionalText("Its title (default: the task's, or from the commits or the prompt)"),
  base: optionalText("The branch to ask to merge into (default: the one that it started from)"),
  closes: described(z.optional(z.int().check(z.positive())), "The number of the issue that it closes"),
  message: optionalText("The commit message for what the agent has not committed"),
  send_back: toggle("Hand a problem to the agent as a prompt"),
  check: CHECK,
  check_limit: CHECK_LIMIT,
  sandbox: SANDBOX,
  allow_protected: toggle("Push changes to protected files too"),
  no_verify: toggle("Do not run the commit hooks, or pre-push"),
  trust: TRUST,
  grid: GRID,
});

interface Opened {
  id: string;
  label: string;
  task: string | null;
  remote: string;
  /** Null if the work was refused, or nothing of it has been pushed. */
  pull_request: PullSummary | null;
  created: boolean;
  pushed: boolean;
  /** What its branch has of the work; null if the base lacks nothing. */
  commit: string | null;
  files: string[];
  check: CheckResult | null;
  sent_back?: DeliveryResult | null;
  warning?: string;
  error?: ErrorReport;
}

/** The task that it was dispatched for, or has claimed. */
function taskOf({ store }: Context, { ids }: AgentInfo, worktree: Worktree): TaskRecord | undefined {
  const task = begunTasks(store).find(({ agent }) => agent === worktree.id || ids.includes(agent ?? ""));
  if (!task || !isDispatched(store, worktree.id)) return task;
  throw refusal(
    "still_dispatched",
    `A dispatch is not done with ${task.id}`,
    "`agentgrid dispatch resume` carries on with it. Nothing was pushed.",
  );
}

/** The commit that the branch is to get. A copy is made anew each time, so it is used only for new work. */
async function commitFor(
  { git, commit }: Snapshot,
  { work, result, tree, isCopy }: Commits & { tree: string },
  earlier: PullRecord | undefined,
): Promise<string> {
  if (!isCopy) return work;
  if (earlier?.pushed && earlier.work === work) return earlier.pushed;
  const theirs = earlier?.theirs;
  const isLeftOut = theirs && await git.isAncestor(theirs, commit) && !await git.isAncestor(theirs, result);
  const message = `Merge branch '${earlier?.branch}' of ${earlier?.remote}`;
  return isLeftOut ? await makeCommit(git, { tree, parents: [result, theirs], message }) : result;
}

async function unpushedWarning(git: Git, worktree: Worktree, onto: string, name: string): Promise<string | undefined> {
  const count = Number((await git.attempt(["rev-list", "--count", `${onto}..${worktree.base_commit}`])).stdout);
  if (!count) return undefined;
  return `The agent started from ${count === 1 ? "a commit" : `${count} commits`} that ${name} lacks. ` +
    "Only its own work was checked and pushed.";
}

/** Its pull request as it stands now, since a person may have moved, merged or closed that. */
async function lookAtRemote(
  context: Context,
  worktree: Worktree,
  base: string | undefined,
): Promise<{ remote: Remote; earlier: PullRecord | undefined }> {
  const { folder } = gitAtHome(context, worktree);
  const earlier = pullOfWorktree(context.store, worktree.id);
  const remote =
    await (earlier
      ? openNamedRemote(context, folder, earlier.remote)
      : openRemote(context, folder, base ?? worktree.base));
  context.progress(`Asking ${remote.name}`);
  // A login that is missing is found before a long check, and before anything is pushed.
  await (earlier?.number ? refreshPull(context, earlier, remote) : remote.forge?.repository());
  if (earlier?.state === "closed") throw endedError(earlier);
  return { remote, earlier };
}

async function run(context: Context, input: z.output<typeof INPUT>): Promise<Opened> {
  const { store } = context;
  for (const flag of ["title", "message", "base"] as const) {
    if (input[flag]?.trim() === "") throw usageError(`--${flag} is empty`, "Leave it out, or give it some text.");
  }
  const registry = await listAgents(context);
  const entry = selectAgent(context, registry, input);
  const { label, record: { id } } = entry;
  const found = requireWorktree(entry);
  requirePresent(found);
  requireAtRest(context, agentsInWorktree(registry, found));
  const task = taskOf(context, entry, found);
  const rules = await rulesFor(context, found, input);

  const { remote, earlier } = await lookAtRemote(context, found, input.base);
  const open = earlier?.state === "merged" ? undefined : earlier;
  const result: Opened = {
    id,
    label,
    task: task?.id ?? null,
    remote: remote.name,
    pull_request: earlier ? summaryOfPull(earlier) : null,
    created: false,
    pushed: false,
    commit: null,
    files: [],
    check: null,
  };
  // A task's worktree goes once it is seen to be merged.
  const worktree = worktreeById(store, found.id);
  if (!worktree) return result;
  const base = input.base ?? open?.base ?? worktree.base;
  // A dispatched agent has no say in which of the remote's branches is pushed to.
  const branch = open?.branch ?? (wasDispatched(store, worktree.id) ? worktree.branch : branchNowOf(worktree));
  if (!base || !branch) {
    throw refusal(
      "no_base_branch",
      "The work did not start from a branch that it could go to",
      "Name one with --base.",
    );
  }
  const onto = await remote.fetch(base);
  if (!onto) {
    throw refusal("unknown_base", `${remote.name} has no branch ${base}`, "Push that first, or name one with --base.");
  }

  const board = { store, project: task?.project ?? "" };
  const item = task && findItem(board, task.id);
  if (item) await rewordClosing(context, worktree, item);
  const snapshot = await takeSnapshot(context, worktree);
  const { problem, commits, files, check } = await verifyWork(context, snapshot, { ...input, rules, into: base, onto });
  const attempted = { base: `${remote.name}/${base}`, check };
  const unpushed = await unpushedWarning(snapshot.git, worktree, onto, attempted.base);
  if (problem) {
    const sent = input.send_back ? await sendBack(context, entry, promptFor(attempted, problem)) : {};
    const error = { ...errorFor(label, attempted, problem), ...(input.send_back && { hint: "Nothing was pushed." }) };
    const refused = { ...result, files: problem.files, check, error, ...sent };
    return withWarnings<Opened>(refused, [unpushed?.replace(/Only .*/, "If its work needs that, push it first.")]);
  }
  if (!commits) return result;

  await catchUp(context, snapshot, commits.work);
  const commit = await commitFor(snapshot, commits, open?.base === base ? open : undefined);
  const own = await partOfAgent(snapshot, entry, `${onto}..${commit}`);
  const part = task ? partOfTask(board, task.id, attemptAt(board, task.id)?.reply ?? own.what) : own;
  const closes = input.closes ?? open?.closes ?? null;
  const { record, isNew, isPushed, alsoCloses } = await publish(context, {
    home: worktree,
    remote,
    branch,
    base,
    baseTip: onto,
    commit,
    work: commits.work,
    parts: [{ ...part, issue: closes ?? part.issue }],
    title: input.title ?? open?.title ?? undefined,
    replacesTitle: input.title !== undefined,
    check,
    isDraft: input.draft,
    startsAnew: earlier?.state === "merged",
    skipsHooks: rules.skipsHooks,
    worktree: worktree.id,
    task: task?.id,
  });
  store.transaction(() => {
    changePull(store, record, { closes });
    const current = task && findItem(board, task.id);
    if (current?.state === "blocked") changeItem(board, current, { state: "review" });
  });
  const pull_request = summaryOfPull(record);
  return withWarnings<Opened>({ ...result, pull_request, created: isNew, pushed: isPushed, commit, files, check }, [
    unpushed,
    alsoCloses.length > 0 ? `Its commits' messages also close ${alsoCloses.join(", ")}.` : undefined,
    input.draft && record.number && !record.is_draft ? "It was open already, and was not made a draft." : undefined,
  ]);
}

function outcomeOf({ label, remote, pull_request: pull, created, pushed, commit, check }: Opened): View {
  if (!pull || !commit) {
    return [
      pull?.state === "merged"
        ? `#${pull.number} is merged, and ${label} has nothing new: ${pull.url}`
        : `${label} has nothing that its base on ${remote} lacks.`,
    ];
  }
  const { number, branch, base, url, draft } = pull;
  const judged = check ? `The check passed: ${check.command}` : "No check was run.";
  if (number === null) {
    return [
      pushed ? `Pushed ${branch} to ${remote} as ${commit.slice(0, 7)}.` : `${remote}/${branch} is up to date.`,
      judged,
      url ? `To open the request: ${url}` : `Now ask there for ${branch} to be merged into ${base}.`,
    ];
  }
  const what = created
    ? `Opened ${draft ? "draft " : ""}#${number}, from ${branch} into ${base}`
    : pushed
    ? `Updated #${number} to ${commit.slice(0, 7)}`
    : `#${number} has this work already`;
  return [`${what}: ${url}`, judged];
}

export default defineOperation({
  effect: "write",
  details: "The work is verified as for `merge`, on its base as the remote has it. Run again, it updates the same " +
    "pull request. GitHub is reached through `gh`, and Gitea and Forgejo through their API. With any other remote it " +
    "pushes, and says how to open the request.",
  input: INPUT,
  needsCleanUp: true,
  commandLine: { arguments: ["target"], shortFlags: { m: "message" }, examples: ["pr feat/login --draft", "pr T3"] },
  run,
  present: (result) => [
    ...result.error
      ? (result.check?.passed === false && result.check.output ? [result.check.output] : [])
      : outcomeOf(result),
    ...result.sent_back ? [`Sent back to ${result.label}: ${result.sent_back.delivery}`] : [],
    ...warningOf(result.warning),
  ],
  exitCode: ({ error }) => error ? EXIT.failed : EXIT.ok,
});

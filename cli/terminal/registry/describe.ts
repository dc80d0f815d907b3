import type { Context } from "../../platform/context.ts";
import { branchOf, mainWorkTreeOf, repositoryOf, workTreeOf } from "../../platform/git/repository.ts";
import { summaryOf, tasksByWorktree, type TaskSummary, wordsFor } from "../../platform/task_records.ts";
import { pullsOfWorktrees, type PullSummary } from "../../platform/pull_records.ts";
import { isoSeconds } from "../../platform/time.ts";
import { branchNowOf } from "../../platform/worktree_records.ts";
import { currentProgramOf } from "../panes/records.ts";
import { type Agent, describe } from "../status/describe.ts";
import type { AgentInfo } from "./agents.ts";

/** An agent that may have no pane any more. */
export interface ListedAgent extends Omit<Agent, "pane" | "ref" | "index"> {
  pane: string | null;
  ref: string | null;
  index: number | null;
  /** The user's checkout. */
  repository: string | null;
  worktree: string | null;
  base: string | null;
  port: number | null;
  started_at: string;
  ended_at: string | null;
}

export function checkoutOf(folder: string): string | null {
  const repository = repositoryOf(folder);
  return (repository && (mainWorkTreeOf(repository) ?? workTreeOf(folder))) ?? null;
}

export function describeAgentInfo(
  { record, label, observation, status, reason, since, exitCode, endedAt, worktree }: AgentInfo,
): ListedAgent {
  const { name, command, cwd } = currentProgramOf(record);
  const agent = (observation && describe([observation])[0]) ?? {
    id: record.id,
    pane: null,
    ref: null,
    index: null,
    grid: record.grid.name,
    label,
    agent: name,
    command: command || name,
    status,
    reason,
    retry_at: null,
    asleep: false,
    since: isoSeconds(since),
    exit_code: exitCode,
    cwd,
    branch: branchOf(cwd),
    conversation: record.conversation,
  };
  return {
    ...agent,
    branch: worktree ? branchNowOf(worktree) : agent.branch,
    repository: worktree?.checkout ?? checkoutOf(cwd),
    worktree: worktree?.path ?? null,
    base: worktree?.base ?? null,
    port: worktree?.port ?? null,
    started_at: isoSeconds(record.createdAt),
    ended_at: endedAt === null ? null : isoSeconds(endedAt),
  };
}

export interface AgentWithTask extends ListedAgent {
  /** The dispatched task that it works on. */
  task: TaskSummary | null;
  pull_request: PullSummary | null;
}

const STATUS_OF_TASK = {
  doing: "idle",
  review: "done",
  blocked: "needs-input",
  done: "done",
  todo: undefined,
} as const;

/** A dispatcher ends an agent whenever its task has to wait, so how the agent ended says nothing. Its task does. */
export function describeWithTasks({ store }: Context, agents: readonly AgentInfo[]): AgentWithTask[] {
  const tasks = tasksByWorktree(store);
  const pulls = pullsOfWorktrees(store);
  return agents.map((info) => {
    const agent = { ...describeAgentInfo(info), pull_request: pulls.get(info.worktree?.id ?? "") ?? null };
    const record = tasks.get(info.ids[0] ?? "");
    const task = record ? summaryOf(record) : null;
    const status = task && !info.pane && info.endedAt !== null && STATUS_OF_TASK[task.state];
    if (!status || status === agent.status) return { ...agent, task };
    const exit_code = agent.status === "killed" ? null : agent.exit_code;
    return { ...agent, status, reason: wordsFor(task), exit_code, task };
  });
}

import { branchOf, mainWorkTreeOf, repositoryOf, workTreeOf } from "../../platform/git/repository.ts";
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

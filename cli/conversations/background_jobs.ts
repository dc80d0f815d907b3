// Finds what an agent has left running, which would end with it or be left with nobody to follow it.
import type { ProcessInfo } from "../platform/processes/source.ts";
import { SHELL_NAME } from "../platform/shell.ts";
import { type LiveAgent, turnsOf } from "../terminal/status/conversations.ts";

/** An agent starts its helpers and MCP servers within this time. */
const START_UP_MS = 60_000;
/** Elsewhere, `ps` gives a process's start in whole seconds. */
const CLOCK_ERROR_MS = Deno.build.os === "linux" ? 0 : 1000;

/**
 * A job is a process that was started after the agent's start-up, by its shell tool: a shell, or one in another process
 * group. Language servers, which come late too, are neither. One that has lost its parent still carries the agent's id.
 */
export function backgroundJobOf(agent: LiveAgent, id: string): ProcessInfo | undefined {
  const { pids, processes, startedAt } = agent.probe;
  const firstTurn = turnsOf(agent, startedAt).find((turn) => turn.startedAt >= startedAt);
  const readyAt = Math.min(firstTurn?.startedAt ?? Infinity, startedAt + START_UP_MS) - CLOCK_ERROR_MS;
  const all = processes.all();
  const own = all.find(({ pid }) => pid === pids[0]);
  const isIdleShell = ({ pid, name }: ProcessInfo): boolean =>
    SHELL_NAME.test(name) && processes.argv(pid).slice(1).every((word) => word.startsWith("-"));
  const jobs = all.filter((process) => {
    const { pid, name, group } = process;
    const isJob = pids.includes(pid)
      ? (group !== own?.group || SHELL_NAME.test(name)) && !isIdleShell(process)
      : pid !== Deno.pid && processes.environment(pid)?.AGENTGRID_AGENT_ID === id;
    return isJob && (processes.startedAt(pid) ?? 0) >= readyAt;
  });
  return jobs.find(({ name }) => !SHELL_NAME.test(name)) ?? jobs[0];
}

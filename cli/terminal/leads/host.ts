// Recovers the environment of the agent that started this MCP server. Codex passes on almost none of its variables, and
// Gemini none that looks like a key.
import { settingsFrom } from "../../agents/environment.ts";
import { isAgentProcess } from "../../agents/registry.ts";
import type { Context } from "../../platform/context.ts";
import type { ProcessSource } from "../../platform/processes/source.ts";
import { ProcessTable } from "../../platform/processes/table.ts";
import type { Environment } from "../../platform/state_folder.ts";
import { rowFormat, Tmux } from "../../platform/tmux/client.ts";

const MAX_ANCESTORS = 30;
const PANES = rowFormat({ pane: "pane_id", pid: "pane_pid", server: "socket_path},#{pid" });

/** The variables that say where tmux, our state and the caller's pane are. None is a secret. */
export const LOCATION_VARIABLES = [
  "TMUX",
  "TMUX_PANE",
  "TMUX_TMPDIR",
  "AGENTGRID_HOME",
  "AGENTGRID_SESSION",
  "AGENTGRID_RUN_LOG",
  "AGENTGRID_AGENT_ID",
];

function ancestorsIn(source: ProcessSource): number[] {
  const pids: number[] = [];
  for (let pid = Deno.ppid; pid > 1 && pids.length < MAX_ANCESTORS; pid = source.info(pid)?.parent ?? 0) pids.push(pid);
  return pids;
}

/** Finds the pane on the default server that we descend from, for systems that hide other processes' variables. */
async function ancestorPane(env: Environment, pids: readonly number[], signal: AbortSignal): Promise<Environment> {
  // Whatever is wrong with tmux, the first tool to need it will say.
  const panes = await new Tmux(env, signal).list(["list-panes", "-a"], PANES).catch(() => []);
  const own = panes.find(({ pid }) => pids.includes(Number(pid)));
  return own ? { TMUX: `${own.server},0`, TMUX_PANE: own.pane } : {};
}

/**
 * Returns our environment with the location variables restored, and the whole environment of the agent that started us.
 */
export async function findHost(
  { env: given, signal }: Context,
): Promise<{ env: Environment; hostEnv: Environment | undefined }> {
  const { source } = new ProcessTable();
  const pids = ancestorsIn(source);
  // A different HOME or tmux server means that we were isolated on purpose, so such an ancestor is ignored.
  const isSameSetup = (other: Environment | undefined): boolean =>
    other !== undefined && other.HOME === given.HOME &&
    ["TMUX", "TMUX_TMPDIR"].every((name) => !given[name] || given[name] === other[name]);
  const related = pids.map((pid) => ({ pid, env: source.environment(pid) })).filter(({ env }) => isSameSetup(env));
  const hostEnv = related.find(({ pid }) => isAgentProcess(source.argv(pid)))?.env;
  const nearest = hostEnv ?? related.find(({ env }) => LOCATION_VARIABLES.some((name) => env?.[name]))?.env ?? {};
  const located = LOCATION_VARIABLES.flatMap((name) => nearest[name] ? [[name, nearest[name]]] : []);
  const env = { ...settingsFrom(nearest), ...Object.fromEntries(located), ...given };
  return { env: env.TMUX_PANE ? env : { ...env, ...await ancestorPane(env, pids, signal) }, hostEnv };
}

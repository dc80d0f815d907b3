import type { Environment } from "../../platform/state_folder.ts";

/** A worktree's ports. Outside one, this unsets those that the caller has from its own. */
export function portVariables(caller: Environment, worktree: { port: number } | undefined): Environment {
  if (worktree) return { PORT: String(worktree.port), AGENTGRID_PORT: String(worktree.port) };
  if (!caller.AGENTGRID_PORT) return {};
  return { AGENTGRID_PORT: undefined, ...(caller.PORT === caller.AGENTGRID_PORT && { PORT: undefined }) };
}

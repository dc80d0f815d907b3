import type { Context } from "../platform/context.ts";
import { hasParentAgent } from "./environment.ts";

/** A tool call, or a command that an agent runs in a grid's pane. */
export function isLead({ isTool, isRemoteLead, env }: Context): boolean {
  return isTool === true || isRemoteLead === true || (env.AGENTGRID_AGENT_ID !== undefined && hasParentAgent(env));
}

import type { Context } from "../platform/context.ts";
import { hasParentAgent } from "./environment.ts";

/** A tool call, or a command that an agent runs in a grid's pane. */
export function isLead({ isTool, isRemoteLead, env }: Context): boolean {
  return isTool === true || isRemoteLead === true || (env.AGENTGRID_AGENT_ID !== undefined && hasParentAgent(env));
}

/** Codex cuts a tool's result at 10,000 bytes, not tokens, for a model that is not in its catalogue. */
const TIGHT_CLIENTS = /^codex/i;

/**
 * The most bytes of a tool's result that an MCP client, by its name or its User-Agent, passes on whole. A host that
 * counts four bytes as a token, and shows both the text and the structured form, stays under 10,000 tokens.
 */
export function resultBytesFor(client: string): number {
  return TIGHT_CLIENTS.test(client) ? 10_000 : 19_000;
}

// A target that may also be the id of a conversation.
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import type { Selection } from "../terminal/panes/targets.ts";
import type { AgentInfo } from "../terminal/registry/agents.ts";
import { selectAgent } from "../terminal/registry/targets.ts";
import { findConversation, type FoundConversation } from "./lookup.ts";

/** The agent that is named, or that is in the conversation, or else that conversation. */
export async function selectAgentOrConversation(
  context: Context,
  registry: readonly AgentInfo[],
  selection: Selection,
): Promise<AgentInfo | FoundConversation> {
  try {
    return selectAgent(context, registry, selection);
  } catch (error) {
    if (!(error instanceof AgentgridError) || error.code !== "unknown_target") throw error;
    const id = selection.target?.trim() ?? "";
    const found = await findConversation(context, id);
    const holder = registry.find(({ record, endedAt }) =>
      record.conversation === id && (record.program.kind !== "shell" || (endedAt === null && !record.manual?.hasLeft))
    );
    if (holder ?? found) return holder ?? found as FoundConversation;
    throw error;
  }
}

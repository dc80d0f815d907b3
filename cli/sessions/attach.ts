// Finds the session that some process has started, whether or not that process still lives.
import type { Context } from "../platform/context.ts";
import type { AgentInfo } from "../terminal/registry/agents.ts";
import { BackgroundSession } from "./background_session.ts";
import { attachHeadless } from "./headless_session.ts";
import { paneSession } from "./pane_session.ts";
import { type RemoteListener, RemoteSession } from "./remote_session.ts";
import type { AgentSession } from "./session.ts";

export function isHeadless({ record }: Pick<AgentInfo, "record">): boolean {
  return record.program.traits.isHeadless === true;
}

/** Of an agent in the registry. With no pane it can be followed and cancelled, but not prompted. */
export function sessionOf(context: Context, agent: AgentInfo, listener?: RemoteListener): AgentSession {
  if (agent.record.program.traits.remote) return new RemoteSession(context, agent.record, listener);
  return isHeadless(agent) ? new BackgroundSession(context, agent.record) : paneSession(context, agent.record.id);
}

/** `id` is a session's, or that of an agent in the registry. */
export async function attachSession(context: Context, id: string): Promise<AgentSession> {
  return id.startsWith("headless-")
    ? attachHeadless(context, id)
    : sessionOf(context, await paneSession(context, id).agent());
}

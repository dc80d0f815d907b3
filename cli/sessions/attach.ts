import type { Context } from "../platform/context.ts";
import { paneSession } from "./pane_session.ts";
import type { AgentSession } from "./session.ts";

/** The session that some process has started, whether or not that process still lives. */
export async function attachSession(context: Context, id: string): Promise<AgentSession> {
  if (id.startsWith("headless-")) return (await import("./headless_session.ts")).attachHeadless(context, id);
  const session = paneSession(context, id);
  await session.agent();
  return session;
}

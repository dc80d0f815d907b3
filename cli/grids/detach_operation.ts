import * as z from "zod/mini";
import { defineOperation } from "../platform/operation.ts";
import { findSession, sessionName } from "../terminal/windows/tmux_sessions.ts";

export default defineOperation({
  effect: "write",
  details: "Agents carry on. `agentgrid start` brings you back.",
  input: z.object({}),

  async run(context): Promise<{ session: string | null; detached: boolean }> {
    const session = await findSession(context, { name: sessionName(context), prefersCaller: true });
    const detached = session?.clientSize !== undefined;
    if (session && detached) await context.tmux.run([["detach-client", "-s", session.id]]);
    return { session: session?.name ?? null, detached };
  },
  present: ({ session, detached }) => [detached ? `Detached from ${session}.` : "Nothing is attached."],
});

import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { defineOperation, optionalText } from "../platform/operation.ts";
import { literal } from "../platform/tmux/syntax.ts";
import { resolveProgram } from "../terminal/windows/program.ts";
import { Starter } from "../terminal/windows/starter.ts";
import { findSession, keepSession, lockLaunches, sessionName } from "../terminal/windows/tmux_sessions.ts";

/** Its one pane is a shell with the caller's environment, and belongs to no grid. */
async function createSession(context: Context, name: string): Promise<void> {
  using starter = await Starter.prepare(context, [resolveProgram(context, {})]);
  const create = ["new-session", "-d", "-s", literal(name), "-P", "-F", "#{pane_id}", ...starter.paneOptions(0)];
  const output = await context.tmux.run([create, keepSession(name)]);
  // The user's hooks may print too.
  await starter.start([/^%\d+$/m.exec(output)?.[0] ?? ""], []);
}

export default defineOperation({
  effect: "write",
  input: z.object({ session: optionalText("The tmux session (default: `agentgrid`, or AGENTGRID_SESSION)") }),
  commandLine: { arguments: ["session"] },

  async run(context, input): Promise<{ session: string; created: boolean }> {
    const name = sessionName(context, input.session);
    await context.tmux.requireVersion();
    using _lock = await lockLaunches(context);
    const created = !await findSession(context, { name, prefersCaller: false });
    if (created) await createSession(context, name);
    return { session: name, created };
  },
  present: ({ session, created }) => [`Session ${session} ${created ? "started" : "is running"}.`],
  focus: ({ session }) => `=${session}:`,
});

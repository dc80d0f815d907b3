import * as z from "zod/mini";
import { AgentgridError } from "../platform/errors.ts";
import { statOf } from "../platform/files.ts";
import { defineOperation, toggle } from "../platform/operation.ts";
import { runInForeground } from "../platform/programs.ts";
import { portVariables } from "../platform/worktree_records.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { currentProgramOf } from "../terminal/panes/records.ts";
import { ANY_AGENT, lookUpAgent } from "../terminal/registry/targets.ts";
import { requirePresent } from "./snapshot.ts";

export default defineOperation({
  effect: "read",
  details: "The shell has the worktree's ports. `exit` brings you back. With no terminal, it runs what is on stdin.",
  input: z.object({ target: ANY_AGENT, print: toggle("Print the path instead"), grid: GRID }),
  commandLine: { arguments: ["target"], examples: ["cd feat/login", "cd feat/login --print"] },

  async run(context, input): Promise<{ path: string; exit_code?: number }> {
    const { worktree, record } = await lookUpAgent(context, input);
    if (worktree) requirePresent(worktree);
    const path = worktree?.path ?? currentProgramOf(record).cwd;
    if (!statOf(path)) {
      throw new AgentgridError("no_such_folder", `${path} has been deleted`, { hint: "See: agentgrid list" });
    }
    if (input.print || !context.output) return { path };
    context.notice?.(
      context.isInteractive
        ? `a shell in ${path}; \`exit\` leaves it`
        : `this is no terminal, so a shell in ${path} runs what is on stdin. For the path alone, add --print`,
    );
    const env = { ...context.env, ...portVariables(context.env, worktree), PWD: path };
    return { path, exit_code: await runInForeground(context.env.SHELL || "/bin/sh", { env, cwd: path }) };
  },
  present: ({ path, exit_code }) => exit_code === undefined ? [path] : [],
  exitCode: ({ exit_code = 0 }) => exit_code,
});

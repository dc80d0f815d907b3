import type { Context } from "../../platform/context.ts";
import { withoutEscapes } from "../../platform/escapes.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { OUTPUT_BYTES, type Ran, runIn } from "./commands.ts";
import { makeWorktree } from "./make.ts";
import type { Home } from "./origin.ts";
import type { Project } from "./project.ts";

export interface Checked extends Ran {
  command: string;
  passed: boolean;
}

/** The set-up runs an agent's code too, so it goes into the sandbox as well, and is what the network is on for. */
async function runSandboxed(context: Context, folder: string, { setup, check }: Project): Promise<Ran> {
  const { runLineOn } = await import("../sandbox/lifecycle.ts");
  const line = [setup, check].filter(Boolean).map((command) => `(${command}\n)`).join(" && ");
  const { exit_code, stdout, error } = await runLineOn(context, folder, { line, network: Boolean(setup) });
  context.signal.throwIfAborted();
  return { exit_code, output: `${withoutEscapes(stdout.slice(-OUTPUT_BYTES))}${error?.message ?? ""}`.trimEnd() };
}

/** Runs a project's check on a commit, in a worktree of its own. So what passes is what was committed, and no more. */
export async function checkCommit(
  context: Context,
  home: Home,
  { commit, project, isSandboxed }: {
    commit: string;
    project: Project & { check: string };
    isSandboxed?: boolean | undefined;
  },
): Promise<Checked> {
  const command = project.check;
  const furnishing = isSandboxed ? { ...project, copy: [], setup: undefined } : project;
  try {
    await using trial = await makeWorktree(context, { ...home, base: null, base_commit: commit }, {
      name: null,
      project: furnishing,
    });
    context.progress(`Checking: ${command}`);
    const ran = await (isSandboxed
      ? runSandboxed(context, trial.worktree.path, project)
      : runIn(context, trial.worktree, command));
    return { command, passed: ran.exit_code === 0, ...ran };
  } catch (error) {
    if (!(error instanceof AgentgridError && error.code === "setup_failed")) throw error;
    return { command, passed: false, exit_code: 1, output: error.message };
  }
}

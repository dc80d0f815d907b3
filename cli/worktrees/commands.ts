import { withoutParentAgent } from "../agents/environment.ts";
import type { Context } from "../platform/context.ts";
import { withoutEscapes } from "../platform/escapes.ts";
import { withoutRepositoryVariables } from "../platform/git/client.ts";
import { exportLines, shellQuote } from "../platform/shell.ts";
import type { Worktree } from "../platform/worktree_records.ts";
import { runWrapped } from "../platform/wrapped_script.ts";
import { Tail } from "../sandbox/tail.ts";
import { portVariables } from "../terminal/windows/ports.ts";

export const OUTPUT_BYTES = 8000;

export interface CommandResult {
  exit_code: number;
  /** The end of it. */
  output: string;
}

/** Runs a project's shell line in a worktree. Whatever it leaves running is ended. */
export async function runIn(context: Context, worktree: Worktree, line: string): Promise<CommandResult> {
  const env = {
    ...withoutRepositoryVariables(withoutParentAgent(context.env)),
    ...portVariables({}, worktree),
    AGENTGRID_CHECKOUT: worktree.checkout,
  };
  const script = `${exportLines(env)}\nexec 2>&1\ncd ${shellQuote(worktree.path)} && eval ${shellQuote(line)}`;
  const tail = new Tail(OUTPUT_BYTES);
  const output = (_: string, bytes: Uint8Array): void => tail.add(bytes);
  const exit_code = await runWrapped(["/usr/bin/env"], script, { output, signal: context.signal });
  return { exit_code, output: withoutEscapes(tail.text).trimEnd() };
}

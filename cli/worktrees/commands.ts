import { withoutParentAgent } from "../agents/environment.ts";
import { type Context, derive } from "../platform/context.ts";
import { formatDuration } from "../platform/duration.ts";
import { AgentgridError, EXIT } from "../platform/errors.ts";
import { withoutEscapes } from "../platform/escapes.ts";
import { withoutRepositoryVariables } from "../platform/git/client.ts";
import { ProcessGuard } from "../platform/process_guard.ts";
import { withoutForgeTokens } from "../platform/secrets.ts";
import { exportLines, shellQuote } from "../platform/shell.ts";
import { LONGEST_TIMER_MS } from "../platform/time.ts";
import { portVariables, type Worktree } from "../platform/worktree_records.ts";
import { runWrapped } from "../platform/wrapped_script.ts";
import { Tail } from "../sandbox/tail.ts";
import type { Project } from "./project.ts";

export const OUTPUT_BYTES = 8000;

/** The set-up or the post-checkout hook of a new worktree has failed. */
export class SetUpError extends AgentgridError {
  constructor(
    code: string,
    readonly command: string,
    readonly result: CommandResult,
    { what, hint }: Record<"what" | "hint", string>,
  ) {
    super(code, `${what}\n${result.output}`.trim(), { hint });
  }
}

/** Such as "exited with code 2". */
export function endOf({ exit_code, timed_out }: CommandResult): string {
  return timed_out ? "did not end within the time limit" : `exited with code ${exit_code}`;
}

export interface CommandResult {
  exit_code: number;
  /** The end of it. */
  output: string;
  /** It was stopped at its time limit. */
  timed_out?: true;
}

/** The result of a command that was stopped, with what it had printed. */
export function stoppedResult(output: string, limitMs: number): CommandResult {
  const note = `[agentgrid] Stopped at the time limit of ${formatDuration(limitMs)}.`;
  return { exit_code: EXIT.timedOut, output: `${output}\n${note}`.trimStart(), timed_out: true };
}

/** Aborts with `signal`, or at the limit. Timers follow the monotonic clock, so time asleep does not count. */
export function signalWithin(signal: AbortSignal, limitMs: number): AbortSignal {
  return AbortSignal.any([signal, AbortSignal.timeout(Math.ceil(Math.min(limitMs, LONGEST_TIMER_MS)))]);
}

/** Runs a shell line in a worktree. Whatever it leaves running is ended, also if we are killed. */
export async function runIn(
  context: Context,
  worktree: Pick<Worktree, "path" | "checkout"> & { port?: number },
  line: string,
  limitMs: number,
): Promise<CommandResult> {
  await using guard = new ProcessGuard();
  const env = {
    ...withoutRepositoryVariables(withoutParentAgent(context.env)),
    ...portVariables({}, worktree.port ? { port: worktree.port } : undefined),
    ...guard.variables,
    AGENTGRID_CHECKOUT: worktree.checkout,
  };
  const script = `${exportLines(env)}\nexec 2>&1\ncd ${shellQuote(worktree.path)} && eval ${shellQuote(line)}`;
  const tail = new Tail(OUTPUT_BYTES);
  const output = (_: string, bytes: Uint8Array): void => tail.add(bytes);
  const printed = (): string => withoutEscapes(tail.text).trimEnd();
  const signal = signalWithin(context.signal, limitMs);
  try {
    const exit_code = await runWrapped(["/usr/bin/env"], script, { output, signal, guard });
    return { exit_code, output: printed() };
  } catch (error) {
    if (context.signal.aborted || !signal.aborted) throw error;
    return stoppedResult(printed(), limitMs);
  }
}

/** Runs a set-up, a hook or a check, any of which may run an agent's code. */
export function runForProject(
  context: Context,
  worktree: Parameters<typeof runIn>[1],
  line: string,
  { checkLimitMs, withholdsTokens }: Pick<Project, "checkLimitMs" | "withholdsTokens">,
): Promise<CommandResult> {
  const own = withholdsTokens ? derive(context, { env: withoutForgeTokens(context.env) }) : context;
  return runIn(own, worktree, line, checkLimitMs);
}

import type { Entry } from "../catalogue.ts";
import type { Context } from "../platform/context.ts";
import { asAgentgridError, EXIT, usageError } from "../platform/errors.ts";
import type { Operation } from "../platform/operation.ts";
import { appendRun } from "../platform/run_log.ts";

/** The inputs that the run log may hold. Any other could be a prompt or a secret. */
const LOGGED_INPUTS = ["size", "target", "direction", "status", "session", "label", "name", "pane", "grid", "backend"];

/**
 * A mistake can put a prompt in a logged input too: `send TEXT` has it as the target, `add COMMAND` as the direction.
 */
function loggedArguments(input: Record<string, unknown>, isAccepted: boolean): string[] {
  return LOGGED_INPUTS.flatMap((key) => {
    const value = input[key];
    if (typeof value !== "string" || (key === "target" && !isAccepted)) return [];
    return key === "direction" && !/^\w+$/.test(value) ? [] : value.slice(0, 100);
  });
}

export interface Performance {
  result: object;
  exitCode: number;
}

/** Checks an input, runs the operation and logs it. Every surface comes through here. */
export async function perform(
  context: Context,
  { entry, operation }: { entry: Entry; operation: Operation },
  input: Record<string, unknown>,
): Promise<Performance> {
  const checked = operation.input.safeParse(input);
  if (!checked.success) {
    const { describeIssue } = await import("./issues.ts");
    throw usageError(describeIssue(checked.error.issues[0], input), `See: agentgrid ${entry.names[0]} --help`);
  }

  const startedAt = Date.now();
  const log = (args: string[], error: string | undefined): void => {
    if (operation.effect === "read" || !entry.group) return;
    const run = {
      ts: new Date(startedAt).toISOString(),
      command: entry.names[0],
      args,
      duration_ms: Date.now() - startedAt,
    };
    try {
      appendRun(context.state.runLog, error ? { ...run, outcome: "error", error } : { ...run, outcome: "ok" });
    } catch {
      // The operation has run, so a failure to log it must not make the caller repeat it.
    }
  };
  try {
    const result = await operation.run(context, checked.data);
    const exitCode = operation.exitCode?.(result) ?? EXIT.ok;
    log(loggedArguments(input, true), exitCode === EXIT.ok ? undefined : `exit ${exitCode}`);
    return { result, exitCode };
  } catch (error) {
    log(loggedArguments(input, false), asAgentgridError(error).code);
    throw error;
  }
}

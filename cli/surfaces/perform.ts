import type { Entry } from "../catalogue.ts";
import type { Context } from "../platform/context.ts";
import { asAgentgridError, EXIT, usageError } from "../platform/errors.ts";
import type { Operation } from "../platform/operation.ts";
import { appendRun } from "../platform/run_log.ts";

/** The inputs that the run log may hold. Any other could be a prompt or a secret. */
const LOGGED_INPUTS = ["size", "target", "direction", "status", "session", "label", "name", "pane", "grid"];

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
  const log = (error: string | undefined): void => {
    if (operation.effect === "read" || !entry.group) return;
    const args = LOGGED_INPUTS.flatMap((key) => typeof input[key] === "string" ? input[key].slice(0, 100) : []);
    const run = {
      ts: new Date(startedAt).toISOString(),
      command: entry.names[0],
      args,
      duration_ms: Date.now() - startedAt,
    };
    try {
      appendRun(context.state.runLog, error ? { ...run, outcome: "error", error } : { ...run, outcome: "ok" });
    } catch {
      // What was done is done. Failing now would make the caller do it again.
    }
  };
  try {
    const result = await operation.run(context, checked.data);
    const exitCode = operation.exitCode?.(result) ?? EXIT.ok;
    log(exitCode === EXIT.ok ? undefined : `exit ${exitCode}`);
    return { result, exitCode };
  } catch (error) {
    log(asAgentgridError(error).code);
    throw error;
  }
}

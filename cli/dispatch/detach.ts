// Hands a run to a process of its own, which outlives the terminal.
import type { Context } from "../platform/context.ts";
import { boardLocks } from "../platform/dispatch_records.ts";
import { isElected } from "../platform/election.ts";
import { refusal } from "../platform/errors.ts";
import { definedVariables, feed } from "../platform/programs.ts";
import { selfCommand } from "../platform/self.ts";
import { pause } from "../platform/time.ts";
import { type Run, runById } from "./runs.ts";
import type { Lines } from "./team.ts";

const POLL_MS = 25;
/** A check of the base that fails this quickly is reported by the command itself. */
const BASE_CHECK_MS = 3000;
const HANDOVER_MS = 10_000;

/** What the process reads from its stdin, since it may be neither stored nor given as arguments. */
export interface Secrets extends Pick<Context, "hostEnv"> {
  lines: Lines;
}

/** Returns the run as it stands once that process has it. Do not hold the board's lock. */
export async function detach(context: Context, run: Run, lines: Lines): Promise<Run> {
  const { state, store, env, hostEnv, signal } = context;
  const log = `${state.root}/logs/dispatch.log`;
  Deno.writeTextFileSync(log, "", { append: true, mode: 0o600 });
  const child = new Deno.Command("/bin/sh", {
    args: ["-c", 'exec "$@" 2>>"$0"', log, ...selfCommand(), "_dispatch", run.id],
    cwd: "/",
    clearEnv: true,
    env: definedVariables({ ...env, AGENTGRID_HOME: env.AGENTGRID_HOME && state.root }),
    stdin: "piped",
    stdout: "null",
    stderr: "null",
    detached: true,
  }).spawn();
  // Later this would throw, if the process had only just ended.
  child.unref();
  await feed(child, JSON.stringify({ lines, hostEnv } satisfies Secrets));
  let givesUpAt = Infinity;
  // It leaves with 0 if another process has the board, which may itself be about to hand the run over.
  child.status.then(({ success }) => givesUpAt = success ? Date.now() + HANDOVER_MS : 0);
  for (let deadline = Infinity;; await pause(POLL_MS, signal)) {
    const isGone = Date.now() > givesUpAt;
    const current = runById(store, run.id) as Run;
    if (current.state !== "running" || signal.aborted) return current;
    if (!isElected(boardLocks(context, run.project))) {
      if (isGone) throw refusal("dispatcher_failed", "The dispatcher ended as it started", `See ${log}`);
      continue;
    }
    deadline = Math.min(deadline, Date.now() + BASE_CHECK_MS);
    if (current.is_cleared || Date.now() > deadline) return current;
  }
}

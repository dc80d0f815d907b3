// `--check-on`: runs the checks of a commit on a pool.
import type { Context } from "../platform/context.ts";
import { refusal } from "../platform/errors.ts";
import { pause } from "../platform/time.ts";
import type { Worktree } from "../platform/worktree_records.ts";
import { clientFor } from "../pools/client.ts";
import { GIVE_UP_MS } from "../pools/health.ts";
import { gitForJobs } from "../pools/job_refs.ts";
import { PoolError } from "../pools/pool.ts";
import type { JobResult } from "../pools/protocol.ts";
import { runJob } from "../pools/run_job.ts";
import type { Project } from "./project.ts";

/** For a check whose worker is lost though its pool is sound, as when it runs out of memory. */
const TRIES = 3;
const POLL_MS = 500;

/** It waits for a pool that is down. No check is run here in its place, since this machine may be unable to. */
export async function checkOnPool(
  context: Context,
  { repository, sandboxed }: Pick<Worktree, "repository" | "sandboxed">,
  { pool, commit, checks, project }: { pool: string; commit: string; checks: readonly string[]; project: Project },
): Promise<Extract<JobResult, { kind: "checked" }>["check"]> {
  const client = clientFor(context, pool, repository);
  const tree = await gitForJobs(context, repository).line(["rev-parse", `${commit}^{tree}`]);
  const { setup, checkLimitMs } = project;
  const task = { kind: "check", checks, setup, checkLimitMs, isSandboxed: sandboxed > 0 } as const;
  const job = { pool, repository, labels: { purpose: "check" }, work: { tree, parents: [commit] }, task };
  for (let losses = 0;;) {
    context.signal.throwIfAborted();
    try {
      if (client.fault) throw client.fault;
      context.progress(`Checking on ${pool}: ${checks.join(" && ")}`);
      return (await runJob(context, job, "checked")).check;
    } catch (error) {
      if (!(error instanceof PoolError)) throw error;
      if (client.fault ? client.health.troubledMs >= GIVE_UP_MS : ++losses >= TRIES) {
        const code = client.fault ? error.code : "check_lost";
        throw refusal(code, `The check could not be run on ${pool}: ${error.message}`, error.hint ?? "");
      }
      context.progress(`The check waits for ${pool}: ${error.message}`);
      client.retryIfDue();
      await pause(POLL_MS, context.signal);
    }
  }
}

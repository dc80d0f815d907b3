// Tries a pool from end to end: a job is sent there, looks at the agents, and reports back.
import type { Context } from "../platform/context.ts";
import { clientFor } from "./client.ts";
import { gitForJobs } from "./job_refs.ts";
import type { AgentLine, JobResult } from "./protocol.ts";
import { runJob } from "./run_job.ts";

export type Trial = Extract<JobResult, { kind: "tried" }>;

/** The job is sent `commit`, so the pool has that for the jobs that follow. Throws a `PoolError` if nothing comes back. */
export async function tryPool(
  context: Context,
  pool: string,
  { repository, commit, agents }: { repository: string; commit: string; agents: readonly AgentLine[] },
): Promise<Trial> {
  await clientFor(context, pool, repository).probe();
  const tree = await gitForJobs(context, repository).line(["rev-parse", `${commit}^{tree}`]);
  const work = { tree, parents: [commit] };
  const task = { kind: "trial", agents } as const;
  return await runJob(context, { pool, repository, labels: { purpose: "trial" }, work, task }, "tried");
}

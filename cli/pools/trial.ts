// Tries a pool from end to end: a job is sent there, runs the set-up, looks at the agents, and reports back.
import type { Context } from "../platform/context.ts";
import { clientFor } from "./client.ts";
import { gitForJobs } from "./job_refs.ts";
import type { AgentLine, JobResult, SetUp } from "./protocol.ts";
import { runJob } from "./run_job.ts";

export type Trial = Extract<JobResult, { kind: "tried" }>;

const NO_SET_UP = { setup: undefined, checkLimitMs: 0 };

interface Trying {
  repository: string;
  commit: string;
  agents: readonly AgentLine[];
  setUp?: SetUp | undefined;
  /** Called when its worker is heard from. */
  onBegin?(): void;
}

/** The job is sent `commit`, so the pool has that for the jobs that follow. Throws a `PoolError` if nothing comes back. */
export async function tryPool(
  context: Context,
  pool: string,
  { repository, commit, agents, setUp = NO_SET_UP, onBegin }: Trying,
): Promise<Trial> {
  await clientFor(context, pool, repository).probe();
  const tree = await gitForJobs(context, repository).line(["rev-parse", `${commit}^{tree}`]);
  const work = { tree, parents: [commit] };
  const task = { kind: "trial", agents, setup: setUp.setup, checkLimitMs: setUp.checkLimitMs } as const;
  const job = { pool, repository, labels: { purpose: "trial" }, work, task };
  return await runJob(context, job, "tried", { onReport: () => onBegin?.() });
}

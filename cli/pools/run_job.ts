// A job that lasts only as long as its caller waits for it: a check, or a trial of a pool.
import { type Context, forCleanUp } from "../platform/context.ts";
import { GIVE_UP_MS } from "./health.ts";
import { lockJob } from "./job_store.ts";
import { createJob, type Following, followJob, markOver, type NewJob, newJobId } from "./jobs.ts";
import { PoolError } from "./pool.ts";
import type { JobResult } from "./protocol.ts";
import { sweepJobs } from "./sweep.ts";

/** Somebody waits at a terminal for a trial. */
const TRIAL_PATIENCE_MS = 30_000;

/** Throws a `PoolError` unless a result of that kind comes back. */
export async function runJob<Kind extends JobResult["kind"]>(
  context: Context,
  wanted: Omit<NewJob, "id" | "agent">,
  kind: Kind,
  following: Pick<Following, "onReport"> = {},
): Promise<Extract<JobResult, { kind: Kind }>> {
  const id = newJobId();
  // A pool that has told of the job's end does answer, even if that end has marked it as down.
  let skipsDown = true;
  await using stack = new AsyncDisposableStack();
  stack.defer(async () => void await sweepJobs(forCleanUp(context), { only: (job) => job.id === id, skipsDown }));
  stack.use(await lockJob(context, id));
  const job = await createJob(context, { ...wanted, id });
  const onWait = (reason: string | undefined): void => void (reason && context.progress(`${job.pool}: ${reason}`));
  const patienceMs = wanted.task.kind === "trial" ? TRIAL_PATIENCE_MS : GIVE_UP_MS;
  const end = await followJob(context, job, { ...following, onWait, patienceMs });
  markOver(context, job, end);
  skipsDown = end.isAbandoned;
  const result = end.reported?.result;
  if (result?.kind === kind) return result as Extract<JobResult, { kind: Kind }>;
  throw new PoolError(end.reason || "its worker gave no result", `See: agentgrid hosts check ${job.pool}`);
}

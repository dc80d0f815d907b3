// Following and removing jobs, on a real repository. The pool is scripted, and so is the clock.
import assert from "node:assert/strict";
import { git, makeRepository } from "../../tests/support/repository.ts";
import { until, World } from "../../tests/support/world.ts";
import { holdForError } from "../dispatch/queue/rejections.ts";
import { createContext } from "../platform/context.ts";
import { clientFor } from "./client.ts";
import { GIVE_UP_MS } from "./health.ts";
import { gitForJobs } from "./job_refs.ts";
import { lockJob, storeJob } from "./job_store.ts";
import { createJob, followJob, newJobId } from "./jobs.ts";
import { PoolError, reportRef } from "./pool.ts";
import { writeReport } from "./protocol.ts";
import { runJob } from "./run_job.ts";
import { sweepJobs } from "./sweep.ts";

const DOWN = new PoolError("it does not answer", "");
const fail = () => Promise.reject(DOWN);
const succeed = () => Promise.resolve();
const CHECK = { kind: "check", checks: ["true"], checkLimitMs: 1000 };

function skippableClock() {
  const real = performance.now.bind(performance);
  let skipped = 0;
  performance.now = () => real() + skipped;
  return { skip: (ms) => void (skipped += ms), [Symbol.dispose]: () => void delete performance.now };
}

async function scriptedPool(world) {
  const head = await makeRepository(world);
  const context = createContext({ env: world.env, cwd: world.project, signal: new AbortController().signal });
  const repository = `${world.project}/.git`;
  const own = gitForJobs(context, repository);
  const pool = { pauseMs: 0, probe: succeed, start: succeed, stop: succeed, remove: succeed, look: fail };
  const client = Object.assign(clientFor(context, "x", repository), { open: () => Promise.resolve(pool) });
  const work = { tree: await own.line(["rev-parse", "HEAD^{tree}"]), parents: [head] };
  const wanted = { pool: "x", repository, labels: {}, work, task: CHECK };
  const changed = { ...work, tree: await own.line(["mktree"], { input: "" }) };
  async function startedJob() {
    const id = newJobId();
    using _lock = await lockJob(context, id);
    const job = await createJob(context, { ...wanted, id, agent: "gone" });
    storeJob(context, job, { isSent: true, isStarted: true });
    return job;
  }
  /** Each look shows the next of these reports. */
  async function willReport(job, ...reports) {
    const commits = [];
    for (const report of reports) commits.push(await writeReport(own, commits.at(-1) ?? job.request, changed, report));
    pool.look = () => Promise.resolve(new Map([[job.id, { kind: "running", report: commits.shift() }]]));
    return commits.at(-1);
  }
  return { context, own, pool, client, wanted, changed, startedJob, willReport };
}

const test = (name, body) =>
  Deno.test({ name, sanitizeOps: false, sanitizeResources: false }, async () => {
    await using world = new World();
    using clock = skippableClock();
    await body({ world, clock, ...await scriptedPool(world) });
  });

test("only the time that a pool is down counts towards giving it up", async ({ client, clock }) => {
  client.markDown(DOWN);
  clock.skip(60_000);
  await client.probe();
  clock.skip(GIVE_UP_MS);
  client.markDown(DOWN);
  assert.equal(Math.floor(client.health.troubledMs / 60_000), 1);
});

test("a pool with no jobs is found to be down when it is doubted", async ({ client, clock, pool }) => {
  await client.probe();
  pool.probe = fail;
  clock.skip(60_000);
  client.confirmUp();
  await until("it is down", () => client.fault);
});

test("a check is given up after an hour of silence, though its pool answers probes", async (scripted) => {
  const { context, client, clock, wanted } = scripted;
  const running = runJob(context, wanted, "checked");
  await until("it is silent", () => client.health.silentMs > 0);
  clock.skip(GIVE_UP_MS);
  client.retryIfDue();
  await assert.rejects(running, { code: "pool_down" });
});

test("the merge queue blames no task for a pool that is given up, and ends the run", ({ context }) => {
  assert.throws(() => holdForError({ context, dispatch: {} }, { id: 1 }, DOWN), { code: "pool_down" });
});

test("a job that is given up on a silent pool still has the last report that was fetched", async (scripted) => {
  const { context, own, pool, changed, startedJob, willReport } = scripted;
  const job = await startedJob();
  await own.run(["update-ref", reportRef(job.id), await willReport(job, {})]);
  pool.stop = fail;
  const { reported, isAbandoned } = await followJob(context, job, { stops: true });
  assert.equal(isAbandoned, true);
  assert.deepEqual(reported?.work, changed);
});

test("a job that began well does not blame its pool, so its task cannot start for ever", async (scripted) => {
  const { context, startedJob, willReport } = scripted;
  const unable = { result: { kind: "unable", error: "no" } };
  for (const [reports, isPoolAtFault] of [[[{}, unable], false], [[{}, { result: 1 }], false], [[unable], true]]) {
    const job = await startedJob();
    await willReport(job, ...reports);
    assert.equal((await followJob(context, job)).isPoolAtFault, isPoolAtFault, JSON.stringify(reports));
  }
});

test("a job on a cluster that has gone is given up, and the pool stays up", async (scripted) => {
  const { context, client, clock, pool, startedJob } = scripted;
  pool.place = { context: "old" };
  const job = await startedJob();
  Object.assign(pool, { place: { context: "new" }, stop: fail });
  const following = followJob(context, job);
  const elsewhere = await client.clientOf(job);
  await until("it is silent", () => elsewhere.health.silentMs > 0);
  clock.skip(120_000);
  assert.equal((await following).isAbandoned, true);
  assert.equal((await sweepJobs(context)).length, 1);
  assert.equal(client.fault, undefined);
});

test("a job is stopped though its reports cannot be fetched, and removed though its repository has gone", async (scripted) => {
  const { context, client, pool, startedJob } = scripted;
  const [job, calls] = [await startedJob(), []];
  const noting = (name) => () => Promise.resolve(calls.push(name));
  Object.assign(pool, { probe: fail, stop: noting("stop"), remove: noting("remove") });
  await client.look(job, context.signal);
  await sweepJobs(context);
  assert.deepEqual(calls, ["stop"]);
  Deno.removeSync(job.repository, { recursive: true });
  await sweepJobs(context);
  assert.deepEqual(calls, ["stop", "remove"]);
});

test("late work is kept as a ref, whoever removes its job", async (scripted) => {
  const { world, context, changed, startedJob, willReport } = scripted;
  const job = await startedJob();
  await willReport(job, { result: { kind: "done", reply: "" } });
  assert.deepEqual(await sweepJobs(context), []);
  assert.equal(await git(world, world.project, "rev-parse", `refs/agentgrid/late/${job.id}^{tree}`), changed.tree);
});

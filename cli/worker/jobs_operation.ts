// `_jobs`: starts, stops, removes and lists the jobs that this machine runs for another. Each part can be repeated.
import * as z from "zod/mini";
import { type Context, forCleanUp } from "../platform/context.ts";
import { digestOf } from "../platform/digest.ts";
import { AgentgridError } from "../platform/errors.ts";
import { findProgram } from "../platform/files.ts";
import { defineOperation } from "../platform/operation.ts";
import { definedVariables } from "../platform/programs.ts";
import { selfCommand } from "../platform/self.ts";
import { pause } from "../platform/time.ts";
import { gitForJobs } from "../pools/job_refs.ts";
import { JOB_ID, reportRef, requestRef } from "../pools/pool.ts";
import type { HostJobs } from "../pools/ssh.ts";
import { JobFolder } from "./job_folder.ts";

const POLL_MS = 50;
const LONGEST_WAIT_MS = 5000;
/** How long a worker gets to end before `remove` kills it, and how long it is waited for after that. */
const ENDING_MS = 30_000;
const DYING_MS = 10_000;

const IDS = z._default(z.array(z.string().check(z.regex(JOB_ID))), []);

async function start({ env, signal }: Context, folder: JobFolder, id: string): Promise<void> {
  if (folder.read(id)) return;
  const work = [...selfCommand(), "_work", id, "--repository", folder.cache];
  const child = new Deno.Command("/bin/sh", {
    args: ["-c", 'exec "$@" 2>>"$0"', folder.pathOf(id, "log"), ...work],
    cwd: "/",
    clearEnv: true,
    env: definedVariables(env),
    stdin: "null",
    stdout: "null",
    stderr: "null",
    detached: true,
  }).spawn();
  child.unref();
  let code: number | undefined;
  child.status.then((status) => code = status.code);
  while (!folder.read(id) && code === undefined && !signal.aborted) await pause(POLL_MS / 5, signal);
  if (!code || folder.read(id)) return;
  throw new AgentgridError("worker_failed", `A worker ended as it started: ${folder.saidBy(id) ?? `code ${code}`}`, {
    hint: "Run `agentgrid doctor` there.",
  });
}

async function remove(context: Context, folder: JobFolder, ids: readonly string[]): Promise<void> {
  const isRunning = (id: string): boolean => folder.read(id) !== undefined && folder.isRunning(id);
  for (const id of ids) folder.requestStop(id);
  const limit = AbortSignal.any([context.signal, AbortSignal.timeout(ENDING_MS + DYING_MS)]);
  for (; ids.some(isRunning) && !limit.aborted; await pause(POLL_MS, limit)) {
    for (const id of ids) folder.killAfter(id, ENDING_MS);
  }
  if (ids.some(isRunning)) {
    throw new AgentgridError("still_running", "A worker does not stop", { hint: "End it there." });
  }
  // A worker tidies up after itself, unless it was killed.
  const left = ids.flatMap((id) => folder.read(id)?.worktree || []);
  if (left.length > 0) await (await import("./workspace.ts")).clearWorkspaces(forCleanUp(context), left);
  const input = ids.flatMap((id) => [requestRef(id), reportRef(id)]).map((ref) => `delete ${ref}\n`).join("");
  await gitForJobs(context, folder.cache).run(["update-ref", "--stdin"], { input });
  for (const id of ids) folder.forget(id);
}

function list(folder: JobFolder): Pick<HostJobs, "jobs" | "stamp"> {
  const jobs = folder.ids().map((id) => {
    // A worker reports before it ends, so its lock is looked at first.
    const isRunning = folder.isRunning(id);
    return [id, {
      isRunning,
      report: folder.read(id)?.report,
      said: isRunning ? undefined : folder.saidBy(id),
    }] as const;
  });
  const news = jobs.filter(([, { isRunning, report }]) => !isRunning || report);
  return { jobs: Object.fromEntries(jobs), stamp: digestOf(JSON.stringify(news)) };
}

export default defineOperation({
  effect: "write",
  input: z.object({
    cache: z.string().check(z.regex(/^[\da-f]{16}$/)),
    format: z._default(z.enum(["sha1", "sha256"]), "sha1"),
    start: IDS,
    stop: IDS,
    remove: IDS,
    unless: z.optional(z.string()),
  }),
  commandLine: { arguments: ["cache"] },

  async run(context, input): Promise<HostJobs> {
    const folder = await JobFolder.open(context, input.cache, input.format);
    for (const id of input.stop) folder.requestStop(id);
    await Promise.all(input.start.map((id) => start(context, folder, id)));
    if (input.remove.length > 0) await remove(context, folder, input.remove);
    const limit = AbortSignal.any([context.signal, AbortSignal.timeout(LONGEST_WAIT_MS)]);
    let found = list(folder);
    for (; found.stamp === input.unless && !limit.aborted; found = list(folder)) await pause(POLL_MS * 2, limit);
    return { cache: folder.cache, git: findProgram("git", context.env.PATH, "/") ?? "git", ...found };
  },
  present: () => [],
});

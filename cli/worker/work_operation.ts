// `_work`: does one job, and reports on it. It is the command of a Kubernetes Job, and what `_jobs` starts on a host.
import * as z from "zod/mini";
import { checkAgent } from "../dispatch/preflight/agents.ts";
import type { Finding } from "../dispatch/preflight/finding.ts";
import { type Context, derive, forCleanUp } from "../platform/context.ts";
import { AgentgridError, messageOf, usageError } from "../platform/errors.ts";
import { newId } from "../platform/ids.ts";
import { defineOperation, optionalText } from "../platform/operation.ts";
import { pickVariables } from "../platform/programs.ts";
import { delay } from "../platform/time.ts";
import { VERSION } from "../platform/version.ts";
import { SANDBOXED } from "../platform/worktree_records.ts";
import { gitForJobs, JobRemote } from "../pools/job_refs.ts";
import { JOB_ID, PoolError, reportRef, requestRef } from "../pools/pool.ts";
import {
  type CheckRequest,
  HISTORY_DEPTH,
  JOB_PROTOCOL,
  type JobRequest,
  type JobResult,
  readRequest,
  type TrialRequest,
  writeReport,
} from "../pools/protocol.ts";
import { checkCommit } from "../worktrees/check.ts";
import { NO_PROJECT } from "../worktrees/project.ts";
import { JobFolder } from "./job_folder.ts";
import { programOf } from "./program.ts";
import { withoutOwnSecrets } from "./reporter.ts";
import { type Assignment, workTurn } from "./turn.ts";
import { clearWorkspaces, makeWorkspace } from "./workspace.ts";

const STOP_POLL_MS = 200;
/** The pauses between tries at reaching a remote. The last report is the work, so it gets about ten minutes. */
const RETRY_SECONDS = { first: [1, 2, 4, 8], last: [1, 2, 4, 8, 15, 30, 60, 120, 120, 120, 120] };
/** The variables with which git logs in to the remote. Nothing that the job runs gets them. */
const GIT_LOGIN = /^AGENTGRID_GIT_(USERNAME|PASSWORD)$/;
const LOGIN_REFUSED = /Authentication failed|returned error: 40[13]/;
const HELPER =
  '!f() { printf "username=%s\\npassword=%s\\n" "${AGENTGRID_GIT_USERNAME:-git}" "$AGENTGRID_GIT_PASSWORD"; }; f';

async function withRetries<T>(
  seconds: readonly number[],
  work: () => Promise<T>,
  isFinal = (_error: PoolError): boolean => false,
): Promise<T> {
  for (const pause of seconds) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof PoolError) || isFinal(error)) throw error;
      await delay(pause * 1000);
    }
  }
  return await work();
}

async function check(
  context: Context,
  { cache, work, isIsolated }: Assignment,
  request: CheckRequest,
): Promise<JobResult> {
  const { checks, setup, checkLimitMs, isSandboxed } = request;
  const home = {
    repository: cache,
    checkout: cache,
    sandboxed: SANDBOXED[isSandboxed && !isIsolated ? "local" : "no"],
  };
  const project = { ...NO_PROJECT, setup, checkLimitMs, withholdsTokens: true };
  const contents = { commit: work.parents[0] ?? "", changes: [], project, checks };
  return { kind: "checked", check: await checkCommit(context, home, contents) };
}

function findingsOf(error: unknown): Finding[] {
  if (!(error instanceof AgentgridError)) throw error;
  return [{ level: "refuse", code: error.code, message: error.message, hint: error.hint ?? "" }];
}

async function trySetUp(context: Context, assignment: Assignment, request: TrialRequest): Promise<Finding[]> {
  if (!request.setup) return [];
  await assignment.send(assignment.work, {});
  return await makeWorkspace(context, assignment, { ...request, isUnchanged: true }).then(() => [], findingsOf);
}

async function trial(context: Context, assignment: Assignment, request: TrialRequest): Promise<JobResult> {
  const { cache, isIsolated } = assignment;
  // The set-up comes first, since it may install an agent.
  const ofSetUp = await trySetUp(context, assignment, request);
  context.signal.throwIfAborted();
  const findings = await Promise.all(request.agents.map(async (agent) => {
    try {
      const program = await programOf(context, agent, { cwd: cache, isIsolated });
      const allow = program.isUnrestricted ? "edits" : agent.allow;
      return await checkAgent(context, program, { root: cache, allow, isHeadless: true });
    } catch (error) {
      return findingsOf(error);
    }
  }));
  return { kind: "tried", version: VERSION, findings: [...ofSetUp, ...findings.flat()] };
}

async function perform(context: Context, assignment: Assignment, request: JobRequest): Promise<void> {
  let latest = assignment.work;
  const send: Assignment["send"] = (work, report) => assignment.send(latest = work, report);
  const conclude = (result: JobResult): Promise<void> => send(latest, { result });
  try {
    if (request.protocol !== JOB_PROTOCOL) throw new Error(`its agentgrid ${VERSION} cannot work with this one`);
    if (request.kind === "turn") return await workTurn(context, { ...assignment, send }, request);
    await conclude(
      await (request.kind === "check" ? check(context, assignment, request) : trial(context, assignment, request)),
    );
  } catch (error) {
    if (error instanceof PoolError) throw error;
    if (!context.signal.aborted) await conclude({ kind: "unable", error: messageOf(error) });
  }
}

export default defineOperation({
  effect: "write",
  input: z.object({
    id: z.string().check(z.regex(JOB_ID)),
    repository: optionalText("A bare repository that has the job's request, and gets its reports"),
    from: optionalText("A git remote that has the job's request, and gets its reports"),
    format: z._default(z.enum(["sha1", "sha256"]), "sha1"),
  }),
  needsCleanUp: true,
  commandLine: { arguments: ["id"] },

  async run(caller, { id, repository, from, format }): Promise<object> {
    if (!repository === !from) throw usageError("Give either --repository or --from", "A pool runs this by itself.");
    const folder = repository ? new JobFolder(repository) : await JobFolder.open(caller, id, format);
    const git = gitForJobs(forCleanUp(caller), folder.cache);
    const config = caller.env.AGENTGRID_GIT_PASSWORD ? ["credential.helper=", `credential.helper=${HELPER}`] : [];
    const remote = from === undefined ? undefined : new JobRemote(git, from, { config });
    if (remote) {
      // With a login that can only read, a whole turn would be paid for and lost.
      await withRetries(RETRY_SECONDS.first, () => remote.tryPush(id), ({ message }) => LOGIN_REFUSED.test(message));
      // A cluster may start a pod twice.
      if ((await withRetries(RETRY_SECONDS.first, () => remote.listReports())).has(id)) return {};
      await withRetries(RETRY_SECONDS.first, () => remote.fetchRequest(id, HISTORY_DEPTH));
    }
    // A start can arrive after its job was removed.
    const commit = await git.commitOf(requestRef(id));
    using held = commit ? folder.claim(id) : undefined;
    if (!commit || !held) return {};
    const worktree = newId(6);
    folder.write(id, { worktree });

    const stopping = new AbortController();
    const poll = setInterval(() => folder.isToStop(id) && stopping.abort(), STOP_POLL_MS);
    using _poll = { [Symbol.dispose]: () => clearInterval(poll) };
    // Large files stay as their pointers, since the job has no remote to get them from.
    const env = { ...pickVariables(caller.env, (name) => !GIT_LOGIN.test(name)), GIT_LFS_SKIP_SMUDGE: "1" };
    const context = derive(caller, { env, signal: AbortSignal.any([caller.signal, stopping.signal]) });

    let latest = commit;
    const send: Assignment["send"] = async (work, report) => {
      latest = await writeReport(git, latest, work, withoutOwnSecrets(report, caller.env));
      await git.run(["update-ref", reportRef(id), latest]);
      folder.write(id, { worktree, report: latest });
      if (!remote) return;
      // A report that does not get through goes with the next.
      if ("result" in report) await withRetries(RETRY_SECONDS.last, () => remote.sendReport(id, latest));
      else await remote.sendReport(id, latest).catch(() => {});
    };
    const { work, request } = await readRequest(git, commit);
    const { isIsolated } = request;
    await perform(context, { id: worktree, cache: folder.cache, commit, work, isIsolated, send }, request);
    if (!isIsolated) await clearWorkspaces(forCleanUp(context), [worktree]);
    folder.write(id, { worktree: "", ...latest !== commit && { report: latest } });
    // A Job whose pod ends well counts as complete, and would not record that the pod was evicted.
    if (remote) caller.signal.throwIfAborted();
    return {};
  },
  present: () => [],
});

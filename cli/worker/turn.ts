// A job that is one turn of an agent. The worker keeps the turn's limits itself, since its caller may be asleep.
import { type Context, derive, forCleanUp } from "../platform/context.ts";
import { formatDuration } from "../platform/duration.ts";
import { AgentgridError } from "../platform/errors.ts";
import { lastWriteIn } from "../platform/last_write.ts";
import { pause } from "../platform/time.ts";
import type { JobResult, Report, TurnRequest, Work } from "../pools/protocol.ts";
import { BackgroundSession, registerBackground } from "../sessions/background_session.ts";
import { couldNotRun } from "../sessions/plain_limit.ts";
import type { FinalOutcome } from "../sessions/session.ts";
import { readText } from "../platform/files.ts";
import { movedInto } from "../terminal/windows/program.ts";
import { programOf } from "./program.ts";
import { Reporter } from "./reporter.ts";
import { makeWorkspace } from "./workspace.ts";

const REPORT_MS = 15_000;
const REPORTS_IN_STALL_LIMIT = 5;
/** The exit codes of a plain command that SIGKILL or SIGTERM has ended. */
const KILLED = [137, 143];

export interface Assignment {
  /** Of the worktree and the agent. */
  id: string;
  cache: string;
  /** The request's, which has the files of `work`. */
  commit: string;
  work: Work;
  isIsolated: boolean;
  /** It throws only if the report could not be stored. */
  send(work: Work, report: Report): Promise<void>;
}

/** Reports as the turn goes on. Returns the limit that it has met, or nothing once the context aborts. */
async function watch(
  context: Context,
  { reporter, path }: { reporter: Reporter; path: string },
  request: TurnRequest,
): Promise<JobResult | undefined> {
  const [turnLimitMs, stallLimitMs] = [request.turnLimitMs ?? Infinity, request.stallLimitMs ?? Infinity];
  const began = performance.now();
  let active = { at: began, wall: Date.now() };
  const stopped = (limit: "turn" | "stall", limitMs: number): JobResult => (
    { kind: "failed", limit, error: `it was stopped at the ${limit} limit of ${formatDuration(limitMs)}` }
  );
  while (true) {
    const leftMs = began + turnLimitMs - performance.now();
    await pause(Math.min(REPORT_MS, stallLimitMs / REPORTS_IN_STALL_LIMIT, leftMs), context.signal);
    if (context.signal.aborted) return undefined;
    if (performance.now() - began >= turnLimitMs) return stopped("turn", turnLimitMs);
    // Git can fail while the agent is in the middle of a change. The next report has it all.
    if (await reporter.report().catch(() => false)) active = { at: performance.now(), wall: Date.now() };
    if (performance.now() - active.at < stallLimitMs) continue;
    const wall = await lastWriteIn(path, context.signal).catch(() => Date.now());
    if (wall <= active.wall) return stopped("stall", stallLimitMs);
    active = { at: active.at + wall - active.wall, wall };
  }
}

function resultOf(context: Context, id: string, outcome: FinalOutcome): JobResult | undefined {
  if (outcome.kind === "cancelled") return undefined;
  const code = Number(readText(context.state.exitFile(id)));
  if (outcome.kind === "lost" || KILLED.includes(code)) return { kind: "killed" };
  const isMissing = outcome.kind === "failed" && couldNotRun(code);
  return isMissing && !outcome.cause ? { ...outcome, cause: "api" } : outcome;
}

/** If the context aborts, the agent is stopped and its work so far is reported. */
export async function workTurn(context: Context, assignment: Assignment, request: TurnRequest): Promise<void> {
  const { id, cache, work, isIsolated, send } = assignment;
  const { worktree, setUpFailure } = await makeWorkspace(context, assignment, request);
  const { name, email } = request.author ?? {};
  const identity = name &&
    { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
  const own = derive(context, { env: { ...context.env, ...identity } });
  const found = await programOf(own, request.agent, { cwd: worktree.path, isIsolated }).catch((error) => {
    if (error instanceof AgentgridError && error.code === "not_installed") return error.message;
    throw error;
  });
  if (typeof found === "string") {
    return await send(work, { result: { kind: "failed", error: found, cause: "missing" } });
  }

  const program = movedInto(found, worktree, request.subfolder);
  const record = registerBackground(context, { program, label: `job ${id}`, project: cache });
  const reporter = new Reporter(forCleanUp(context), worktree, work, send);
  const ending = new AbortController();
  const running = derive(context, { signal: AbortSignal.any([context.signal, ending.signal]) });
  const prompt = [request.prompt, setUpFailure && `[agentgrid] This folder is not set up. ${setUpFailure}`];
  const turn = await new BackgroundSession(running, record, program).prompt(prompt.filter(Boolean).join("\n\n"), id);
  const [limit, outcome] = await Promise.all([
    watch(running, { reporter, path: worktree.path }, request).finally(() => ending.abort()),
    turn.outcome().catch((error) => running.signal.aborted ? undefined : Promise.reject(error))
      .finally(() => ending.abort()),
  ]);
  await reporter.finish(outcome ? resultOf(context, id, outcome) : limit);
}

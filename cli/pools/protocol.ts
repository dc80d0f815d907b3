// What a job is asked, and what it reports. Each is a commit: its tree is the files, its parents are what they stand
// on, and its message is one line of JSON. A report's first parent is the report before it, or else the request.
import * as z from "zod/mini";
import type { Allowance } from "../agents/allowance.ts";
import type { Declaration } from "../agents/declared.ts";
import { AgentgridError } from "../platform/errors.ts";
import type { Git } from "../platform/git/client.ts";
import { scratchCommit } from "../platform/git/merges.ts";
import { parseObject } from "../platform/json_lines.ts";

/** Raised only for a change that an earlier release would misread. */
export const JOB_PROTOCOL = 1;
/** So many commits of history go to a worker that keeps no cache. */
export const HISTORY_DEPTH = 100;
/** Of all of one job's reports together. */
export const MAX_REPORT_BYTES = 64 * 1024 * 1024;

/** A worktree's work: its files, and its HEAD with what is being merged into that. */
export interface Work {
  tree: string;
  parents: string[];
}

/** The worker finds the program among its own. */
export interface AgentLine {
  line: string;
  declaration?: Declaration | undefined;
  allow?: Allowance | undefined;
}

export interface SetUp {
  setup: string | undefined;
  checkLimitMs: number;
}

export interface TurnRequest extends SetUp {
  kind: "turn";
  agent: AgentLine;
  prompt: string;
  /** Where in the worktree the agent starts, such as `/src`. Empty for the top. */
  subfolder: string;
  /** No agent has changed the files, so a set-up that fails is the pool's fault. */
  isUnchanged: boolean;
  /** Who the agent's commits are by. */
  author: { name: string; email: string } | undefined;
  /** Null is no limit. The worker keeps both, since the caller may be asleep. */
  turnLimitMs: number | null;
  stallLimitMs: number | null;
}

export interface CheckRequest extends SetUp {
  kind: "check";
  checks: readonly string[];
  isSandboxed: boolean;
}

/** Finds what would keep some agents from working there. It reports once before a set-up, which can take long. */
export interface TrialRequest extends SetUp {
  kind: "trial";
  agents: readonly AgentLine[];
}

export type Task = TurnRequest | CheckRequest | TrialRequest;
export type JobRequest = Task & { protocol: number; isIsolated: boolean };

function cutAt(length: number): z.ZodMiniType<string, string> {
  return z.pipe(z.string(), z.transform((text) => text.slice(0, length).toWellFormed()));
}

const TEXT = z.string();
/** Any that is allowed is a valid time too. */
const COUNT = z.number().check(z.nonnegative(), z.maximum(1e14));
const MESSAGE = cutAt(10_000);
const EVENT = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["prompt", "text"]), text: TEXT, line: COUNT }),
  z.object({ type: z.literal("tool_call"), id: TEXT, name: TEXT, input: z.optional(z.unknown()), line: COUNT }),
  z.object({ type: z.literal("tool_result"), id: TEXT, output: TEXT, isError: z.boolean(), line: COUNT }),
]);
const CALL = z.object({
  input: COUNT,
  cacheRead: COUNT,
  cacheWrite: COUNT,
  output: COUNT,
  model: z.optional(TEXT),
  provider: z.optional(TEXT),
  at: z.optional(COUNT),
  tier: z.optional(TEXT),
  cacheWriteForHour: z.optional(COUNT),
  webSearches: z.optional(COUNT),
  cost: z.optional(COUNT),
});
const RESULT = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("done"), reply: TEXT }),
  z.object({
    kind: z.literal("failed"),
    error: MESSAGE,
    cause: z.optional(z.enum(["login", "api", "missing"])),
    limit: z.optional(z.enum(["turn", "stall"])),
  }),
  z.object({ kind: z.literal("limited"), error: MESSAGE, retryAt: z.nullable(COUNT) }),
  z.object({
    kind: z.literal("checked"),
    check: z.object({
      command: MESSAGE,
      passed: z.boolean(),
      exit_code: z.int(),
      output: MESSAGE,
      timed_out: z.optional(z.literal(true)),
    }),
  }),
  z.object({
    kind: z.literal("tried"),
    version: TEXT,
    findings: z.array(z.object({ level: z.enum(["refuse", "unknown"]), code: TEXT, message: MESSAGE, hint: MESSAGE })),
  }),
  /** The worker could not do the job at all. */
  z.object({ kind: z.literal("unable"), error: MESSAGE }),
  /** The agent's process was killed, as by a lack of memory. */
  z.object({ kind: z.literal("killed") }),
]);

/** Each list says how many of the earlier reports' items it keeps, and so a report holds only what is new. */
const REPORT = z.object({
  events: z.optional(z.object({ kept: COUNT, added: z.array(EVENT) })),
  calls: z.optional(z.object({ kept: COUNT, added: z.array(CALL) })),
  recorded: z.optional(z.object({ cost: COUNT, isBehind: z.boolean() })),
  isMetered: z.optional(z.boolean()),
  /** What the agent has printed since the last report. */
  output: z.optional(TEXT),
  /** Only the last report has one, and not if the job was stopped. */
  result: z.optional(RESULT),
});

export type Report = z.output<typeof REPORT>;
export type JobResult = z.output<typeof RESULT>;

/** All that a job has reported so far. */
export interface Reported extends Pick<Report, "recorded" | "isMetered" | "result"> {
  work: Work;
  events: z.output<typeof EVENT>[];
  calls: z.output<typeof CALL>[];
  output: string;
}

export function writeRequest(git: Git, { tree, parents }: Work, request: JobRequest): Promise<string> {
  return scratchCommit(git, tree, parents, JSON.stringify(request));
}

export function writeReport(git: Git, previous: string, { tree, parents }: Work, report: Report): Promise<string> {
  return scratchCommit(git, tree, [previous, ...parents], JSON.stringify(report));
}

/** Oldest first. Undefined if they are too large. */
async function commitsIn(git: Git, range: string[]): Promise<(Work & { message: string })[] | undefined> {
  const format = ["--first-parent", "--reverse", "--no-commit-header", "--format=%T %P%n%B%x00"];
  const text = await git.run(["rev-list", ...format, ...range, "--"], { maxBytes: MAX_REPORT_BYTES });
  if (new TextEncoder().encode(text).length > MAX_REPORT_BYTES) return undefined;
  return text.split("\0").slice(0, -1).map((commit) => {
    const [ids = "", message = ""] = commit.trimStart().split("\n", 2);
    const [tree = "", ...parents] = ids.trim().split(" ");
    return { tree, parents, message };
  });
}

export async function readRequest(git: Git, commit: string): Promise<{ work: Work; request: JobRequest }> {
  const [{ message = "", tree = "", parents = [] } = {}] = await commitsIn(git, ["-1", commit]) ?? [];
  return { work: { tree, parents }, request: JSON.parse(message) };
}

function unreadable(why: string): AgentgridError {
  return new AgentgridError("bad_report", `its report ${why}`, { hint: "Install the same agentgrid on its pool." });
}

/** Nothing in a report is trusted, so this throws unless all of it is sound. */
export async function readReports(git: Git, request: string, latest: string): Promise<Reported> {
  if (await git.commitOf(latest) !== latest) throw unreadable("is no commit");
  const commits = await commitsIn(git, [`${request}..${latest}`]);
  if (!commits) throw unreadable(`is larger than ${MAX_REPORT_BYTES / 1024 / 1024} MB`);
  if (commits[0]?.parents[0] !== request) throw unreadable("does not follow from its request");
  const all: Reported = { work: { tree: "", parents: [] }, events: [], calls: [], output: "" };
  for (const { tree, parents: [, ...parents], message } of commits) {
    const { data } = REPORT.safeParse(parseObject(message));
    if (!data || parents.length === 0) throw unreadable("cannot be read");
    const { events, calls, output = "", ...rest } = data;
    if (events) all.events = all.events.slice(0, events.kept).concat(events.added);
    if (calls) all.calls = all.calls.slice(0, calls.kept).concat(calls.added);
    Object.assign(all, rest, { work: { tree, parents }, output: all.output + output });
  }
  return all;
}

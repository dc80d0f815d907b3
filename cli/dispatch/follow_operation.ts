// Runs as the web app follows them. None of this changes anything.
import * as z from "zod/mini";
import { attemptAt, canBeAnswered } from "../board/attempts.ts";
import { type Board, needsOf } from "../board/items.ts";
import { nextStamp, UNLESS } from "../platform/long_poll.ts";
import { defineOperation } from "../platform/operation.ts";
import { refreshPullsSoon } from "../platform/pull_records.ts";
import { agentIdsFrom } from "../platform/task_records.ts";
import { openAttempts } from "./attempts.ts";
import { eventsOf, lastEventOf } from "./events.ts";
import { goalOf } from "./goal/goals.ts";
import { type EntryState } from "./queue/entries.ts";
import { readQueue } from "./queue/queue.ts";
import { linesOf, type LogLine } from "./report/log.ts";
import { type Report, reportOf, type RunSummary, summarize, type TaskReport } from "./report/report.ts";
import { type Lane, lanesOf } from "./report/timeline.ts";
import { costOf, type Section, sectionsOf, tallyOf } from "./report/views.ts";
import { latestRun, recentRuns, requireRun } from "./runs.ts";

const LISTED = 30;
const LOG_EVENTS = 1000;
/** The board, and the time that a run has taken, change with no event. */
const LONGEST_WAIT_MS = 5000;

export interface ListedRun extends RunSummary {
  /** Its goal, or else its agents. */
  title: string;
}

export interface FollowedTask extends TaskReport {
  depends_on: string[];
  /** Of the agent that has its worktree now. */
  agent_id: string | null;
  can_be_answered: boolean;
}

export interface FollowedRun extends Omit<Report, "tasks"> {
  stamp: string;
  /** Only a project's latest run can be stopped or resumed. */
  is_latest: boolean;
  tally: string;
  cost: string[];
  budget: { cost_usd: number | null; tokens: number | null };
  tasks: FollowedTask[];
  lanes: Lane[];
  queue: { task: string; state: EntryState }[];
  sections: Section[];
  log: LogLine[];
}

function followed(board: Board, task: TaskReport): FollowedTask {
  const { id, state } = task;
  const isOpen = state === "doing" || state === "review" || state === "blocked";
  return {
    ...task,
    depends_on: needsOf(board, id),
    agent_id: isOpen && agentIdsFrom(board.store, attemptAt(board, id)?.worktree ?? null).at(-1) || null,
    can_be_answered: isOpen && state !== "doing" && canBeAnswered(board, id),
  };
}

export const runsOperation = defineOperation({
  effect: "read",
  input: z.object({}),
  run: (context): { runs: ListedRun[] } => ({
    runs: recentRuns(context.store, LISTED).map((run) => ({
      ...summarize(context, run),
      title: goalOf(context.store, run.id)?.text.slice(0, 200).toWellFormed() ??
        `The board, with ${run.settings.agents.map(({ label }) => label).join(", ")}`,
    })),
  }),
  present: () => [],
});

export const runOperation = defineOperation({
  effect: "read",
  input: z.object({ id: z.string(), unless: UNLESS }),
  async run(context, { id, unless }): Promise<FollowedRun> {
    const { store } = context;
    const stampNow = (): string =>
      JSON.stringify([summarize(context, requireRun(context, id).run), lastEventOf(store, id)]);
    const stamp = await nextStamp(context, stampNow, { unless, longestMs: LONGEST_WAIT_MS });
    const { board, run } = requireRun(context, id);
    refreshPullsSoon(context);
    const report = reportOf(context, board, run);
    const events = eventsOf(store, run.id);
    const isRunning = report.dispatch.state === "running";
    const open = isRunning ? openAttempts(board).filter(({ isCurrent }) => isCurrent) : [];
    return {
      ...report,
      stamp,
      is_latest: latestRun(board)?.id === run.id,
      tally: tallyOf(report),
      cost: costOf(report),
      budget: { cost_usd: run.settings.maxCost, tokens: run.settings.maxTokens },
      tasks: report.tasks.map((task) => followed(board, task)),
      lanes: lanesOf(events, open, run.started_at + report.time.total * 1000),
      queue: readQueue(store, run.id).entries.map(({ task, state }) => ({ task, state })),
      sections: sectionsOf(report),
      log: linesOf(board, events.slice(-LOG_EVENTS)),
    };
  },
  present: () => [],
});

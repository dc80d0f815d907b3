// What `dispatch` and `dispatch resume` give back.
import { attemptAt } from "../board/attempts.ts";
import { type Board, describeTask, itemsOf, STATES, type Task, type TaskState } from "../board/items.ts";
import type { Context } from "../platform/context.ts";
import { asAgentgridError, type ErrorReport, EXIT } from "../platform/errors.ts";
import { listOf, type View, warningOf } from "../platform/view.ts";
import { type Saved } from "../worktrees/unsaved.ts";
import { eventsOf, type StopReason } from "./events.ts";
import { mayTake } from "./policy/slots.ts";
import { remotePoolsOf } from "./pools/preflight.ts";
import { hasFailedRemotely } from "./pulls/report.ts";
import { type Report, reportOf, type RunSummary, STATE_WORDS, summarize } from "./report/report.ts";
import { presentReport } from "./report/views.ts";
import type { Run } from "./runs.ts";
import type { Settings } from "./settings.ts";
import type { Started } from "./start.ts";

export interface Summary {
  /** Null if there was nothing to do. */
  dispatch: RunSummary | null;
  /** Those that this run worked on. */
  tasks: (Task & { agent_id: string | null; saved: Saved | null })[];
  /** Those that are ready, but assigned to none of the agents. */
  left: Task[];
  /** Of the whole board. */
  counts: Record<TaskState, number>;
  tokens: number;
  cost_usd: number | null;
  stopped: Exclude<StopReason, "interrupted" | "error"> | null;
  report: Report | null;
  warning?: string;
  error?: ErrorReport;
  exit_code: number;
}

export interface Detached {
  dispatch: RunSummary;
  warning?: string;
  /** If the run has ended with one already. */
  error?: ErrorReport;
  exit_code?: number;
}

export function detachedOf(context: Context, { run, warnings }: Started): Detached {
  const isChecking = !run.is_cleared && run.state === "running";
  const late = "The check of the base is still running. If it fails, the run stops and alerts you.";
  const warning = [...warnings, ...(isChecking ? [late] : [])].join(" ");
  const failure = run.state === "running" ? undefined : errorOf(context, run);
  return { dispatch: summarize(context, run), ...(warning && { warning }), ...failure };
}

function errorOf({ signal }: Context, run: Run | undefined): Pick<Summary, "error" | "exit_code"> | undefined {
  if (!signal.aborted) return run?.error ? { error: run.error, exit_code: EXIT.failed } : undefined;
  const error = asAgentgridError(signal.reason);
  // A command that only followed the log has ended nothing.
  const hint = run?.state === "running"
    ? "The run goes on, until `agentgrid dispatch stop`."
    : `${
      run && remotePoolsOf(run.settings).length > 0
        ? "Agents on pools work on, until `agentgrid dispatch stop`"
        : run?.settings.isHeadless
        ? "Its work is kept"
        : "The agents work on"
    }. To carry on: agentgrid dispatch resume`;
  return { error: { ...error.toJSON(), hint }, exit_code: error.exitCode };
}

export function summaryOf(
  context: Context,
  board: Board,
  { agents }: Settings,
  { run, warnings }: { run?: Run; warnings: readonly string[] },
): Summary {
  const all = itemsOf(board, "task");
  const report = run ? reportOf(context, board, run) : null;
  const worked = new Set(report?.tasks.filter(({ attempts }) => attempts > 0).map(({ id }) => id));
  const events = run ? eventsOf(board.store, run.id) : [];
  const saved = new Map(
    events.flatMap((event) => event.kind === "note" && event.saved ? [[event.task, event.saved]] : []),
  );
  const counts = Object.fromEntries(STATES.map((state) => [state, all.filter((item) => item.state === state).length]));
  const stopped = run?.stopped === "interrupted" || run?.stopped === "error" ? null : run?.stopped ?? null;
  const warning = warnings.join(" ");
  return {
    dispatch: report?.dispatch ?? null,
    tasks: all.filter(({ id }) => worked.has(id)).map((item) => (
      {
        ...describeTask(board, item),
        agent_id: attemptAt(board, item.id)?.worktree ?? null,
        saved: saved.get(item.id) ?? null,
      }
    )),
    left: all.filter((item) =>
      item.state === "todo" && item.waits === 0 && !agents.some((agent) => mayTake(agent, item))
    )
      .map((item) => describeTask(board, item)),
    counts: counts as Summary["counts"],
    tokens: report?.tokens ?? 0,
    cost_usd: report?.cost_usd ?? null,
    stopped,
    report,
    ...(warning && { warning }),
    exit_code: counts.blocked || (!stopped && report?.goal && report.goal.state !== "met") || stopped === "no_agents" ||
        (run && hasFailedRemotely(board, run, report?.pull_request))
      ? EXIT.failed
      : stopped === "needs_input" || stopped === "remote"
      ? EXIT.needsPerson
      : EXIT.ok,
    ...errorOf(context, run),
  };
}

export function presentResult(result: Summary | Detached): View {
  if (!("counts" in result)) {
    const { dispatch: { id, state }, warning, error } = result;
    if (error) return warningOf(warning);
    if (state !== "running") {
      return [...warningOf(warning), `Dispatch ${id} has ${state}. See: agentgrid dispatch report`];
    }
    return [
      ...warningOf(warning),
      `Dispatch ${id} is running, and outlives this terminal.`,
      {
        text: "Follow it with `agentgrid dispatch status`, and read `agentgrid dispatch report` at the end.",
        tone: "quiet",
      },
    ];
  }
  const { report, left, counts } = result;
  const board = STATES.filter((state) => counts[state] > 0).map((state) => `${counts[state]} ${STATE_WORDS[state]}`)
    .join(", ");
  const others = listOf(left.map(({ id, assignee }) => `${id} (${assignee})`));
  return [
    ...(report
      ? ["", ...presentReport(report), ""]
      : [left.length > 0 ? "No task is ready for these agents." : "No task is ready."]),
    `The board has ${board || "no tasks"}.`,
    ...warningOf(others && `Ready, but assigned to others: ${others}. \`task update ID --assignee ""\` frees one.`),
  ];
}

export function exitCodeOf(result: Detached | { exit_code: number }): number {
  return result.exit_code ?? EXIT.ok;
}

// Stopping and resuming a run, and the process of one that is detached.
import * as z from "zod/mini";
import type { Board } from "../board/items.ts";
import type { Context } from "../platform/context.ts";
import { asAgentgridError, refusal } from "../platform/errors.ts";
import { defineOperation } from "../platform/operation.ts";
import { readLimited } from "../platform/text_input.ts";
import { pause } from "../platform/time.ts";
import { openAttempts } from "./attempts.ts";
import type { Secrets } from "./detach.ts";
import { lastEventOf } from "./events.ts";
import { carryOut, lockBoard, tryLockBoard, withFreshBudget } from "./lifecycle.ts";
import { PoolMonitor } from "./pools/monitor.ts";
import { prepareStored } from "./prepare.ts";
import { LogFollower } from "./report/log.ts";
import { type Report, reportOf } from "./report/report.ts";
import { presentReport } from "./report/views.ts";
import { type Detached, detachedOf, exitCodeOf, presentResult, type Summary, summaryOf } from "./result.ts";
import { changeRun, latestRun, requireRun, type Run, runById, statusOf } from "./runs.ts";
import { BUDGET, DETACH, NO_PREFLIGHT, RUN_ID, YES } from "./settings.ts";
import { startRun } from "./start.ts";

const POLL_MS = 100;

/** Only a board's latest run can have work under way. */
function requireLatest(context: Context, id: string | undefined): { board: Board; run: Run } {
  const { board, run } = requireRun(context, id);
  const latest = latestRun(board) as Run;
  if (latest.id === run.id) return { board, run };
  throw refusal("dispatch_superseded", `${run.id} is over, and ${latest.id} has followed it`, "Leave out the id.");
}

/** Shows the log of a run that another process works, until that ends. */
async function follow(context: Context, board: Board, { id }: Run): Promise<Run> {
  const log = new LogFollower(board, id, lastEventOf(board.store, id)?.id ?? 0);
  for (;; await pause(POLL_MS, context.signal)) {
    const isRunning = statusOf(context, runById(board.store, id) as Run) === "running";
    await log.show(context);
    if (!isRunning || context.signal.aborted) return runById(board.store, id) as Run;
  }
}

export const resumeOperation = defineOperation({
  effect: "write",
  details:
    "It goes on with the settings that the run had, also after a reboot. A new budget counts from now. If the run is still going, it follows its log.",
  input: z.object({ id: RUN_ID, detach: DETACH, no_preflight: NO_PREFLIGHT, yes: YES, ...BUDGET }),
  needsCleanUp: true,
  commandLine: { arguments: ["id"] },
  tool: { blocks: true },

  async run(context, { id, detach, no_preflight, yes, max_cost, max_tokens }): Promise<Summary | Detached> {
    const { board, run } = requireLatest(context, id);
    const hasBudget = max_cost !== undefined || max_tokens !== undefined;
    if (statusOf(context, run) === "running" && !hasBudget) {
      const started = { run: detach ? run : await follow(context, board, run), warnings: [] };
      return detach ? detachedOf(context, started) : summaryOf(context, board, run.settings, started);
    }
    const stored = { ...run.settings, skipsPreflight: no_preflight ?? run.settings.skipsPreflight };
    const settings = hasBudget
      ? withFreshBudget(board, run, {
        ...stored,
        maxCost: max_cost ?? stored.maxCost,
        maxTokens: max_tokens ?? stored.maxTokens,
      })
      : stored;
    const prepared = await prepareStored(context, settings);
    const held = await lockBoard(context, board);
    const started = await startRun(context, board, {
      ...prepared,
      held,
      earlier: runById(board.store, run.id),
      isRetold: false,
      detaches: detach,
      yes,
    });
    return detach ? detachedOf(context, started) : summaryOf(context, board, settings, started);
  },
  present: presentResult,
  exitCode: (result) => exitCodeOf(result),
});

export const stopOperation = defineOperation({
  effect: "write",
  details: "It stops the agents and the checks, and keeps all work. `dispatch resume` carries on.",
  input: z.object({ id: RUN_ID }),
  needsCleanUp: true,
  commandLine: { arguments: ["id"] },
  tool: { blocks: true },

  async run(context, { id }): Promise<Report> {
    const { board, run } = requireLatest(context, id);
    const current = (): Run => runById(board.store, run.id) as Run;
    const isAtWork = (): boolean =>
      current().state === "running" ||
      openAttempts(board).some(({ phase }) => phase === "working" || phase === "stopping");
    const wasAtWork = isAtWork();
    for (; isAtWork(); await pause(POLL_MS, context.signal)) {
      context.signal.throwIfAborted();
      context.progress(`Stopping ${run.id}`);
      using held = await tryLockBoard(context, board);
      board.store.transaction(() =>
        isAtWork() && changeRun(board.store, run, { stopped: "user", ...(held && { state: "running" }) })
      );
      if (!held) continue;
      // Its dispatcher is gone, and its agents may have worked on.
      if (isAtWork()) await carryOut(context, board, current(), undefined);
      break;
    }
    // A run that has ended may have left jobs on a pool that was down.
    if (!wasAtWork) await new PoolMonitor({ context, board, run: current() }).sweepAll();
    return reportOf(context, board, current());
  },
  present: (report) => presentReport(report, { omits: ["Time", "Cost"] }),
});

export const detachedOperation = defineOperation({
  effect: "write",
  input: z.object({ id: z.string() }),
  needsCleanUp: true,
  commandLine: { arguments: ["id"] },
  async run(caller, { id }): Promise<object> {
    const { board, run } = requireRun(caller, id);
    const { lines, hostEnv }: Secrets = JSON.parse(await readLimited(Deno.stdin.readable, "The agents"));
    const context: Context = Object.create(caller, {
      cwd: { value: run.settings.root },
      hostEnv: { value: hostEnv },
      show: { value: undefined },
    });
    try {
      const prepared = await prepareStored(context, run.settings, lines);
      using _held = await lockBoard(context, board);
      await carryOut(context, board, run, prepared);
    } catch (error) {
      const report = asAgentgridError(error).toJSON();
      // Another process has taken the run up meanwhile.
      if (report.code === "already_dispatching") return {};
      changeRun(board.store, run, { state: "stopped", stopped: "error", error: report, ended_at: Date.now() });
    }
    return {};
  },
  present: () => [],
});

// Reading runs. None of this changes anything.
import * as z from "zod/mini";
import { boardOf } from "../board/items.ts";
import { dollars } from "../platform/money.ts";
import { defineOperation, toggle } from "../platform/operation.ts";
import { refreshPullsSoon } from "../platform/pull_records.ts";
import { localTime } from "../platform/time.ts";
import { eventsOf } from "./events.ts";
import { linesOf, type LogLine, presentLog } from "./report/log.ts";
import { type Report, reportOf, type RunSummary, summarize } from "./report/report.ts";
import { markdownOf, presentReport, tallyOf } from "./report/views.ts";
import { requireRun, runsOf } from "./runs.ts";
import { RUN_ID } from "./settings.ts";

const STATUS_LINES = 10;
const LISTED = 20;

export const reportOperation = defineOperation({
  effect: "read",
  details:
    "It leads with what needs you. Then come what never started, what merged, where the time went, and what it cost.",
  input: z.object({ id: RUN_ID, markdown: toggle("Write it as Markdown") }),
  commandLine: { arguments: ["id"] },
  tool: { omits: ["markdown"] },
  run(context, { id, markdown }): Report & { markdown?: string } {
    const { board, run } = requireRun(context, id);
    refreshPullsSoon(context);
    const report = reportOf(context, board, run);
    return markdown ? { ...report, markdown: markdownOf(report) } : report;
  },
  present: (report) => report.markdown ? [report.markdown] : presentReport(report),
});

export const statusOperation = defineOperation({
  effect: "read",
  input: z.object({ id: RUN_ID }),
  commandLine: { arguments: ["id"] },
  run(context, { id }): Report & { log: LogLine[] } {
    const { board, run } = requireRun(context, id);
    refreshPullsSoon(context);
    const log = linesOf(board, eventsOf(board.store, run.id).slice(-10 * STATUS_LINES)).slice(-STATUS_LINES);
    return { ...reportOf(context, board, run), log };
  },
  present: (status) => [...presentReport(status, { omits: ["Merged", "Time"] }), "", ...presentLog(status.log)],
});

export const logOperation = defineOperation({
  effect: "read",
  input: z.object({ id: RUN_ID }),
  commandLine: { arguments: ["id"] },
  run(context, { id }): { dispatch: RunSummary; log: LogLine[] } {
    const { board, run } = requireRun(context, id);
    return { dispatch: summarize(context, run), log: linesOf(board, eventsOf(board.store, run.id)) };
  },
  present: ({ log }) => presentLog(log),
});

export const listOperation = defineOperation({
  effect: "read",
  details: `It shows this project's last ${LISTED}, the newest first.`,
  input: z.object({}),
  run(context): { dispatches: (RunSummary & { tasks: string; cost_usd: number | null })[] } {
    const board = boardOf(context);
    const reports = runsOf(board).slice(0, LISTED).map((run) => reportOf(context, board, run));
    return {
      dispatches: reports.map((report) => ({ ...report.dispatch, tasks: tallyOf(report), cost_usd: report.cost_usd })),
    };
  },
  present: ({ dispatches }) => [
    dispatches.length === 0 ? "This project has had no dispatch." : {
      columns: ["Id", "State", "Begun", "Cost", "Tasks"],
      rows: dispatches.map((
        { id, state, started_at, tasks, cost_usd },
      ) => [id, state, localTime(Date.parse(started_at)), cost_usd === null ? "" : dollars(cost_usd), tasks]),
    },
  ],
});

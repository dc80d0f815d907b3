// The stored runs of a board's dispatcher.
import { type Board, boardOf } from "../board/items.ts";
import type { Context } from "../platform/context.ts";
import { boardLocks } from "../platform/dispatch_records.ts";
import { isElected } from "../platform/election.ts";
import { type ErrorReport, refusal } from "../platform/errors.ts";
import { newId } from "../platform/ids.ts";
import type { Store } from "../platform/store/store.ts";
import type { StopReason } from "./events.ts";
import type { Settings } from "./settings.ts";

/** `interrupted` is never stored: it is a run that says `running`, and has no process. */
export type RunStatus = "running" | "interrupted" | "stopped" | "finished";

export interface Run {
  id: string;
  project: string;
  settings: Settings;
  state: Exclude<RunStatus, "interrupted">;
  stopped: StopReason | null;
  error: ErrorReport | null;
  is_cleared: number;
  started_at: number;
  ended_at: number | null;
  awake_ms: number;
}

type Row = Omit<Run, "settings" | "error"> & { settings: string; error: string | null };

function select(store: Store, rest: string, ...values: string[]): Run[] {
  return store.all<Row>(`SELECT * FROM dispatches ${rest}`, ...values).map((row) => (
    { ...row, settings: JSON.parse(row.settings), error: JSON.parse(row.error ?? "null") }
  ));
}

export function runById(store: Store, id: string): Run | undefined {
  return select(store, "WHERE id = ?", id)[0];
}

/** The newest first. */
export function runsOf({ store, project }: Board): Run[] {
  return select(store, "WHERE project = ? ORDER BY rowid DESC", project);
}

/** Of every project, the newest first. */
export function recentRuns(store: Store, limit: number): Run[] {
  return select(store, `ORDER BY rowid DESC LIMIT ${limit}`);
}

export function latestRun({ store, project }: Board): Run | undefined {
  return select(store, "WHERE project = ? ORDER BY rowid DESC LIMIT 1", project)[0];
}

/** The run of that id, of any project, or else this project's latest. */
export function requireRun(context: Context, id: string | undefined): { board: Board; run: Run } {
  const { store } = context;
  const run = id === undefined ? latestRun(boardOf(context)) : runById(store, id.trim().toLowerCase());
  if (run) return { board: { store, project: run.project }, run };
  throw id === undefined
    ? refusal(
      "no_dispatch",
      "This project has had no dispatch",
      "Start one with: agentgrid dispatch --plan plan.md --merge",
    )
    : refusal("unknown_dispatch", `There is no dispatch "${id.slice(0, 50)}"`, "See: agentgrid dispatch list");
}

export function insertRun({ store, project }: Board, settings: Settings): Run {
  const id = `d${newId(5)}`;
  store.insert("dispatches", {
    id,
    project,
    settings: JSON.stringify(settings),
    state: "running",
    started_at: Date.now(),
  });
  return runById(store, id) as Run;
}

/** For a run that has begun no task. */
export function deleteRun(store: Store, id: string): void {
  store.transaction(() => {
    store.run("DELETE FROM dispatches WHERE id = ?", id);
    for (const table of ["dispatch_events", "queue_checks"]) store.run(`DELETE FROM ${table} WHERE dispatch = ?`, id);
  });
}

export function changeRun(store: Store, run: Run, change: Partial<Omit<Run, "id" | "project">>): void {
  const columns = Object.entries(change).map(([column, value]) => [
    column,
    value !== null && typeof value === "object" ? JSON.stringify(value) : value,
  ]);
  store.update("dispatches", Object.fromEntries(columns), { id: run.id });
  Object.assign(run, change);
}

export function statusOf(context: Context, run: Run): RunStatus {
  if (run.state !== "running") return run.state;
  const isLatest = latestRun({ store: context.store, project: run.project })?.id === run.id;
  if (isLatest && isElected(boardLocks(context, run.project))) return "running";
  // It may have ended since its row was read.
  const { state } = runById(context.store, run.id) ?? run;
  return state === "running" ? "interrupted" : state;
}

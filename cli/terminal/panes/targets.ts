import type { Context } from "../../platform/context.ts";
import { AgentgridError, usageError } from "../../platform/errors.ts";
import { projectOf } from "../../platform/git/repository.ts";
import { agentIdsFrom, isTaskId, lackError, taskNamed, type TaskRecord } from "../../platform/task_records.ts";
import { normalizeName } from "./labels.ts";
import type { Pane } from "./listing.ts";

export interface Selection {
  grid?: string | undefined;
  target?: string | undefined;
}

export function callerAmong(context: Context, allPanes: readonly Pane[]): Pane | undefined {
  return allPanes.find((pane) => pane.id === context.tmux.callerPane);
}

/** The id of the agent that makes this call. If it is in none of the panes, its environment may name it. */
export function callerIdOf(context: Context, allPanes: readonly Pane[]): string | undefined {
  return callerAmong(context, allPanes)?.record.id ?? context.env.AGENTGRID_AGENT_ID;
}

export function gridOf(pane: Pane, allPanes: readonly Pane[]): Pane[] {
  return allPanes.filter((other) => other.record.grid.id === pane.record.grid.id);
}

function gridNames(allPanes: readonly Pane[]): string[] {
  return [...new Set(allPanes.map((pane) => pane.record.grid.name))];
}

const NO_GRID_HINT = "Open one with `agentgrid 2x2 claude`, or bring the last back with `agentgrid restore --last`.";
export const NO_GRID = ["No grid is open.", NO_GRID_HINT];

function noGridError(): AgentgridError {
  return new AgentgridError("no_grid", "No grid is open", { hint: NO_GRID_HINT });
}

function findGrid(context: Context, allPanes: readonly Pane[], name: string | undefined): Pane[] | undefined {
  if (name !== undefined) {
    const named = allPanes.filter((pane) => normalizeName(pane.record.grid.name) === normalizeName(name));
    if (named.length > 0) return named;
    const hint = allPanes.length > 0 ? `Grids: ${gridNames(allPanes).join(", ")}` : noGridError().hint;
    throw new AgentgridError("unknown_grid", `There is no grid named "${name}"`, { hint });
  }
  const caller = callerAmong(context, allPanes);
  if (caller) return gridOf(caller, allPanes);
  if (gridNames(allPanes).length === 1) return [...allPanes];
  const project = projectOf(context.cwd);
  const local = allPanes.filter((pane) => pane.record.grid.project === project);
  return gridNames(local).length === 1 ? local : undefined;
}

/** The grid named, else the caller's, else the only one, else the only one of this project. */
export function selectGrid(context: Context, allPanes: readonly Pane[], name: string | undefined): [Pane, ...Pane[]] {
  const [first, ...rest] = findGrid(context, allPanes, name) ?? [];
  if (first) return [first, ...rest];
  if (allPanes.length === 0) throw noGridError();
  const names = gridNames(allPanes).join(", ");
  throw new AgentgridError("ambiguous_grid", `Several grids are open: ${names}`, {
    hint: "Choose one with --grid NAME.",
  });
}

/** A dispatcher's labels start with the task's id. That finds the agent from another project's folder too. */
export function isLabelOfTask(label: string, name: string): boolean {
  return isTaskId(name) && normalizeName(label).startsWith(`${name} `);
}

export function unknownTaskError(name: string): AgentgridError {
  return new AgentgridError(
    "unknown_target",
    `This project has no task ${name.toUpperCase()}, and no agent has that name`,
    {
      hint: "Run this in the task's project, or see: agentgrid task list",
    },
  );
}

/** The tasks of the caller's project that a PANE names, and the rest of it. A pane's own label or id comes first. */
export function splitTarget(
  context: Context,
  allPanes: readonly Pane[],
  { grid, target }: Selection,
): { tasks: TaskRecord[]; rest: string | undefined } {
  const isTaken = (name: string): boolean =>
    allPanes.some(({ label, record }) => name === record.id || name === normalizeName(label));
  const names = [...new Set(target?.split(",").map(normalizeName))];
  const found = names.map((name) => grid === undefined && isTaskId(name) && !isTaken(name) && taskNamed(context, name));
  const rest = names.filter((_, at) => !found[at]);
  return { tasks: found.flatMap((task) => task || []), rest: rest.length > 0 ? rest.join(",") : undefined };
}

export function paneOfTask({ store }: Context, allPanes: readonly Pane[], task: TaskRecord): Pane | undefined {
  const ids = agentIdsFrom(store, task.agent);
  return ids.flatMap((id) => allPanes.filter(({ record }) => record.id === id)).at(-1);
}

function requirePaneOf(context: Context, allPanes: readonly Pane[], task: TaskRecord): Pane {
  const pane = paneOfTask(context, allPanes, task);
  if (pane) return pane;
  throw lackError(task, "pane");
}

/** The panes that a PANE names, each once, in the order given. */
export function selectPanes(context: Context, allPanes: readonly Pane[], { grid, target = "" }: Selection): Pane[] {
  const names = target.split(",").map(normalizeName);
  if (names.includes("")) {
    throw usageError("No pane is named", "Give a position, a label, a pane id, an agent id or `all`.");
  }
  const panes = names.flatMap((name) => {
    if (name === "all") return selectGrid(context, allPanes, grid).filter(({ id }) => id !== context.tmux.callerPane);
    if (/^\d+$/.test(name)) {
      return only(name, selectGrid(context, allPanes, grid), (pane) => pane.index === Number(name));
    }
    const [task] = splitTarget(context, allPanes, { grid, target: name }).tasks;
    if (task) return requirePaneOf(context, allPanes, task);
    if (allPanes.length === 0) throw isTaskId(name) ? unknownTaskError(name) : noGridError();
    // Ids are unique on the server, so they need no grid.
    const meant = findGrid(context, allPanes, grid) ?? allPanes;
    const withId = (grid === undefined ? allPanes : meant).filter((pane) =>
      [pane.id, pane.record.id, normalizeName(pane.ref)].includes(name)
    );
    if (withId.length > 0) return withId;
    const isLabel = ({ label }: Pane): boolean => normalizeName(label) === name;
    return only(name, meant, meant.some(isLabel) ? isLabel : ({ label }) => isLabelOfTask(label, name));
  });
  return [...new Set(panes)];
}

export function selectPane(context: Context, allPanes: readonly Pane[], selection: Selection): Pane {
  const [pane, ...others] = selectPanes(context, allPanes, selection);
  if (pane && others.length === 0) return pane;
  throw usageError(`This takes exactly one pane, and "${selection.target}" is not one`, "Name a single pane.");
}

/** The pane named, else the caller's, else the grid's active one. */
export function selectCurrentPane(context: Context, allPanes: readonly Pane[], selection: Selection): Pane {
  if (selection.target !== undefined) return selectPane(context, allPanes, selection);
  const grid = selectGrid(context, allPanes, selection.grid);
  return callerAmong(context, grid) ?? grid.find((pane) => pane.isActive) ?? grid[0];
}

function only(name: string, candidates: readonly Pane[], matches: (pane: Pane) => boolean): Pane[] {
  const found = candidates.filter(matches);
  if (found.length === 1) return found;
  const list = (panes: readonly Pane[]): string =>
    panes.map((pane) => `${pane.index} ${pane.label} (${pane.id} in ${pane.record.grid.name})`).join(", ");
  if (found.length === 0) {
    if (isTaskId(name)) throw unknownTaskError(name);
    throw new AgentgridError("unknown_target", `No pane matches "${name}"`, { hint: `Panes: ${list(candidates)}` });
  }
  throw new AgentgridError("ambiguous_target", `Several panes match "${name}"`, { hint: `Choose one: ${list(found)}` });
}

/** Whether a listing with no target keeps to one grid. */
export function isAboutOneGrid(context: Context, allPanes: readonly Pane[], { grid }: Selection): boolean {
  return grid !== undefined || callerAmong(context, allPanes) !== undefined;
}

/** What a listing covers: the target, else the grid named or the caller's, else every grid. */
export function selectShown(context: Context, allPanes: readonly Pane[], selection: Selection): Pane[] {
  if (selection.target !== undefined) return selectPanes(context, allPanes, selection);
  return isAboutOneGrid(context, allPanes, selection) ? selectGrid(context, allPanes, selection.grid) : [...allPanes];
}

import type { Context } from "../../platform/context.ts";
import { AgentgridError, usageError } from "../../platform/errors.ts";
import { projectOf } from "../../platform/git/repository.ts";
import { fold } from "./labels.ts";
import type { Pane } from "./listing.ts";

export interface Selection {
  grid?: string | undefined;
  target?: string | undefined;
}

export function callerAmong(context: Context, roster: readonly Pane[]): Pane | undefined {
  return roster.find((pane) => pane.id === context.tmux.callerPane);
}

export function gridOf(pane: Pane, roster: readonly Pane[]): Pane[] {
  return roster.filter((other) => other.record.grid.id === pane.record.grid.id);
}

function gridNames(roster: readonly Pane[]): string[] {
  return [...new Set(roster.map((pane) => pane.record.grid.name))];
}

const NO_GRID_HINT = "Open one with `agentgrid 2x2 claude`, or bring the last back with `agentgrid restore --last`.";
export const NO_GRID = ["No grid is open.", NO_GRID_HINT];

function noGridError(): AgentgridError {
  return new AgentgridError("no_grid", "No grid is open", { hint: NO_GRID_HINT });
}

function findGrid(context: Context, roster: readonly Pane[], name: string | undefined): Pane[] | undefined {
  if (name !== undefined) {
    const named = roster.filter((pane) => fold(pane.record.grid.name) === fold(name));
    if (named.length > 0) return named;
    const hint = roster.length > 0 ? `Grids: ${gridNames(roster).join(", ")}` : noGridError().hint;
    throw new AgentgridError("unknown_grid", `There is no grid named "${name}"`, { hint });
  }
  const caller = callerAmong(context, roster);
  if (caller) return gridOf(caller, roster);
  if (gridNames(roster).length === 1) return [...roster];
  const project = projectOf(context.cwd);
  const local = roster.filter((pane) => pane.record.grid.project === project);
  return gridNames(local).length === 1 ? local : undefined;
}

/** The grid named, else the caller's, else the only one, else the only one of this project. */
export function selectGrid(context: Context, roster: readonly Pane[], name: string | undefined): [Pane, ...Pane[]] {
  const [first, ...rest] = findGrid(context, roster, name) ?? [];
  if (first) return [first, ...rest];
  if (roster.length === 0) throw noGridError();
  const names = gridNames(roster).join(", ");
  throw new AgentgridError("ambiguous_grid", `Several grids are open: ${names}`, {
    hint: "Choose one with --grid NAME.",
  });
}

/** The panes that a TARGET names, each once, in the order given. */
export function selectPanes(context: Context, roster: readonly Pane[], { grid, target = "" }: Selection): Pane[] {
  const names = target.split(",").map(fold);
  if (names.includes("")) {
    throw usageError("The target is empty", "Give a position, a label, a pane id, an agent id or `all`.");
  }
  const panes = names.flatMap((name) => {
    if (name === "all") return selectGrid(context, roster, grid).filter(({ id }) => id !== context.tmux.callerPane);
    if (/^\d+$/.test(name)) return only(name, selectGrid(context, roster, grid), (pane) => pane.index === Number(name));
    if (roster.length === 0) throw noGridError();
    // Ids are unique on the server, so they need no grid.
    const meant = findGrid(context, roster, grid) ?? roster;
    const withId = (grid === undefined ? roster : meant).filter((pane) =>
      [pane.id, pane.record.id, fold(pane.ref)].includes(name)
    );
    return withId.length > 0 ? withId : only(name, meant, (pane) => fold(pane.label) === name);
  });
  return [...new Set(panes)];
}

export function selectPane(context: Context, roster: readonly Pane[], selection: Selection): Pane {
  const [pane, ...others] = selectPanes(context, roster, selection);
  if (pane && others.length === 0) return pane;
  throw usageError(`This takes exactly one pane, and "${selection.target}" is not one`, "Name a single pane.");
}

/** The pane named, else the caller's, else the grid's active one. */
export function selectCurrentPane(context: Context, roster: readonly Pane[], selection: Selection): Pane {
  if (selection.target !== undefined) return selectPane(context, roster, selection);
  const grid = selectGrid(context, roster, selection.grid);
  return callerAmong(context, grid) ?? grid.find((pane) => pane.isActive) ?? grid[0];
}

function only(name: string, candidates: readonly Pane[], matches: (pane: Pane) => boolean): Pane[] {
  const found = candidates.filter(matches);
  if (found.length === 1) return found;
  const list = (panes: readonly Pane[]): string =>
    panes.map((pane) => `${pane.index} ${pane.label} (${pane.id} in ${pane.record.grid.name})`).join(", ");
  if (found.length === 0) {
    throw new AgentgridError("unknown_target", `No pane matches "${name}"`, { hint: `Panes: ${list(candidates)}` });
  }
  throw new AgentgridError("ambiguous_target", `Several panes match "${name}"`, { hint: `Choose one: ${list(found)}` });
}

/** Whether a listing with no target keeps to one grid. */
export function isAboutOneGrid(context: Context, roster: readonly Pane[], { grid }: Selection): boolean {
  return grid !== undefined || callerAmong(context, roster) !== undefined;
}

/** What a listing covers: the target, else the grid named or the caller's, else every grid. */
export function selectShown(context: Context, roster: readonly Pane[], selection: Selection): Pane[] {
  if (selection.target !== undefined) return selectPanes(context, roster, selection);
  return isAboutOneGrid(context, roster, selection) ? selectGrid(context, roster, selection.grid) : [...roster];
}

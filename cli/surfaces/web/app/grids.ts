// The grid that the terminals and the chat bar are about. Each tab keeps its own, also over a reload.
import type { Row } from "../../../overview/overview.ts";
import { currentRoute } from "./address.ts";
import { appState } from "./connection.ts";

export interface Grids {
  names: string[];
  /** Undefined if there is none, or if the chosen one has closed. No other takes its place unasked. */
  grid: string | undefined;
  /** The name that was chosen, even if the page knows of no such grid. */
  chosen: string | undefined;
  rows: Row[];
}

export function chooseGrid(name: string): void {
  sessionStorage.setItem("grid", name);
}

export function currentGrids(): Grids {
  const live = appState.agents.filter(({ pane, host }) => pane && !host);
  const names = [...new Set(live.map(({ grid }) => grid))].sort();
  const { view, id } = currentRoute();
  // With every grid closed, the next to open can be mistaken for no other.
  if (appState.setting.checkout && names.length === 0) sessionStorage.removeItem("grid");
  const chosen = (view === "terminals" ? id : undefined) ?? sessionStorage.getItem("grid") ??
    names.find((name) => name === appState.setting.project) ?? names[0];
  const grid = names.find((name) => name === chosen);
  if (grid !== undefined) chooseGrid(grid);
  return {
    names,
    grid,
    chosen,
    rows: live.filter((row) => row.grid === grid).sort((a, b) => (a.index ?? 0) - (b.index ?? 0)),
  };
}

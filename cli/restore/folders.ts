import type { Context } from "../platform/context.ts";
import { statOf } from "../platform/files.ts";
import { rowFormat } from "../platform/tmux/client.ts";
import { OPTION } from "../terminal/panes/options.ts";
import type { SavedGrid } from "./saved_grid.ts";

const FOLDERS = rowFormat({ id: OPTION.id, cwd: "pane_current_path" });

/** A shell is saved with the folder that it has moved to. Anything else comes back where it was started. */
export async function withCurrentFolders(context: Context, grid: SavedGrid): Promise<SavedGrid> {
  if (!grid.panes.some(({ kind }) => kind === "shell")) return grid;
  const folders = new Map((await context.tmux.list(["list-panes", "-a"], FOLDERS)).map(({ id, cwd }) => [id, cwd]));
  const panes = grid.panes.map((pane) => {
    const cwd = pane.kind === "shell" && folders.get(pane.id ?? "");
    return cwd && statOf(cwd) ? { ...pane, cwd } : pane;
  });
  return { ...grid, panes };
}

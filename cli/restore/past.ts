// Records grids that have closed or crashed, so that they can be restored without having been saved.
import { type Context, onServer } from "../platform/context.ts";
import { modifiedAt, readText, statOf, unlessMissing } from "../platform/files.ts";
import { newId } from "../platform/ids.ts";
import { rowFormat } from "../platform/tmux/client.ts";
import { type Arrangement, forgetArrangement } from "../terminal/panes/arrangements.ts";
import { listPanes, type Pane } from "../terminal/panes/listing.ts";
import { loadAgents } from "../terminal/panes/records.ts";
import { SERVER } from "../terminal/panes/rows.ts";
import { savedPaneOf } from "./agent_pane.ts";
import { withCurrentFolders } from "./folders.ts";
import { type SavedGrid, savedGridOf, savedLiveGrid } from "./saved_grid.ts";

/** How many grids are kept that were closed on purpose or have been restored. */
const KEPT_COUNT = 100;
/** Panes that closed within this time of the grid's last pane count as closed with it. */
const TOGETHER_MS = 60_000;
const SERVERS = rowFormat({ server: `?pid,${SERVER},` });

export interface PastGrid {
  id: string;
  grid_id: string;
  cause: "crash" | "cleared" | "closed";
  ended_at: number;
  restored_at: number | null;
  grid: SavedGrid;
}

interface GridRow {
  id: string;
  socket: string;
  server: string;
  arrangement: string;
  recorded_at: number;
}

function remember({ store }: Context, past: Omit<PastGrid, "id" | "restored_at">): void {
  store.run(
    "INSERT INTO past_grids (id, grid_id, cause, ended_at, saved) VALUES (?, ?, ?, ?, ?)",
    newId(8),
    past.grid_id,
    past.cause,
    past.ended_at,
    JSON.stringify(past.grid),
  );
  store.run(
    `DELETE FROM past_grids WHERE id IN (SELECT id FROM past_grids WHERE cause != 'crash' OR restored_at IS NOT NULL
      ORDER BY ended_at DESC LIMIT -1 OFFSET ?)`,
    KEPT_COUNT,
  );
}

/** Records panes that are about to be closed. */
export async function rememberCleared(context: Context, closing: readonly Pane[]): Promise<void> {
  const endedAt = Date.now();
  for (const [id, panes] of Map.groupBy(closing, ({ record }) => record.grid.id)) {
    if (panes.every(({ record }) => record.program.traits.isLeftover && !record.manual)) continue;
    const grid = await withCurrentFolders(context, savedLiveGrid(context, panes, savedPaneOf));
    remember(context, { grid_id: id, cause: "cleared", ended_at: endedAt, grid });
  }
  // Should the last of a grid's panes be among them, the grid must not be taken for lost as well.
  for (const id of new Set(closing.map(({ record }) => record.grid.id))) forgetArrangement(context.store, id);
}

/** Identifies the run of the tmux server at a socket; undefined if none is running. */
async function serverAt(context: Context, socket: string): Promise<string | undefined> {
  if (!statOf(socket)) return undefined;
  return (await onServer(context, socket).tmux.list(["list-sessions"], SERVERS))[0]?.server;
}

function recordEnded(context: Context, row: GridRow, isServerAlive: boolean): void {
  const { state, store } = context;
  const { layout, panes: arranged } = JSON.parse(row.arrangement) as Arrangement;
  const all = arranged.filter(({ id }) =>
    !store.get("SELECT 1 FROM agents WHERE id = ? AND removed_at IS NOT NULL", id)
  );
  const open = isServerAlive ? [] : all.filter(({ id }) => !statOf(state.closedFile(id)));
  const closedAt = ({ id }: { id: string }): number => modifiedAt(state.closedFile(id)) || Date.now();
  const lastClosedAt = Math.max(...all.map(closedAt));
  const panes = open.length > 0 ? open : all.filter((pane) => lastClosedAt - closedAt(pane) < TOGETHER_MS);
  const records = loadAgents(store, panes.map(({ id }) => id));
  const file = state.layoutFile(row.id);
  const layouts = [...(modifiedAt(file) > row.recorded_at ? [readText(file)?.trim() ?? ""] : []), layout];
  const traces = panes.flatMap(({ id }) => [state.outputLog(id), state.closedFile(id)]);
  store.transaction(() => {
    const sql = "UPDATE grids SET arrangement = NULL, recorded_at = ? WHERE id = ? AND recorded_at = ?";
    if (store.run(sql, Date.now(), row.id, row.recorded_at).changes === 0) return;
    if (records.values().every(({ program, manual }) => program.traits.isLeftover && !manual)) return;
    remember(context, {
      grid_id: row.id,
      cause: open.length > 0 ? "crash" : "closed",
      ended_at: Math.max(row.recorded_at, ...traces.map(modifiedAt)),
      grid: savedGridOf(context, { layouts, panes }, records, savedPaneOf),
    });
  });
  unlessMissing(() => Deno.removeSync(file));
}

/** Records the grids that have ended since the last call, and returns every past grid, newest first. */
export async function pastGrids(context: Context): Promise<PastGrid[]> {
  const { store, tmux } = context;
  const recorded = store.all<GridRow>("SELECT * FROM grids WHERE arrangement IS NOT NULL");
  const live = new Set((await listPanes(context)).map(({ record }) => record.grid.id));
  for (const [socket, rows] of Map.groupBy(recorded.filter(({ id }) => !live.has(id)), ({ socket }) => socket)) {
    const server = await serverAt(context, socket);
    // Grids of another server that is still running are left to commands on that server.
    for (const row of rows.filter((row) => socket === tmux.socket || row.server !== server)) {
      recordEnded(context, row, row.server === server);
    }
  }
  return store.all<Omit<PastGrid, "grid"> & { saved: string }>(
    "SELECT * FROM past_grids ORDER BY ended_at DESC, rowid DESC",
  )
    .map(({ saved, ...past }) => ({ ...past, grid: JSON.parse(saved) as SavedGrid }));
}

export function markRestored({ store }: Context, { id }: PastGrid): void {
  store.run("UPDATE past_grids SET restored_at = ? WHERE id = ?", Date.now(), id);
}

/** Whether its conversations are all open again or, if it had none, a grid just like it is. */
export function isLive(context: Context, { grid, grid_id }: PastGrid, allPanes: readonly Pane[]): boolean {
  const conversations = grid.panes.filter((pane) => pane.has_messages).flatMap((pane) => pane.conversation ?? []);
  if (conversations.length > 0) {
    return conversations.every((id) => allPanes.some(({ record }) => record.conversation === id));
  }
  const sameNamed = allPanes.filter(({ record }) => record.grid.name === grid.name && record.grid.id !== grid_id);
  const outline = ({ panes }: SavedGrid): string =>
    JSON.stringify(panes.map(({ label, command, cwd }) => [label, command, cwd]));
  return sameNamed.length > 0 && outline(savedLiveGrid(context, sameNamed, savedPaneOf)) === outline(grid);
}

/** The grids for `restore --last`: those lost in a crash, or else the last to be closed. Oldest first. */
export function lastLost(context: Context, past: readonly PastGrid[], allPanes: readonly Pane[]): PastGrid[] {
  const isGone = (one: PastGrid): boolean => one.restored_at === null && !isLive(context, one, allPanes);
  const isSameGrid = (a: PastGrid, b: PastGrid): boolean =>
    a.grid.name === b.grid.name && a.grid.project === b.grid.project;
  // Only the newest crash of each grid counts. An older one can still be restored by its id.
  const crashed = past.filter((one) => one.cause === "crash")
    .filter((one, at, all) => isGone(one) && !all.slice(0, at).some((newer) => isSameGrid(newer, one)));
  return (crashed.length > 0 ? crashed : past.filter((one) => one.ended_at === past[0]?.ended_at && isGone(one)))
    .reverse();
}

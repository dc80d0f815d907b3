// The rows behind a run's dealings with its remote.
import { addItem } from "../../board/changes.ts";
import { type Board, type Item, PRIORITIES } from "../../board/items.ts";
import type { Change } from "../policy/state.ts";
import type { Run } from "../runs.ts";
import { resumed } from "./pace.ts";
import type { Gathered, RemoteState } from "./state.ts";

interface Place {
  board: Board;
  run: Run;
}

/** It goes by the run's base, so a later run on the same branch knows what has gone back already. */
export function remoteStateOf({ board: { store, project }, run }: Place): RemoteState {
  const sql = "SELECT state FROM dispatch_remotes WHERE project = ? AND base = ?";
  return JSON.parse(store.get<{ state: string }>(sql, project, run.settings.base)?.state ?? "{}");
}

export function changeRemoteState(place: Place, change: RemoteState): void {
  const { board: { store, project }, run } = place;
  const state = JSON.stringify({ ...remoteStateOf(place), ...change });
  store.run("INSERT OR REPLACE INTO dispatch_remotes VALUES (?, ?, ?)", project, run.settings.base, state);
}

export function changeGathered(place: Place, change: Gathered): void {
  changeRemoteState(place, { gathered: { ...remoteStateOf(place).gathered, ...change } });
}

/** Whoever takes a run up may have mended a login, and wants to know what has happened meanwhile. */
export function forgetRemote(place: Place, isNewRun: boolean): void {
  const { run: { settings, awake_ms } } = place;
  if (!settings.remote && settings.label === undefined) return;
  const { gathered = {}, outage } = remoteStateOf(place);
  changeRemoteState(place, {
    outage: outage?.fault === "rate_limited" && outage.until > Date.now() ? { ...outage, since: awake_ms } : undefined,
    issues: undefined,
    gathered: { ...gathered, ...resumed(gathered, awake_ms, isNewRun), isCurrent: false },
  });
}

export function addFeedbackTask(
  place: Place,
  { merges, isForComments, ...text }: NonNullable<Change["addTask"]>,
): Item {
  const item = addItem(place.board, { kind: "task", ...text, priority: PRIORITIES.indexOf("urgent") });
  const { fixes = [], forComments = [] } = remoteStateOf(place).gathered ?? {};
  changeGathered(place, {
    fixes: [...fixes, item.id],
    ...(isForComments && { forComments: [...forComments, item.id] }),
    ...(merges && { merging: { task: item.id, commit: merges } }),
  });
  return item;
}

/** The tasks that wait only for these, whose requests are open. The most pressing first. */
export function readyOnTopOf({ store, project }: Board, open: readonly string[]): Item[] {
  if (open.length === 0) return [];
  return store.all(
    `SELECT item.* FROM task_links INDEXED BY task_links_by_need
       JOIN board_items AS item ON item.project = task_links.project AND item.id = task
     WHERE task_links.project = ? AND needs IN (SELECT value FROM json_each(?)) AND item.state = 'todo'
     GROUP BY item.id HAVING count(*) = item.waits ORDER BY item.priority, item.number`,
    project,
    JSON.stringify(open),
  );
}

// What tmux says of every pane. The command line asks for it before it has loaded a command, so this imports little.
import type { Context } from "../../platform/context.ts";
import { abortable } from "../../platform/time.ts";
import { rowFormat } from "../../platform/tmux/client.ts";
import { OPTION } from "./options.ts";

export const SERVER = "#{pid}:#{start_time}";

// tmux looks each variable up afresh for each pane, so this holds only what every command needs.
const ROWS = rowFormat({
  ...OPTION,
  pane: "pane_id",
  ref: "session_name}:#{window_index}.#{pane_index",
  window: "window_id",
  // Values that are the same for a whole window are requested only for its active pane.
  active: `?pane_active,${SERVER} #{window_layout},`,
  pid: "pane_pid",
  dead: "?pane_dead,#{pane_dead_status}/#{pane_dead_signal},",
});

type Rows = ReturnType<typeof ROWS.parse>;

/** A prefetched listing that is older than this is discarded. */
const PREFETCH_MAX_AGE_MS = 100;
const prefetches = new WeakMap<Context, { at: number; rows: Promise<Rows> }>();

/** The listing that each server is making for this process. */
const underWay = new Map<string, Promise<Rows>>();

/** Callers that come during one listing share the next, which began after they asked. */
export async function listRows({ tmux, signal }: Context): Promise<Rows> {
  const earlier = underWay.get(tmux.socket);
  if (earlier) await abortable(earlier.catch(() => {}), signal);
  const list = (): Promise<Rows> => tmux.list(["list-panes", "-a"], ROWS);
  const next = earlier && underWay.get(tmux.socket);
  // It fails too if the caller that began it gives up.
  if (next) return await abortable(next, signal).catch(list);
  const own = list().finally(() => underWay.delete(tmux.socket));
  underWay.set(tmux.socket, own);
  return await own;
}

/** Has tmux list the panes for the next `listPanes` while the caller is still loading its code. */
export function startListing(context: Context): void {
  const rows = listRows(context);
  // The error is reported by `listPanes`, which may never be called. This prevents an unhandled rejection.
  rows.catch(() => {});
  prefetches.set(context, { at: Date.now(), rows });
}

/** The rows that `startListing` asked for, if they are still fresh, and when that was. */
export function latestRows(context: Context): { at: number; rows: Promise<Rows> } {
  const prefetch = prefetches.get(context);
  prefetches.delete(context);
  return prefetch && Date.now() - prefetch.at < PREFETCH_MAX_AGE_MS
    ? prefetch
    : { at: Date.now(), rows: listRows(context) };
}

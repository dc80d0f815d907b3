import type { Context } from "../../platform/context.ts";
import { abortable } from "../../platform/time.ts";
import { rowFormat } from "../../platform/tmux/client.ts";
import { allOf, type Command, equals, when } from "../../platform/tmux/syntax.ts";
import { OPTION } from "./options.ts";
import { type AgentRecord, loadAgents } from "./records.ts";

/** A live pane that agentgrid made. */
export interface Pane {
  /** tmux's id, such as `%3`. It is reused after a server restart; `record.id` is not. */
  id: string;
  record: AgentRecord;
  /** Its position in its grid, from 1. */
  index: number;
  ref: string;
  window: string;
  /** Its window's layout, as tmux writes it. */
  layout: string;
  /** Identifies this run of the tmux server. */
  server: string;
  listedAt: number;
  isActive: boolean;
  pid: number;
  label: string;
  /** The values of its tmux options when it was listed. Empty means unset. */
  published: Record<Exclude<keyof typeof OPTION, "id" | "label">, string>;
  /** Set where the user's `remain-on-exit` keeps a pane whose last process has ended. */
  deadStatus: number | undefined;
}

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

/** The `dead` field of a pane for which tmux has neither an exit code nor a signal. */
const UNEXPLAINED = "/";
const SIGKILL = 9;

/** tmux 3.2 does not say which signal it was, and on some systems later versions give only its name. */
function deadStatusOf(dead: string): number {
  const [code, signal] = dead.split("/");
  return code ? Number(code) : 128 + (Number(signal) || SIGKILL);
}

/** A prefetched listing that is older than this is discarded. */
const PREFETCH_MAX_AGE_MS = 100;
const prefetches = new WeakMap<Context, { at: number; rows: Promise<Rows> }>();

/** The listing that each server is making for this process. */
const underWay = new Map<string, Promise<Rows>>();

/** Callers that come during one listing share the next, which began after they asked. */
async function listRows({ tmux, signal }: Context): Promise<Rows> {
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

/** Every pane of ours on the server, in one tmux call, grid by grid and row by row. */
export async function listPanes(context: Context): Promise<Pane[]> {
  const prefetch = prefetches.get(context);
  prefetches.delete(context);
  const isFresh = prefetch && Date.now() - prefetch.at < PREFETCH_MAX_AGE_MS;
  const listedAt = isFresh ? prefetch.at : Date.now();
  let listed = await (isFresh ? prefetch.rows : listRows(context));
  if (listed.some((row) => row.id && row.dead === UNEXPLAINED)) {
    // tmux can miss the end of a pane's process. It collects the exit code when its next child ends.
    await context.tmux.run([["run-shell", "true"]]);
    listed = await listRows(context);
  }
  // A window that is linked into several sessions is listed once for each.
  const rows = [...new Map(listed.filter((row) => row.id).map((row) => [row.pane, row])).values()];
  if (rows.length === 0) return [];

  const records = loadAgents(context.store, rows.map((row) => row.id));
  const windows = new Map(
    listed.filter(({ active }) => active).map(({ window, active }) => [window, active.split(" ")]),
  );
  const counts = new Map<string, number>();
  return rows.flatMap((row) => {
    const record = records.get(row.id);
    if (!record) return [];
    const index = (counts.get(record.grid.id) ?? 0) + 1;
    counts.set(record.grid.id, index);
    const [server = "", layout = ""] = windows.get(row.window) ?? [];
    return {
      id: row.pane,
      record,
      index,
      ref: row.ref,
      window: row.window,
      layout,
      server,
      listedAt,
      isActive: row.active !== "",
      pid: Number(row.pid),
      label: row.label,
      published: row,
      deadStatus: row.dead ? deadStatusOf(row.dead) : undefined,
    };
  });
}

/** Runs commands only if the pane is still there, still this agent's, and meets the conditions. */
export function onPane(pane: Pane, commands: readonly Command[], ...conditions: string[]): Command {
  return when(pane.id, allOf(equals(OPTION.id, pane.record.id), ...conditions), commands);
}

/** From when its agent is told to end until it is started again. */
export function isAsleep({ published: { sleep, exit } }: Pane): boolean {
  return sleep !== "" && sleep !== "able" && !exit;
}

/** The id and time of the last paste into a pane. */
export function lastPaste(pane: Pane): { id: string; at: number } {
  const [id = "", at] = pane.published.pasted.split(" ");
  return { id, at: Number(at ?? 0) };
}

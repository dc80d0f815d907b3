import type { Context } from "../../platform/context.ts";
import { allOf, type Command, equals, when } from "../../platform/tmux/syntax.ts";
import { OPTION } from "./options.ts";
import { type AgentRecord, loadAgents } from "./records.ts";
import { latestRows, listRows } from "./rows.ts";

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

/** The `dead` field of a pane for which tmux has neither an exit code nor a signal. */
const UNEXPLAINED = "/";
const SIGKILL = 9;

/** tmux 3.2 does not say which signal it was, and on some systems later versions give only its name. */
function deadStatusOf(dead: string): number {
  const [code, signal] = dead.split("/");
  return code ? Number(code) : 128 + (Number(signal) || SIGKILL);
}

/** Every pane of ours on the server, in one tmux call, grid by grid and row by row. */
export async function listPanes(context: Context): Promise<Pane[]> {
  const { at: listedAt, rows: latest } = latestRows(context);
  let listed = await latest;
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

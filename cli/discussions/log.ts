// The stored events of discussions.
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { isSameProject } from "../platform/projects.ts";
import type { Store } from "../platform/store/store.ts";
import { requireMayCrossProjects } from "../terminal/leads/guards.ts";
import type { Event, State } from "./state.ts";

export interface Discussion {
  id: string;
  state: State;
  project: string;
  /** The tmux server of its grid; null if `discuss start` did not open it. */
  socket: string | null;
}

/** An event, with its position in the log and the number of messages up to and including it. */
export type LoggedEvent = Event & { position: number; seq: number };

type Row = Omit<Discussion, "state"> & { state: string };

function parsed(row: Row): Discussion {
  return { ...row, state: JSON.parse(row.state) };
}

/** The latest first. */
export function allDiscussions(store: Store): Discussion[] {
  return store.all<Row>("SELECT * FROM discussions ORDER BY state ->> 'updatedAt' DESC").map(parsed);
}

/** The discussions of the project that `folder` is in, the latest first. */
export function discussionsAt(store: Store, folder: string): Discussion[] {
  const all = allDiscussions(store);
  const own = [...new Set(all.map(({ project }) => project))].filter((project) => isSameProject(project, folder));
  return all.filter(({ project }) => own.includes(project));
}

export function findDiscussion(store: Store, id: string): Discussion | undefined {
  const row = store.get<Row>("SELECT * FROM discussions WHERE id = ?", id.trim());
  return row && parsed(row);
}

export function requireDiscussion(store: Store, id: string): Discussion {
  const found = findDiscussion(store, id);
  if (found) return found;
  throw new AgentgridError("unknown_discussion", `There is no discussion "${id.slice(0, 100)}"`, {
    hint: "See: agentgrid discuss list",
  });
}

/** Whether the caller is in its project, or in one of its panes. */
export function isWithin({ cwd, env }: Context, { id, project }: Discussion): boolean {
  return env.AGENTGRID_DISCUSSION === id || isSameProject(project, cwd);
}

/** The discussion that a caller names. An agent does not get another project's. */
export async function requireAccessibleDiscussion(context: Context, id: string): Promise<Discussion> {
  const discussion = requireDiscussion(context.store, id);
  if (isWithin(context, discussion)) return discussion;
  await requireMayCrossProjects(context, `"${discussion.id}" is another project's discussion`, "Check the id.");
  return discussion;
}

/** Call this in a transaction. `discussion.state` is the state after the event. */
export function appendEvent(
  store: Store,
  { id, state, project, socket }: Discussion,
  event: Event,
  request: string | null = null,
): void {
  store.run(
    "INSERT INTO discussions VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET state = excluded.state",
    id,
    JSON.stringify(state),
    project,
    socket,
  );
  store.run(
    "INSERT INTO discussion_events VALUES (?, ?, ?, ?, ?)",
    id,
    state.position,
    state.messages,
    request,
    JSON.stringify(event),
  );
}

const PAGE = 200;

/** The events after a position, up to where the discussion stood when it was read. */
export function* eventsOf(store: Store, { id, state }: Discussion, after = 0): Generator<LoggedEvent> {
  const sql =
    "SELECT position, messages, event FROM discussion_events WHERE discussion = ? AND position > ? AND position <= ? ORDER BY position";
  for (let from = after; from < state.position; from += PAGE) {
    const rows = store.all<{ position: number; messages: number; event: string }>(
      sql,
      id,
      from,
      Math.min(from + PAGE, state.position),
    );
    for (const { position, messages, event } of rows) yield { ...JSON.parse(event), position, seq: messages };
  }
}

export function positionOfMessage(store: Store, { id, state }: Discussion, seq: number): number {
  const sql =
    "SELECT position FROM discussion_events WHERE discussion = ?1 AND position >= ?2 AND messages >= ?2 ORDER BY position LIMIT 1";
  return seq === 0 ? 0 : store.get<{ position: number }>(sql, id, seq)?.position ?? state.position;
}

/** The number of the message that a request id has posted. */
export function messageOfRequest(store: Store, { id }: Discussion, request: string): number | undefined {
  return store.get<{ messages: number }>(
    "SELECT messages FROM discussion_events WHERE discussion = ? AND request = ?",
    id,
    request,
  )?.messages;
}

export interface Reader {
  /** The last event that it has been told of. */
  position: number;
  /** The MCP server that it last called through. */
  pid: number | null;
}

export function readerOf(store: Store, { id }: Discussion, participant: string): Reader {
  const sql = "SELECT position, pid FROM discussion_readers WHERE discussion = ? AND participant = ?";
  return store.get<Reader>(sql, id, participant) ?? { position: 0, pid: null };
}

export function noteReader(
  store: Store,
  { id }: Discussion,
  participant: string,
  { position = 0, pid = null }: Partial<Reader>,
): void {
  store.run(
    `INSERT INTO discussion_readers VALUES (?, ?, ?, ?)
      ON CONFLICT DO UPDATE SET position = max(position, excluded.position), pid = coalesce(excluded.pid, pid)`,
    id,
    participant,
    position,
    pid,
  );
}

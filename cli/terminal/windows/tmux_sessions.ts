import type { Context } from "../../platform/context.ts";
import { namesIn, statOf } from "../../platform/files.ts";
import { lock } from "../../platform/locks.ts";
import { PRINTED_BEFORE, rowFormat } from "../../platform/tmux/client.ts";
import type { Command } from "../../platform/tmux/syntax.ts";
import { checkName } from "../panes/labels.ts";
import { markRemoved } from "../panes/records.ts";
import type { Size } from "./layout.ts";

export interface Session {
  id: string;
  name: string;
  /** The room that its clients give a window; undefined while none is attached. */
  clientSize: Size | undefined;
}

const SESSIONS = rowFormat({ id: "session_id", name: "session_name", panes: "W:#{P:#{pane_id} }" });
const CLIENTS = rowFormat({
  sessions: PRINTED_BEFORE,
  session: "session_id",
  width: "client_width",
  height: "client_height",
  status: "status",
  activity: "client_activity",
});

/** A name that tmux stores as it stands. It would change `.` and `:`, and escape `$` and `\`. */
export function sessionName(context: Context, requested?: string): string {
  return checkName(requested ?? (context.env.AGENTGRID_SESSION || "agentgrid"), "session name").replace(
    /[.:$\\]/g,
    "_",
  );
}

/** Serialises launches, so that two never create the same session or take the same name. */
export function lockLaunches({ state, signal }: Context): Promise<Disposable> {
  state.create();
  return lock(state.lockFile("launch"), signal);
}

/** The caller's own session, or else the one with the name. */
export async function findSession(
  context: Context,
  wanted: { name: string; prefersCaller: boolean },
): Promise<Session | undefined> {
  const { tmux } = context;
  const listed = await tmux.ask([["list-sessions", "-F", SESSIONS.format], ["list-clients", "-F", CLIENTS.format]]);
  const [sessions, clients] = [SESSIONS.parse(listed), CLIENTS.parse(listed)];
  const own = sessions.find(({ panes }) =>
    wanted.prefersCaller && panes.split(" ").includes(tmux.callerPane ?? "none")
  );
  const session = own ?? sessions.find(({ name }) => name === wanted.name);
  if (!session) return undefined;
  const [client] = clients.filter((client) => client.session === session.id && Number(client.height) > 0)
    .sort((a, b) => Number(b.activity) - Number(a.activity));
  const statusLines = client?.status === "off" ? 0 : Number(client?.status) || 1;
  const clientSize = client && { width: Number(client.width), height: Number(client.height) - statusLines };
  return { id: session.id, name: session.name, clientSize };
}

/** Run after `new-session`, so that the user's `destroy-unattached` does not end a session that has no client yet. */
export function keepSession(name: string): Command {
  return ["set", "-t", `=${name}:`, "destroy-unattached", "off"];
}

/** Ends the panes that still wait for their script, because the command that made them was killed. */
export async function endAbandonedStarts(context: Context): Promise<void> {
  const { state, store } = context;
  using _lock = await lockLaunches(context);
  for (const id of namesIn(state.agentFolder("")).filter((id) => statOf(state.startFifo(id))?.isFifo)) {
    markRemoved(store, [id]);
    // Opening for both reading and writing never blocks, and closing gives the pane's shell an empty script.
    using _fifo = Deno.openSync(state.startFifo(id), { read: true, write: true });
    Deno.removeSync(state.agentFolder(id), { recursive: true });
  }
}

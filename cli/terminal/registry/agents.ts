// Every agent that has been started and not removed, whether or not it still has a pane.
import { type Context, onServer } from "../../platform/context.ts";
import { EXIT } from "../../platform/errors.ts";
import { modifiedAt, readText, statOf } from "../../platform/files.ts";
import { isLocked, lock } from "../../platform/locks.ts";
import { isWithin } from "../../platform/paths.ts";
import { ProcessTable } from "../../platform/processes/table.ts";
import { allWorktrees, type Worktree } from "../../platform/worktree_records.ts";
import { listPanes, type Pane } from "../panes/listing.ts";
import { type AgentRecord, currentProgramOf, loadAgents } from "../panes/records.ts";
import { deriveStatus } from "../status/derive.ts";
import type { PaneObservation } from "../status/observation.ts";
import { inspect } from "../status/observe.ts";
import type { Status } from "../status/statuses.ts";

/** What is known of an agent without looking at its screen, its processes or its history. */
export interface AgentEntry {
  record: AgentRecord;
  label: string;
  /** Present while it has a pane on this tmux server. */
  pane?: Pane | undefined;
  worktree: Worktree | undefined;
  /** The ids that it has had, through restores and resumes, oldest first and its own last. */
  ids: string[];
}

export interface AgentInfo extends AgentEntry {
  /** Present while it has a pane on this tmux server. */
  observation?: PaneObservation | undefined;
  status: Status;
  reason: string | null;
  exitCode: number | null;
  since: number;
  /** Null while it lives. */
  endedAt: number | null;
}

type AgentState = Pick<AgentInfo, "status" | "reason" | "exitCode" | "since" | "endedAt">;

/** The status of each agent that is on another tmux server, by id. */
export async function statusesElsewhere(context: Context): Promise<Map<string, Status>> {
  const sockets = context.store.all<{ socket: string }>(
    "SELECT DISTINCT socket FROM grids WHERE socket != ?",
    context.tmux.socket,
  );
  const panes = await Promise.all(
    sockets.filter(({ socket }) => statOf(socket)).map(({ socket }) => listPanes(onServer(context, socket))),
  );
  return new Map(panes.flat().map(({ record, published }) => [record.id, published.status as Status]));
}

function stateOfGone({ state }: Context, { id, createdAt, manual, program }: AgentRecord): AgentState {
  const { isHeadless, remote } = program.traits;
  if (remote && !statOf(state.exitFile(id))) {
    return { status: "running", reason: `it is on ${remote.pool}`, exitCode: null, since: createdAt, endedAt: null };
  }
  if (isHeadless && statOf(state.runningLock(id)) && isLocked(state.runningLock(id))) {
    return { status: "running", reason: "it has no pane", exitCode: null, since: createdAt, endedAt: null };
  }
  const exit = manual ? undefined : readText(state.exitFile(id))?.trim();
  const closedAt = modifiedAt(state.closedFile(id));
  const endedAt = exit
    ? modifiedAt(state.exitFile(id))
    : Math.max(closedAt, modifiedAt(state.outputLog(id)), createdAt);
  const { status, reason, exitCode } = exit ? deriveStatus({ kind: "exit", code: Number(exit) }) : {
    status: "killed" as const,
    reason: isHeadless ? "its turn was cut short" : closedAt ? "its pane was closed" : "its pane is gone",
    exitCode: EXIT.killed,
  };
  return { status, reason, exitCode, since: endedAt, endedAt };
}

/** The agents of `panes` in that order, then the rest, the newest first. `only` limits it to those ids. */
export function agentEntriesOf(
  { store }: Context,
  panes: readonly Pane[],
  elsewhere: ReadonlyMap<string, Status>,
  only?: readonly string[],
): AgentEntry[] {
  const seen = new Set(panes.map(({ record }) => record.id));
  const rows = store.all<{ id: string; label: string }>(
    `SELECT id, label FROM agents WHERE removed_at IS NULL ${only ? "AND id IN (SELECT value FROM json_each(?))" : ""}`,
    ...(only ? [JSON.stringify(only)] : []),
  );
  const unseen = rows.filter(({ id }) => !seen.has(id));
  const gone = loadAgents(store, unseen.map(({ id }) => id));
  const worktrees = allWorktrees(store);

  function idsOf(record: AgentRecord): string[] {
    const ids = [record.id];
    for (let earlier: AgentRecord | undefined = record; (earlier = gone.get(earlier.program.traits.follows ?? ""));) {
      if (elsewhere.has(earlier.id) || ids.includes(earlier.id)) break;
      ids.unshift(earlier.id);
    }
    return ids;
  }
  function entry(record: AgentRecord, label: string, pane?: Pane): AgentEntry {
    const folders = [currentProgramOf(record).cwd, record.program.cwd];
    const worktree = worktrees.find(({ path }) => folders.some((folder) => isWithin(folder, path)));
    return { record, label, pane, worktree, ids: idsOf(record) };
  }

  const others = unseen.map(({ id, label }) => entry(gone.get(id) as AgentRecord, label));
  const all = [
    ...panes.map((pane) => entry(pane.record, pane.label, pane)),
    ...others.sort((a, b) => b.record.createdAt - a.record.createdAt),
  ];
  const followed = new Set(all.flatMap(({ ids }) => ids.slice(0, -1)));
  return all.filter(({ record }) => !followed.has(record.id));
}

/** Live agents in the order of `observations`, then the rest, the last to end first. `only` limits it to those ids. */
export function agentInfosOf(
  context: Context,
  observations: readonly PaneObservation[],
  elsewhere: ReadonlyMap<string, Status>,
  only?: readonly string[],
): AgentInfo[] {
  const byPane = new Map(observations.map((observation) => [observation.pane, observation]));
  const agents = agentEntriesOf(context, [...byPane.keys()], elsewhere, only).map((entry): AgentInfo => {
    const { record, pane } = entry;
    const observation = pane && byPane.get(pane);
    if (observation) {
      const { status, reason, exitCode, since, foreground } = observation;
      const endedAt = foreground.kind === "exit" ? modifiedAt(context.state.exitFile(record.id)) || since : null;
      return { ...entry, observation, status, reason, exitCode, since, endedAt };
    }
    const status = elsewhere.get(record.id);
    const away = status &&
      { status, reason: "it is on another tmux server", exitCode: null, since: record.createdAt, endedAt: null };
    return { ...entry, ...(away ?? stateOfGone(context, record)) };
  });
  const others = agents.filter(({ pane }) => !pane);
  return [
    ...agents.filter(({ pane }) => pane),
    ...others.sort((a, b) => (b.endedAt ?? Date.now()) - (a.endedAt ?? Date.now())),
  ];
}

/** The shell that `kill` leaves is nobody's agent. */
export function isListed({ record }: AgentEntry): boolean {
  return !record.program.traits.isLeftover || record.manual !== null;
}

/** It changes nothing. */
export async function listAgents(context: Context): Promise<AgentInfo[]> {
  const allPanes = await listPanes(context);
  const [observations, elsewhere] = await Promise.all([
    inspect(context, allPanes, allPanes),
    statusesElsewhere(context),
  ]);
  return agentInfosOf(context, observations, elsewhere);
}

/** An agent that is restored or resumed gets a new id, and its program names the one that it follows. */
const RELATED_IDS = `
  WITH RECURSIVE links AS MATERIALIZED (
    SELECT agents.id, traits ->> 'follows' AS follows FROM agents JOIN programs ON programs.id = program_id
    WHERE removed_at IS NULL AND follows IS NOT NULL
  ), related (id) AS (
    SELECT ?
    UNION SELECT links.id FROM links JOIN related ON follows = related.id
    UNION SELECT follows FROM links JOIN related ON links.id = related.id
  ) SELECT id FROM related`;

/** One agent, by any id that it has had. No other's pane is looked at, and nothing is changed. */
export async function findAgent(context: Context, id: string): Promise<AgentInfo | undefined> {
  const allPanes = await listPanes(context);
  const ids = context.store.all<{ id: string }>(RELATED_IDS, id).map(({ id }) => id);
  const observations = await inspect(context, allPanes.filter(({ record }) => ids.includes(record.id)), allPanes);
  const elsewhere = observations.length > 0 ? new Map() : await statusesElsewhere(context);
  return agentInfosOf(context, observations, elsewhere, ids).find((agent) => agent.ids.includes(id));
}

/** Held from reading the registry to acting on it, by all that remove an agent or start one where another has been. */
export function lockAgents({ state, signal }: Context): Promise<Disposable> {
  state.create();
  return lock(state.lockFile("restore"), signal);
}

/** The agents that work in a worktree, live ones first. */
export function agentsInWorktree(registry: readonly AgentInfo[], { id }: Worktree): AgentInfo[] {
  const worktreeAgents = registry.filter((entry) =>
    entry.worktree?.id === id && (isListed(entry) || entry.observation)
  );
  return worktreeAgents.toSorted((a, b) =>
    Number(a.endedAt !== null || !isListed(a)) - Number(b.endedAt !== null || !isListed(b))
  );
}

/** Whether somebody is at the shell that is left in a finished agent's pane: the caller, or a command. */
export function isInUse({ tmux }: Context, { observation }: AgentInfo): boolean {
  if (!observation) return false;
  const { id, pid } = observation.pane;
  const { source } = new ProcessTable();
  return id === tmux.callerPane || (source.info(pid)?.foregroundGroup ?? pid) !== pid;
}

import type { Allowance } from "../../agents/allowance.ts";
import type { DeclaredRule } from "../../agents/declared.ts";
import type { Marks } from "../../agents/marks.ts";
import type { Mode } from "../../agents/modes.ts";
import type { Environment } from "../../platform/state_folder.ts";
import type { Store } from "../../platform/store/store.ts";
import type { SavedPane, Seat } from "./saved_pane.ts";

export interface GridRecord {
  id: string;
  name: string;
  project: string;
}

/** Optional properties of a program. They are stored as JSON, so the keys must not change. */
export interface Traits {
  /** Set for an agent that is described by a declaration instead of an adapter. */
  declared?: { title: string; rules: readonly DeclaredRule[] };
  /** The names of variables that its command line set. Their values are not stored. */
  variables?: string[];
  /** Its command line as it was given, where that named an agent of config.json which stands for a known one. */
  alias?: string;
  /** The conversation that it was started to resume. */
  resumed?: string;
  /** The conversation that it was started from a copy of, and the folder that this was held in. */
  forked?: { conversation: string; cwd: string };
  /** The mode that it was started in, where its command line does not say. */
  mode?: Mode;
  /** What it may do unasked, whatever its command line and mode say. */
  allow?: Allowance | undefined;
  /** For an agent in the sandbox, whose `settings` lead to its own state there: those that lead to the user's. */
  usersSettings?: Environment;
  /** Set on a placeholder for a pane that could not be restored, so that a later restore can try again. */
  standsFor?: SavedPane;
  /** It is an agent of a `--team` grid, whose dropped files are handled. */
  isTeammate?: boolean;
  /** Set if it takes part in a discussion. */
  seat?: Seat;
  /** The id of the agent that it replaced, by a restore or by `resume`. */
  follows?: string;
  /** It is the shell that remains after a grid is cleared. */
  isLeftover?: boolean;
  /** Its pane is the user's own, which `adopt` has taken in. */
  isAdopted?: boolean;
  /** It runs with no pane, as one process for each turn. */
  isHeadless?: boolean;
  /** It works on a pool, as that job. */
  remote?: { pool: string; job: string; requestId: string };
}

export interface ProgramRecord {
  kind: "agent" | "shell" | "command";
  /** An adapter's name, or else the program's. */
  name: string;
  command: string;
  cwd: string;
  settings: Environment;
  traits: Traits;
}

/** An agent that was started by hand in the pane. The record stays after it exits. */
export interface ManualAgent extends Pick<ProgramRecord, "name" | "command" | "cwd" | "settings"> {
  pid: number;
  hasLeft?: boolean;
}

/** The terminal state parsed from an output log up to `offset`. The inode tells when the log has been rotated. */
export interface ScannedMarks extends Marks {
  inode?: number;
  offset?: number;
  writtenAt?: number;
}

/** A status that a program reported with `agentgrid report`. */
export interface SelfReport {
  status: string;
  reason?: string | undefined;
  at: number;
  /** The shell job that it came from. */
  job?: number | undefined;
}

/** What an agent was last seen doing. `after-turn` is work that outlasts the recorded turn, such as a sub-agent's. */
export interface Progress {
  conversation: string;
  state: "in-turn" | "after-turn" | "at-rest";
  at: number;
}

/** The columns of an agent's record that change while it runs. */
export interface Notes {
  conversation: string | null;
  /** The last conversation in which it was seen to have a turn. */
  spoken_in: string | null;
  /** The folder that its agent works in, if that is not where it was started. */
  moved_to: string | null;
  /** 1 if it has moved to a conversation whose id is unknown. */
  in_doubt: number;
  /** The last change that an alert was given for. */
  alerted: string | null;
  manual: ManualAgent | null;
  marks: ScannedMarks | null;
  report: SelfReport | null;
  progress: Progress | null;
  /** The mode that its screen last showed. */
  mode: Mode | null;
}

export interface AgentRecord extends Notes {
  id: string;
  grid: GridRecord;
  program: ProgramRecord;
  createdAt: number;
  /** How deeply it is nested: 0 if a person started it, 1 if that agent did, and so on. */
  depth: number;
}

/** What runs in the pane, or last did, and where it works. */
export function currentProgramOf({ manual, program, moved_to }: AgentRecord): Omit<ManualAgent, "pid"> {
  const { name, command, cwd, settings } = manual ?? program;
  return { name, command, cwd: moved_to ?? cwd, settings };
}

/** Whether the pane holds or held an agent, and so expects prompts and not shell commands. */
export function isKnownAgent({ program: { kind, traits }, manual }: AgentRecord): boolean {
  return kind === "agent" || manual !== null || traits.declared !== undefined || traits.standsFor?.kind === "agent";
}

export const NO_NOTES: Notes = {
  conversation: null,
  spoken_in: null,
  moved_to: null,
  in_doubt: 0,
  alerted: null,
  manual: null,
  marks: null,
  report: null,
  progress: null,
  mode: null,
};

function insertProgram(store: Store, { kind, name, command, cwd, settings, traits }: ProgramRecord): number {
  const sql = "INSERT INTO programs (kind, name, command, cwd, settings, traits) VALUES (?, ?, ?, ?, ?, ?)";
  return store.run(sql, kind, name, command, cwd, JSON.stringify(settings), JSON.stringify(traits)).id;
}

/** For an agent that is started again under the same id. Its old program's row may be other agents' too. */
export function changeProgram(store: Store, id: string, program: ProgramRecord): void {
  store.run("UPDATE agents SET program_id = ? WHERE id = ?", insertProgram(store, program), id);
}

type NewAgent = Pick<AgentRecord, "id" | "program" | "createdAt" | "conversation" | "spoken_in" | "depth"> & {
  label: string;
};

export function insertAgents(
  store: Store,
  { grid, socket, agents }: { grid: GridRecord; socket: string; agents: readonly NewAgent[] },
): void {
  store.transaction(() => {
    store.run(
      "INSERT OR IGNORE INTO grids (id, name, project, socket, created_at) VALUES (?, ?, ?, ?, ?)",
      grid.id,
      grid.name,
      grid.project,
      socket,
      Date.now(),
    );
    for (const [program, members] of Map.groupBy(agents, (one) => one.program)) {
      const programId = insertProgram(store, program);
      for (const { id, createdAt, conversation, spoken_in, depth, label } of members) {
        // A worktree's first agent has its id, and so takes the row of a removed one when that worktree is made again.
        const wasRemoved = store.get("SELECT 1 FROM agents WHERE id = ? AND removed_at IS NOT NULL", id);
        store.run(
          `${
            wasRemoved ? "REPLACE" : "INSERT"
          } INTO agents (id, grid_id, program_id, created_at, conversation, spoken_in, depth, label)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
          id,
          grid.id,
          programId,
          createdAt,
          conversation,
          spoken_in,
          depth,
          label,
        );
      }
    }
  });
}

export function markRemoved(store: Store, ids: readonly string[]): void {
  const sql = "UPDATE agents SET removed_at = ? WHERE id IN (SELECT value FROM json_each(?))";
  store.run(sql, Date.now(), JSON.stringify(ids));
}

/** Resets the start time of an agent whose launch was delayed, so that its start-up is timed from now. */
export function markStarted(store: Store, id: string): void {
  store.run("UPDATE agents SET created_at = ? WHERE id = ?", Date.now(), id);
}

// One JSON text crosses from SQLite far faster than a row of many columns for each agent.
const AGENTS_AS_JSON = `
  SELECT json_group_array(json_object(
    'id', agents.id, 'createdAt', agents.created_at, 'conversation', conversation, 'spoken_in', spoken_in,
    'depth', depth, 'in_doubt', in_doubt, 'moved_to', moved_to, 'alerted', alerted,
    'manual', json(manual), 'marks', json(marks), 'report', json(report), 'progress', json(progress), 'mode', mode,
    'grid', json_object('id', grids.id, 'name', grids.name, 'project', project),
    'program', json_object(
      'kind', kind, 'name', programs.name, 'command', command, 'cwd', cwd, 'settings', json(settings),
      'traits', json(traits))
  )) AS agents
  FROM agents JOIN grids ON grids.id = grid_id JOIN programs ON programs.id = program_id
  WHERE agents.id IN (SELECT value FROM json_each(?))`;

export function loadAgents(store: Store, ids: readonly string[]): Map<string, AgentRecord> {
  const row = store.get<{ agents: string }>(AGENTS_AS_JSON, JSON.stringify(ids));
  return new Map((JSON.parse(row?.agents ?? "[]") as AgentRecord[]).map((agent) => [agent.id, agent]));
}

export function saveNotes(store: Store, agent: AgentRecord, notes: Partial<Notes>): void {
  for (const [column, value] of Object.entries(notes)) {
    const stored = value !== null && typeof value === "object" ? JSON.stringify(value) : value;
    store.run(`UPDATE agents SET ${column} = ? WHERE id = ?`, stored, agent.id);
  }
  Object.assign(agent, notes);
}

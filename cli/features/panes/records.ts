import type { Marks } from "../../agents/marks.ts";
import type { Environment } from "../../platform/state_folder.ts";
import type { Store } from "../../platform/store/store.ts";

export interface GridRecord {
  id: string;
  name: string;
  project: string;
}

export interface ProgramRecord {
  kind: "agent" | "shell" | "command";
  /** An adapter's name, or else the program's. */
  name: string;
  command: string;
  cwd: string;
  settings: Environment;
}

/** An agent that was started by hand in the pane. The record stays after it exits. */
export interface Guest {
  name: string;
  pid: number;
}

/** The marks in an output log up to `offset`. The inode tells when the log has been rotated. */
export interface ScannedMarks extends Marks {
  inode?: number;
  offset?: number;
}

/** What a program said of itself with `agentgrid report`. */
export interface SelfReport {
  status: string;
  reason?: string | undefined;
  at: number;
  /** The shell job that it came from. */
  job?: number | undefined;
}

/** What we learn about a pane as it lives. */
export interface Notes {
  conversation: string | null;
  /** The last conversation in which it was seen to have a turn. */
  spoken_in: string | null;
  guest: Guest | null;
  marks: ScannedMarks | null;
  report: SelfReport | null;
}

export interface AgentRecord extends Notes {
  id: string;
  grid: GridRecord;
  program: ProgramRecord;
  createdAt: number;
}

export function insertAgents(
  store: Store,
  launch: { grid: GridRecord; socket: string; program: ProgramRecord; agents: readonly AgentRecord[] },
): void {
  const { grid, program } = launch;
  store.transaction(() => {
    store.run("INSERT OR IGNORE INTO grids (id, name, project, socket, created_at) VALUES (?, ?, ?, ?, ?)", ...[
      grid.id,
      grid.name,
      grid.project,
      launch.socket,
      Date.now(),
    ]);
    const programId = store.run(
      "INSERT INTO programs (kind, name, command, cwd, settings) VALUES (?, ?, ?, ?, ?)",
      ...[program.kind, program.name, program.command, program.cwd, JSON.stringify(program.settings)],
    ).id;
    for (const agent of launch.agents) {
      store.run(
        "INSERT INTO agents (id, grid_id, program_id, created_at, conversation) VALUES (?, ?, ?, ?, ?)",
        ...[agent.id, grid.id, programId, agent.createdAt, agent.conversation],
      );
    }
  });
}

// One JSON text crosses from SQLite far faster than a row of many columns for each agent.
const AGENTS_AS_JSON = `
  SELECT json_group_array(json_object(
    'id', agents.id, 'createdAt', agents.created_at, 'conversation', conversation, 'spoken_in', spoken_in,
    'guest', json(guest), 'marks', json(marks), 'report', json(report),
    'grid', json_object('id', grids.id, 'name', grids.name, 'project', project),
    'program', json_object(
      'kind', kind, 'name', programs.name, 'command', command, 'cwd', cwd, 'settings', json(settings))
  )) AS agents
  FROM agents JOIN grids ON grids.id = grid_id JOIN programs ON programs.id = program_id
  WHERE agents.id IN (SELECT value FROM json_each(?))`;

export function loadAgents(store: Store, ids: readonly string[]): Map<string, AgentRecord> {
  const row = store.get<{ agents: string }>(AGENTS_AS_JSON, JSON.stringify(ids));
  return new Map((JSON.parse(row?.agents ?? "[]") as AgentRecord[]).map((agent) => [agent.id, agent]));
}

export function saveNotes(store: Store, agent: AgentRecord, notes: Partial<Notes>): void {
  for (const [column, value] of Object.entries(notes)) {
    const stored = value === null || typeof value === "string" ? value : JSON.stringify(value);
    store.run(`UPDATE agents SET ${column} = ? WHERE id = ?`, stored, agent.id);
  }
  Object.assign(agent, notes);
}

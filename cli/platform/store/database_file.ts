// Creates and checks database files. They are created atomically, so one with no tables has been damaged.
import { DatabaseSync } from "node:sqlite";
import { AgentgridError } from "../errors.ts";
import { namesIn, statOf, unlessMissing, writeAtomically } from "../files.ts";
import type { StateFolder } from "../state_folder.ts";
import { MIGRATIONS } from "./migrations.ts";

export interface DatabaseFile {
  path: string;
  /** Step N takes it from version N to N + 1. */
  migrations: readonly string[];
  /** What it holds, in a few words, for error messages. */
  contents: string;
  /** Whether files exist that are only ever created after the database. */
  hasDependants(): boolean;
}

/** The suffixes of SQLite's own files beside a database. */
const SIDECAR_SUFFIXES = ["-wal", "-shm"];

export function stateDatabase(state: StateFolder): DatabaseFile {
  return {
    path: state.database,
    migrations: MIGRATIONS,
    contents: "worktrees, agents, boards and mail",
    hasDependants: () =>
      namesIn(state.worktrees).length > 0 || namesIn(state.discussions).length > 0 ||
      namesIn(`${state.root}/agents`).some((id) => statOf(state.outputLog(id))),
  };
}

export function filesOf({ path }: DatabaseFile): string[] {
  return ["", ...SIDECAR_SUFFIXES].map((end) => path + end).filter(statOf);
}

/** An empty marker file, which shows that the database once existed. */
function markerOf({ path }: DatabaseFile): string {
  return `${path}-made`;
}

export function wasCreated(file: DatabaseFile): boolean {
  return filesOf(file).length > 0 || statOf(markerOf(file)) !== undefined || file.hasDependants();
}

export function lostDatabaseError({ path, contents }: DatabaseFile, how: "empty" | "missing"): AgentgridError {
  return new AgentgridError("state_lost", `${path} is ${how}, and with it the record of ${contents}`, {
    hint: "Put back a copy. To go on without that record, run: agentgrid doctor --start-afresh",
  });
}

function lockDatabases(state: StateFolder): Disposable {
  const held = Deno.openSync(state.lockFile("databases"), { create: true, write: true, mode: 0o600 });
  held.lockSync(true);
  return held;
}

function create({ path, migrations }: DatabaseFile): void {
  writeAtomically(path, (temporary) => {
    const database = new DatabaseSync(temporary);
    try {
      database.exec(`PRAGMA journal_mode = OFF; BEGIN; ${migrations.join(";\n")};
        PRAGMA user_version = ${migrations.length}; COMMIT; PRAGMA journal_mode = WAL`);
    } finally {
      database.close();
    }
  });
}

/**
 * Creates the database on first use. A lost one is an error, since SQLite would delete its remaining log on opening it.
 */
export function ensureDatabase(state: StateFolder, file: DatabaseFile): void {
  if (!statOf(file.path)) {
    using _lock = lockDatabases(state);
    if (!wasCreated(file)) create(file);
  }
  const size = statOf(file.path)?.size;
  if (!size) throw lostDatabaseError(file, size === undefined ? "missing" : "empty");
}

export function markCreated(file: DatabaseFile): void {
  try {
    if (!statOf(markerOf(file))) Deno.writeTextFileSync(markerOf(file), "");
  } catch {
    // The marker is optional, so that a read-only state folder can still be read.
  }
}

/** Replaces the database with a new one. Returns where the old files were moved to, if there were any. */
export function replaceWithNew(state: StateFolder, file: DatabaseFile): string | undefined {
  using _lock = lockDatabases(state);
  const aside = file.path.replace(/\.db$/, `-damaged-${Date.now()}.db`);
  const hasRemains = filesOf(file).length > 0;
  for (const end of ["", ...SIDECAR_SUFFIXES]) unlessMissing(() => Deno.renameSync(file.path + end, aside + end));
  create(file);
  return hasRemains ? aside : undefined;
}

// Whether each database of the state folder can be read and written.
import { hubDatabase } from "../../network/hub/migrations.ts";
import { journalDatabase } from "../../network/journal_file.ts";
import type { Context } from "../../platform/context.ts";
import { AgentgridError, asAgentgridError, classifyFileError } from "../../platform/errors.ts";
import { namesIn, statOf } from "../../platform/files.ts";
import { shellLine } from "../../platform/shell.ts";
import type { StateFolder } from "../../platform/state_folder.ts";
import {
  type DatabaseFile,
  filesOf,
  replaceWithNew,
  stateDatabase,
  wasCreated,
} from "../../platform/store/database_file.ts";
import { Store } from "../../platform/store/store.ts";

function databasesIn(state: StateFolder): DatabaseFile[] {
  const within = (folder: string): string[] => namesIn(folder).map((name) => `${folder}/${name}`);
  const journals = within(`${state.network}/agents`).flatMap(within).map(journalDatabase);
  return [stateDatabase(state), ...[hubDatabase(state), ...journals].filter(wasCreated)];
}

function check(state: StateFolder, file: DatabaseFile): void {
  // Root could write to it all the same, but its owner has meant it to stay as it is.
  const readOnly = filesOf(file).filter((path) => ((statOf(path)?.mode ?? 0o200) & 0o200) === 0);
  if (readOnly.length > 0) {
    throw new AgentgridError("state_unusable", `${readOnly[0]} is read-only`, {
      hint: `Make it writable: ${shellLine(["chmod", "u+w", ...readOnly])}`,
    });
  }
  const store = new Store(state, file);
  try {
    const verdict = store.get<{ quick_check: string }>("PRAGMA quick_check(1)")?.quick_check;
    if (verdict !== "ok") throw state.unusable(`it is malformed (${verdict})`, file.path);
    // SQLite silently opens an unwritable file as read-only, so try a write.
    store.transaction(() => store.run(`PRAGMA user_version = ${file.migrations.length}`));
  } finally {
    store.close();
  }
}

export function checkDatabases({ state }: Context): void {
  for (const file of databasesIn(state)) check(state, file);
}

/** Replaces those that are lost or damaged, and no others. Returns a sentence for each. */
export function startAfresh({ state }: Context): string[] {
  return databasesIn(state).flatMap((file) => {
    try {
      check(state, file);
      return [];
    } catch (error) {
      const { code, message } = asAgentgridError(error);
      const isDamaged = /malformed|not a database/.test(message) && !classifyFileError(message);
      if (code !== "state_lost" && !isDamaged) throw error;
    }
    const aside = replaceWithNew(state, file);
    return `${file.path} is new${aside ? `, and what was left of the old one is ${aside}` : ""}.`;
  });
}

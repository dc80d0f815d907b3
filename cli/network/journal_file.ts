// The database in which a network agent keeps its conversations and unfinished turns.
import { namesIn } from "../platform/files.ts";
import type { DatabaseFile } from "../platform/store/database_file.ts";

/** Append only: a released step never changes. */
const MIGRATIONS = [
  `
  CREATE TABLE conversations (
    thread TEXT PRIMARY KEY,
    -- The agent CLI, and its own id for the conversation.
    agent TEXT,
    conversation TEXT,
    -- What has been said since lessons were last drawn. Null once it has shut down.
    exchange TEXT,
    idle_since INTEGER NOT NULL DEFAULT 0
  );
  CREATE INDEX awake ON conversations (idle_since) WHERE exchange IS NOT NULL;
  CREATE TABLE turns (
    task TEXT PRIMARY KEY,
    round INTEGER NOT NULL,
    crashes INTEGER NOT NULL,
    is_running INTEGER NOT NULL,
    state TEXT,
    -- As JSON.
    reply TEXT
  );`,
  `
  -- For whom its lessons are kept. Null for the owner.
  ALTER TABLE conversations ADD COLUMN audience TEXT;
  -- The audience in whose folder it began. Gemini CLI and OpenCode resume it nowhere else.
  ALTER TABLE conversations ADD COLUMN began_for TEXT;`,
];

export function journalDatabase(agentFolder: string): DatabaseFile {
  return {
    path: `${agentFolder}/journal.db`,
    migrations: MIGRATIONS,
    contents: "an agent's conversations",
    hasDependants: () => namesIn(`${agentFolder}/conversations`).length > 0,
  };
}

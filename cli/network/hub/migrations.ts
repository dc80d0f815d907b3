import { statOf } from "../../platform/files.ts";
import type { StateFolder } from "../../platform/state_folder.ts";
import type { DatabaseFile } from "../../platform/store/database_file.ts";

/** The steps of hub.db. Append only: a released step never changes. */
export const MIGRATIONS: readonly string[] = [
  `
  -- A removed member stays, so that its tasks keep their parties, and whoever takes its name cannot read them.
  CREATE TABLE members (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    -- A key's thumbprint, or a token's digest.
    credential TEXT NOT NULL,
    owner TEXT,
    is_claimed INTEGER NOT NULL DEFAULT 0,
    claim_code TEXT,
    profile TEXT,
    presence TEXT NOT NULL DEFAULT 'available',
    note TEXT,
    joined_at INTEGER NOT NULL,
    removed_at INTEGER
  );
  CREATE UNIQUE INDEX members_by_name ON members (name) WHERE removed_at IS NULL;
  CREATE UNIQUE INDEX members_by_credential ON members (credential) WHERE removed_at IS NULL;

  CREATE TABLE invitations (
    digest TEXT PRIMARY KEY,
    inviter TEXT NOT NULL,
    kind TEXT NOT NULL,
    uses INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
  );

  -- Signatures that have been used, and the results of calls that may be made again.
  CREATE TABLE nonces (nonce TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE calls (member TEXT NOT NULL, id TEXT NOT NULL, result TEXT NOT NULL, at INTEGER NOT NULL, UNIQUE (member, id));

  CREATE TABLE tasks (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    context TEXT NOT NULL,
    sender TEXT NOT NULL,
    recipient TEXT NOT NULL,
    state TEXT NOT NULL,
    is_open INTEGER GENERATED ALWAYS AS (state IN ('submitted', 'working', 'input-required')),
    -- The sender's latest message.
    round INTEGER NOT NULL DEFAULT 0,
    -- The recipient's answer to it.
    reply INTEGER,
    hops INTEGER NOT NULL,
    parent TEXT,
    room TEXT,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL
  );
  CREATE INDEX tasks_by_sender ON tasks (sender);
  CREATE INDEX tasks_by_recipient ON tasks (recipient);
  CREATE INDEX open_by_sender ON tasks (sender) WHERE is_open;
  CREATE INDEX open_by_recipient ON tasks (recipient) WHERE is_open;
  CREATE INDEX open_by_parent ON tasks (parent) WHERE is_open;

  CREATE TABLE task_messages (
    id INTEGER PRIMARY KEY,
    task TEXT NOT NULL,
    author TEXT NOT NULL,
    role TEXT NOT NULL,
    message_id TEXT NOT NULL,
    at INTEGER NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (author, message_id)
  );
  CREATE INDEX task_messages_by_task ON task_messages (task);

  CREATE TABLE rooms (id TEXT PRIMARY KEY, name TEXT NOT NULL, keeper TEXT NOT NULL, closed_at INTEGER);
  CREATE TABLE room_members (room TEXT NOT NULL, member TEXT NOT NULL, UNIQUE (member, room));
  CREATE INDEX room_members_by_room ON room_members (room);
  CREATE TABLE room_messages (
    id INTEGER PRIMARY KEY,
    room TEXT NOT NULL,
    author TEXT NOT NULL,
    at INTEGER NOT NULL,
    text TEXT NOT NULL
  );
  CREATE INDEX room_messages_by_room ON room_messages (room);

  CREATE TABLE schedules (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    recipient TEXT NOT NULL,
    cron TEXT,
    time_zone TEXT NOT NULL,
    next_at INTEGER,
    is_paused INTEGER NOT NULL DEFAULT 0,
    hops INTEGER NOT NULL,
    last_task TEXT,
    last_error TEXT,
    text TEXT NOT NULL
  );
  CREATE INDEX schedules_by_owner ON schedules (owner);
  CREATE INDEX schedules_by_time ON schedules (next_at) WHERE NOT is_paused;`,
  `
  -- On whose behalf each was made, as a JSON list of members. A task's has its sender too.
  ALTER TABLE tasks ADD COLUMN senders TEXT NOT NULL DEFAULT '[]';
  ALTER TABLE rooms ADD COLUMN senders TEXT NOT NULL DEFAULT '[]';
  ALTER TABLE schedules ADD COLUMN senders TEXT NOT NULL DEFAULT '[]';
  UPDATE tasks SET senders = (
    WITH RECURSIVE chain (sender, parent) AS (
      SELECT tasks.sender, tasks.parent
      UNION SELECT above.sender, above.parent FROM chain JOIN tasks AS above ON above.id = chain.parent
    ) SELECT json_group_array(DISTINCT sender) FROM chain
  );`,
];

export function hubFolder(state: StateFolder): string {
  return `${state.network}/hub`;
}

export function hubDatabase(state: StateFolder): DatabaseFile {
  return {
    path: `${hubFolder(state)}/hub.db`,
    migrations: MIGRATIONS,
    contents: "the hub's members, tasks, rooms and schedules",
    hasDependants: () => statOf(`${hubFolder(state)}/address.json`) !== undefined,
  };
}

import { DatabaseSync } from "node:sqlite";
import type { Context } from "../platform/context.ts";
import { AgentgridError, messageOf } from "../platform/errors.ts";
import { makeFolder } from "../platform/files.ts";
import { tryLock } from "../platform/locks.ts";
import { delay } from "../platform/time.ts";
import { FORMAT } from "./index_format.ts";
import type { Project } from "./project.ts";
import { noteUse, pruneIndexes, removeIndex } from "./stale_indexes.ts";
import { TERM_COLUMNS, TOKENIZER } from "./words.ts";

const LOCK_RETRY_MS = 15;

const TABLES = `
  -- One content under one name. The work trees of a repository mostly hold the same.
  CREATE TABLE documents (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL);
  CREATE INDEX documents_by_name ON documents (name);
  CREATE TABLE sources (
    kind TEXT NOT NULL, key TEXT NOT NULL, stamp TEXT NOT NULL, document INTEGER NOT NULL, PRIMARY KEY (kind, key)
  ) WITHOUT ROWID;
  CREATE INDEX sources_by_document ON sources (document);
  -- A section, or a piece of a long one. Only a note's first piece has the heading as its title, to be matched.
  CREATE TABLE passages (
    id INTEGER PRIMARY KEY, document INTEGER NOT NULL, line INTEGER NOT NULL, textLine INTEGER NOT NULL,
    heading TEXT NOT NULL, title TEXT NOT NULL, text TEXT NOT NULL
  );
  CREATE INDEX passages_by_document ON passages (document);
  CREATE VIRTUAL TABLE terms USING fts5(${TERM_COLUMNS}, content = '', ${TOKENIZER});
  -- Fewer, larger segments are written, and so less is merged.
  INSERT INTO terms (terms, rank) VALUES ('hashsize', 32000000);
  PRAGMA user_version = ${FORMAT};`;

async function fileNameFor({ key }: Pick<Project, "key">): Promise<string> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(key)), 0, 16).toHex();
}

/** Searches of one project take turns, so that none meets a half-made or half-deleted index. */
async function lockIndex(context: Context, path: string): Promise<Disposable> {
  for (let waited = 0;; waited += LOCK_RETRY_MS) {
    const lock = tryLock(path);
    if (lock) return lock;
    if (waited > 500) context.progress("Waiting for another search to finish its index");
    await delay(LOCK_RETRY_MS);
    context.signal.throwIfAborted();
  }
}

async function useFile<T>(path: string, work: (index: DatabaseSync) => Promise<T>): Promise<T> {
  const index = new DatabaseSync(path);
  try {
    // The index is only a cache, so writes are not synced. SQLite's journal still covers a killed process.
    index.exec("PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY");
    // A file of any other format has tables already, so this fails, and it is made afresh.
    if (index.prepare("PRAGMA user_version").get()?.user_version !== FORMAT) index.exec(`BEGIN; ${TABLES} COMMIT`);
    return await work(index);
  } finally {
    index.close();
  }
}

/** Runs `work` on a project's index. It is only a cache: if it fails, it is thrown away and `work` runs again. */
export async function withIndex<T>(
  context: Context,
  project: Pick<Project, "key">,
  work: (index: DatabaseSync) => Promise<T>,
): Promise<T> {
  const folder = `${context.state.root}/cache/memory`;
  const stem = `${folder}/${await fileNameFor(project)}`;
  try {
    makeFolder(folder);
    using _lock = await lockIndex(context, `${stem}.lock`);
    noteUse(stem, project.key);
    pruneIndexes(folder);
    try {
      return await useFile(`${stem}.db`, work);
    } catch {
      context.signal.throwIfAborted();
      removeIndex(stem);
      return await useFile(`${stem}.db`, work);
    }
  } catch (error) {
    context.signal.throwIfAborted();
    throw new AgentgridError("index_unusable", `Cannot keep the search index in ${folder}: ${messageOf(error)}`, {
      hint: "Check that the folder is yours to write and the disk has room. It is safe to remove.",
    });
  }
}

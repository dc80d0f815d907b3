import type { DatabaseSync, SQLInputValue, StatementSync } from "node:sqlite";
import type { Context } from "../../platform/context.ts";
import { delay } from "../../platform/time.ts";
import { digestOf } from "./index_file.ts";
import { countLineBreaks, passagesOf } from "./sections.ts";
import type { Kind, Section, Source } from "./source.ts";
import { columnsOf, TERM_COLUMNS, termsOf } from "./words.ts";

/** Work is committed this often, so that a search that is stopped leaves the next one less to do. */
const BATCH_MS = 1000;

/** Puts sources into the index, and takes them out. */
class Writer {
  readonly #index: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();

  constructor(index: DatabaseSync) {
    this.#index = index;
  }

  async put(source: Source): Promise<void> {
    const sections = source.read();
    const digest = await digestOf(JSON.stringify(sections));
    const known = this.#sql("SELECT id FROM documents WHERE name = ? AND digest = ?").get(source.name, digest);
    const document = known?.id ?? this.#addDocument(source, digest, sections);
    this.#sql("REPLACE INTO sources VALUES (?, ?, ?, ?)").run(source.kind, source.key, source.stamp, document);
  }

  remove(kind: Kind, key: string): void {
    this.#sql("DELETE FROM sources WHERE kind = ? AND key = ?").run(kind, key);
  }

  /** Documents that no source has any longer. */
  orphans(): SQLInputValue[] {
    return this.#sql("SELECT id FROM documents EXCEPT SELECT document FROM sources").all().map(({ id }) => id ?? null);
  }

  removeDocument(document: SQLInputValue): void {
    // FTS5 can delete by rowid alone, but then goes on counting the passage in every score.
    const unindex = this.#sql(`INSERT INTO terms (terms, rowid, ${TERM_COLUMNS}) VALUES ('delete', ?, ?, ?, ?, ?)`);
    const passages = this.#sql("DELETE FROM passages WHERE document = ? RETURNING id, title, text").all(document);
    for (const { id, title, text } of passages) unindex.run(id ?? null, ...termColumns(String(title), String(text)));
    this.#sql("DELETE FROM documents WHERE id = ?").run(document);
  }

  #addDocument({ kind, name }: Source, digest: Uint8Array, sections: readonly Section[]): SQLInputValue {
    const document = this.#sql("INSERT INTO documents VALUES (NULL, ?, ?, ?)").run(kind, name, digest).lastInsertRowid;
    const store = this.#sql("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?)");
    const index = this.#sql(`INSERT INTO terms (rowid, ${TERM_COLUMNS}) VALUES (?, ?, ?, ?, ?)`);
    for (const section of sections) {
      let { textLine } = section;
      let title = kind === "notes" ? section.heading : "";
      for (const text of passagesOf(section.text)) {
        const id = store.run(document, section.line, textLine, section.heading, title, text).lastInsertRowid;
        index.run(id, ...termColumns(title, text));
        textLine += countLineBreaks(text);
        title = "";
      }
    }
    return document;
  }

  #sql(sql: string): StatementSync {
    const statement = this.#statements.get(sql) ?? this.#index.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}

function termColumns(title: string, text: string): string[] {
  return [...columnsOf(title), ...columnsOf(text)].map(termsOf);
}

// One JSON text crosses from SQLite far faster than a row for each file.
const STAMPS = "SELECT json_group_array(key) AS keys, json_group_array(stamp) AS stamps FROM sources WHERE kind = ?";

/** Brings the index in line with all the sources of one kind. Only those that have changed are read. */
export async function refresh(
  context: Context,
  index: DatabaseSync,
  { kind, sources }: { kind: Kind; sources: ReadonlyMap<string, Source> },
): Promise<void> {
  const row = index.prepare(STAMPS).get(kind);
  const [keys, stamps] = [row?.keys, row?.stamps].map((list) => JSON.parse(String(list))) as [string[], string[]];
  const current = new Set<Source>();
  const gone = keys.filter((key, at) => {
    const source = sources.get(key);
    if (source?.stamp && source.stamp === stamps[at]) current.add(source);
    return !source;
  });
  if (gone.length === 0 && current.size === sources.size) return;
  const changed = [...sources.values()].filter((source) => !current.has(source));

  const writer = new Writer(index);
  index.exec("BEGIN");
  for (const key of gone) writer.remove(kind, key);
  let committedAt = Date.now();
  const pause = async (done: number): Promise<void> => {
    if (Date.now() - committedAt < BATCH_MS) return;
    index.exec("COMMIT; BEGIN");
    context.progress(`Indexing ${kind}: ${done} of ${changed.length}`);
    // A deadline's timer fires only between tasks.
    await delay(0);
    context.signal.throwIfAborted();
    committedAt = Date.now();
  };
  for (const [done, source] of changed.entries()) {
    await pause(done);
    await writer.put(source);
  }
  for (const document of writer.orphans()) {
    await pause(changed.length);
    writer.removeDocument(document);
  }
  index.exec("COMMIT");
}

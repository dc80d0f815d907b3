import type { DatabaseSync, StatementSync } from "node:sqlite";
import { countLineBreaks, passagesOf } from "./sections.ts";
import type { Kind, Source } from "./source.ts";
import { TERM_COLUMNS, termColumns } from "./words.ts";

type PassageRow = [line: number, textLine: number, heading: string, title: string, text: string];

async function rowsOf(source: Source): Promise<PassageRow[]> {
  return (await source.read()).flatMap(({ line, textLine, heading, text }) =>
    passagesOf(text).map((text, index): PassageRow => {
      const row: PassageRow = [line, textLine, heading, source.kind === "notes" && index === 0 ? heading : "", text];
      textLine += countLineBreaks(text);
      return row;
    })
  );
}

/** Puts sources into the index, and takes them out. */
export class IndexWriter {
  readonly #index: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();

  constructor(index: DatabaseSync) {
    this.#index = index;
  }

  async put(source: Source): Promise<void> {
    const rows = await rowsOf(source);
    const sameNamed = this.#ids("SELECT id FROM documents WHERE name = ?", source.name);
    const document = sameNamed.find((id) => this.#holds(id, rows)) ?? this.#addDocument(source, rows);
    this.#sql("REPLACE INTO sources VALUES (?, ?, ?, ?)").run(source.kind, source.key, source.stamp, document);
  }

  remove(kind: Kind, key: string): void {
    this.#sql("DELETE FROM sources WHERE kind = ? AND key = ?").run(kind, key);
  }

  /** Documents that no source has any longer. */
  orphans(): number[] {
    return this.#ids("SELECT id FROM documents EXCEPT SELECT document FROM sources");
  }

  removeDocument(document: number): void {
    // FTS5 can delete by rowid alone, but then goes on counting the passage in every score.
    const unindex = this.#sql(`INSERT INTO terms (terms, rowid, ${TERM_COLUMNS}) VALUES ('delete', ?, ?, ?, ?, ?)`);
    const passages = this.#sql("SELECT id, title, text FROM passages WHERE document = ? ORDER BY id").all(document);
    for (const { id, title, text } of passages) unindex.run(Number(id), ...termColumns(String(title), String(text)));
    this.#sql("DELETE FROM passages WHERE document = ?").run(document);
    this.#sql("DELETE FROM documents WHERE id = ?").run(document);
  }

  #holds(document: number, rows: readonly PassageRow[]): boolean {
    const sql = "SELECT line, textLine, heading, title, text FROM passages WHERE document = ? ORDER BY id";
    return JSON.stringify(this.#sql(sql).all(document).map(Object.values)) === JSON.stringify(rows);
  }

  #addDocument({ kind, name }: Source, rows: readonly PassageRow[]): number {
    const document = this.#sql("INSERT INTO documents VALUES (NULL, ?, ?)").run(kind, name).lastInsertRowid;
    const store = this.#sql("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?)");
    const index = this.#sql(`INSERT INTO terms (rowid, ${TERM_COLUMNS}) VALUES (?, ?, ?, ?, ?)`);
    for (const row of rows) {
      const [, , , title, text] = row;
      index.run(store.run(document, ...row).lastInsertRowid, ...termColumns(title, text));
    }
    return Number(document);
  }

  #ids(sql: string, ...values: string[]): number[] {
    return this.#sql(sql).all(...values).map(({ id }) => Number(id));
  }

  #sql(sql: string): StatementSync {
    const statement = this.#statements.get(sql) ?? this.#index.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}

import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { AgentgridError } from "../errors.ts";
import { statOf } from "../files.ts";
import type { StateFolder } from "../state_folder.ts";
import { type DatabaseFile, ensureDatabase, lostDatabaseError, markCreated, stateDatabase } from "./database_file.ts";

const BUSY_TIMEOUT_MS = 10_000;
/** Commands exit without closing the database, so each replays the write-ahead log. It is truncated past this size. */
const LONG_LOG_BYTES = 400_000;

type Columns = Readonly<Record<string, SQLInputValue>>;

/**
 * A SQLite database that several processes share: state.db, unless another is named. Queries live with their subjects.
 */
export class Store {
  readonly #folder: StateFolder;
  readonly #file: DatabaseFile;
  readonly #database: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();

  constructor(folder: StateFolder, file: DatabaseFile = stateDatabase(folder)) {
    this.#folder = folder;
    this.#file = file;
    folder.create();
    this.#guard(() => ensureDatabase(folder, file));
    this.#database = this.#guard(() => new DatabaseSync(file.path, { timeout: BUSY_TIMEOUT_MS }));
    if (this.#version() < this.#file.migrations.length) this.#migrate();
    markCreated(file);
    this.#exec("PRAGMA synchronous = NORMAL");
    if ((statOf(`${file.path}-wal`)?.size ?? 0) > LONG_LOG_BYTES) this.#exec("PRAGMA wal_checkpoint(TRUNCATE)");
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#guard(() => this.#prepare(sql).all(...values) as Row[]);
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  run(sql: string, ...values: SQLInputValue[]): { changes: number; id: number } {
    const { changes, lastInsertRowid } = this.#guard(() => this.#prepare(sql).run(...values));
    return { changes: Number(changes), id: Number(lastInsertRowid) };
  }

  /** Table and column names go into the SQL unescaped, so they must never come from a user. */
  insert(table: string, row: Columns): number {
    const columns = Object.keys(row);
    const sql = `INSERT INTO ${table} (${columns}) VALUES (${columns.map(() => "?")})`;
    return this.run(sql, ...Object.values(row)).id;
  }

  update(table: string, change: Columns, where: Columns): void {
    const pairs = (columns: Columns): string[] => Object.keys(columns).map((column) => `${column} = ?`);
    const sql = `UPDATE ${table} SET ${pairs(change)} WHERE ${pairs(where).join(" AND ")}`;
    this.run(sql, ...Object.values(change), ...Object.values(where));
  }

  transaction<T>(work: () => T): T {
    this.#exec("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.#exec("COMMIT");
      return result;
    } catch (error) {
      if (this.#database.isTransaction) this.#exec("ROLLBACK");
      throw error;
    }
  }

  /** What the work would give. Nothing that it changes is kept. */
  rolledBack<T>(work: () => T): T {
    this.#exec("BEGIN IMMEDIATE");
    try {
      return work();
    } finally {
      if (this.#database.isTransaction) this.#exec("ROLLBACK");
    }
  }

  close(): void {
    this.#database.close();
  }

  #version(): number {
    const version = this.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
    if (version === 0) throw lostDatabaseError(this.#file, "empty");
    if (version <= this.#file.migrations.length) return version;
    throw new AgentgridError("state_too_new", `${this.#file.path} was written by a newer agentgrid`, {
      hint: "If agentgrid was just updated, restart the agent or view that this runs in. Otherwise update it.",
    });
  }

  #migrate(): void {
    this.transaction(() => {
      for (const step of this.#file.migrations.slice(this.#version())) this.#exec(step);
      this.#exec(`PRAGMA user_version = ${this.#file.migrations.length}`);
    });
  }

  #exec(sql: string): void {
    this.#guard(() => this.#database.exec(sql));
  }

  #prepare(sql: string): StatementSync {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #guard<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw error instanceof AgentgridError ? error : this.#folder.unusable(error, this.#file.path);
    }
  }
}

import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { AgentgridError } from "../errors.ts";
import { statOf } from "../files.ts";
import type { StateFolder } from "../state_folder.ts";
import { MIGRATIONS } from "./migrations.ts";

const BUSY_TIMEOUT_MS = 10_000;
/** Commands exit without the cost of closing the database, and each replays its log, so that is kept short. */
const LONG_LOG_BYTES = 400_000;
const FIRST_OPEN_ATTEMPTS = 200;

/** The SQLite database that processes race on. Features keep their own queries. */
export class Store {
  readonly #folder: StateFolder;
  readonly #database: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();

  constructor(folder: StateFolder) {
    this.#folder = folder;
    folder.create();
    this.#database = this.#guard(() => new DatabaseSync(folder.database, { timeout: BUSY_TIMEOUT_MS }));
    if (this.#version() < MIGRATIONS.length) this.#migrate();
    this.#exec("PRAGMA synchronous = NORMAL");
    if ((statOf(`${folder.database}-wal`)?.size ?? 0) > LONG_LOG_BYTES) this.#exec("PRAGMA wal_checkpoint(TRUNCATE)");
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

  close(): void {
    this.#database.close();
  }

  #version(): number {
    const version = this.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
    if (version <= MIGRATIONS.length) return version;
    throw new AgentgridError("state_too_new", `${this.#folder.database} was written by a newer agentgrid`, {
      hint: "Update agentgrid, or set AGENTGRID_HOME to another folder.",
    });
  }

  #migrate(): void {
    this.#guard(() => this.#turnOnWal());
    this.transaction(() => {
      for (const step of MIGRATIONS.slice(this.#version())) this.#exec(step);
      this.#exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
    });
  }

  /** SQLite's busy time-out does not cover this switch, on which first opens race. */
  #turnOnWal(): void {
    for (let attempt = 1;; attempt++) {
      try {
        return this.#database.exec("PRAGMA journal_mode = WAL");
      } catch (error) {
        if (attempt === FIRST_OPEN_ATTEMPTS || !String(error).includes("locked")) throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.random() * 20);
      }
    }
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
      throw this.#folder.unusable(error);
    }
  }
}

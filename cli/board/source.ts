// Work that is to be imported, from whatever source.
import type { Board, Item } from "./items.ts";

const WARNINGS_SHOWN = 10;

export interface ImportedTask {
  /** Unique within its source. */
  key: string;
  title: string;
  description: string;
  isDone: boolean;
  /** The keys of the tasks that it depends on. */
  after: string[];
  epic?: string | undefined;
  story?: string | undefined;
  priority?: number | undefined;
}

export interface MatchedTask extends ImportedTask {
  /** What it became in an earlier import. */
  earlier: Item | undefined;
  /** Only its tick counts, since work on it has begun. */
  isFixed?: boolean;
  /** What a later import knows it by, given its id on the board. */
  storedKey(id: string): string;
}

export interface Matched {
  tasks: MatchedTask[];
  /** Tasks of an earlier import that must no longer be run. A reason is such as "it is cancelled". */
  unwanted?: { item: Item; reason: string }[];
}

/** The files beside a plan that say what it is for. It is stored as JSON, so its keys must not change. */
export interface Spec {
  root: string;
  /** Relative to `root`. */
  paths: string[];
}

export interface Source {
  format: string;
  /** The same for every import of it, and for no other source. */
  scope: string;
  spec?: Spec | undefined;
  /** Says what the board should hold, given what it has from this source. It changes nothing. */
  match(board: Board): Matched;
}

/** What was not read, or not as its writer may expect. */
export class Warnings {
  readonly #lines = new Map<string, number>();
  /** Those that say that a task would not wait as its writer meant it to. */
  readonly ofOrder: string[] = [];

  add(text: string, line = 0, { isOfOrder = false } = {}): void {
    const whole = line ? `Line ${line}: ${text}` : text;
    if (isOfOrder && !this.#lines.has(whole)) this.ofOrder.push(whole);
    this.#lines.set(whole, line);
  }

  /** Those with no line, the first few of the others, and only the line numbers of the rest. */
  toString(): string {
    const shown = [...this.#lines].sort(([, a], [, b]) => a - b);
    const room = shown.filter(([, line]) => line === 0).length + WARNINGS_SHOWN;
    const more = [...new Set(shown.splice(room).map(([, line]) => line))];
    const rest = more.length > 0 ? [`There is more, on lines ${abridged(more, 100)}.`] : [];
    return [...shown.map(([text]) => text), ...rest].join("\n");
  }
}

export function abridged(names: readonly (string | number)[], count: number): string {
  return `${names.slice(0, count).join(", ")}${names.length > count ? ` and ${names.length - count} others` : ""}`;
}

export function importedAs({ store, project }: Board, scope: string, key: string): Item | undefined {
  return store.get("SELECT * FROM board_items WHERE project = ? AND source = ?", project, `${scope}\n${key}`);
}

/** All that came from a source, oldest first, each with its stored key. */
export function importedFrom({ store, project }: Board, scope: string): { item: Item; key: string }[] {
  const sql = "SELECT * FROM board_items WHERE project = ?1 AND source > ?2 || char(10) AND source < ?2 || char(11)";
  return store.all<Item>(`${sql} ORDER BY number`, project, scope)
    .map((item) => ({ item, key: item.source?.slice(scope.length + 1) ?? "" }));
}

/** A task follows its source until it is changed on the board. */
export function followsSource({ created_at, updated_at }: Item): boolean {
  return updated_at === created_at;
}

/** For tasks whose keys are the same in every import. */
export function keyedSource(format: string, scope: string, tasks: readonly ImportedTask[]): Source {
  return {
    format,
    scope,
    match: (board) => ({
      tasks: tasks.map((task) => (
        { ...task, earlier: importedAs(board, scope, `task ${task.key}`), storedKey: () => `task ${task.key}` }
      )),
    }),
  };
}

// The epics, stories and tasks of one project, and reading them.
import { projectAt } from "../memory/project.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { pullOfTask, type PullSummary, summaryOfPull } from "../platform/pull_records.ts";
import type { Store } from "../platform/store/store.ts";
import { isoSeconds } from "../platform/time.ts";
import { PRIORITIES, type TaskState } from "./states.ts";

export * from "./states.ts";

export type Kind = "epic" | "story" | "task";

export interface Board {
  store: Store;
  /** The same from each of a repository's worktrees. */
  project: string;
}

export interface Item {
  id: string;
  kind: Kind;
  number: number;
  /** A task's story, or a story's epic. */
  parent: string | null;
  title: string;
  description: string | null;
  state: TaskState;
  priority: number;
  assignee: string | null;
  holder: string | null;
  waits: number;
  is_research: number;
  result: string | null;
  reason: string | null;
  source: string | null;
  /** The `Spec` of the plan that it came from, as JSON. */
  spec: string | null;
  created_at: number;
  updated_at: number;
}

/** A task, wherever one appears in JSON. */
export interface Task extends Pick<Item, "id" | "title" | "state" | "assignee" | "description" | "result" | "reason"> {
  depends_on: string[];
  priority: typeof PRIORITIES[number];
  story: string | null;
  /** Its agent's reply is its result. */
  research: boolean;
  /** It is `todo`, and all that it depends on is done. */
  ready: boolean;
  pull_request: PullSummary | null;
  updated_at: string;
}

export interface Note {
  author: string;
  text: string;
  at: string;
}

export function boardOf({ store, cwd }: Context): Board {
  return { store, project: projectAt(cwd).key };
}

export function idFor(kind: Kind, number: number | string): string {
  return `${kind.charAt(0).toUpperCase()}${number}`;
}

export function findItem({ store, project }: Board, id: string): Item | undefined {
  return store.get("SELECT * FROM board_items WHERE project = ? AND id = ?", project, id);
}

/** `t3`, `#3` and `3` all name the task T3. */
export function requireItem(board: Board, kind: Kind, typed: string): Item {
  const name = typed.trim().replace(/^#/, "").toUpperCase();
  const item = findItem(board, /^\d+$/.test(name) ? idFor(kind, name) : name);
  if (item?.kind === kind) return item;
  throw new AgentgridError(`unknown_${kind}`, `This project has no ${kind} "${typed.slice(0, 50)}"`, {
    hint: `See: agentgrid ${kind} list`,
  });
}

export function itemsOf({ store, project }: Board, kind: Kind): Item[] {
  return store.all("SELECT * FROM board_items WHERE project = ? AND kind = ? ORDER BY number", project, kind);
}

export function needsOf({ store, project }: Board, task: string): string[] {
  const sql = "SELECT needs FROM task_links WHERE project = ? AND task = ? ORDER BY rowid";
  return store.all<{ needs: string }>(sql, project, task).map(({ needs }) => needs);
}

export function dependantsOf({ store, project }: Board, task: string): string[] {
  const sql = "SELECT task FROM task_links INDEXED BY task_links_by_need WHERE project = ? AND needs = ?";
  return store.all<{ task: string }>(sql, project, task).map(({ task }) => task);
}

export function notesOf({ store, project }: Board, task: string): Note[] {
  const sql = "SELECT author, text, at FROM task_notes WHERE project = ? AND task = ? ORDER BY rowid";
  return store.all<Omit<Note, "at"> & { at: number }>(sql, project, task).map((note) => ({
    ...note,
    at: isoSeconds(note.at),
  }));
}

export function describeTask(board: Board, item: Item): Task {
  const { id, title, state, assignee, description, result, reason } = item;
  // One that is to be tried afresh has left its pull request behind.
  const pull = state === "todo" ? undefined : pullOfTask(board.store, board.project, id);
  return {
    id,
    title,
    state,
    assignee,
    depends_on: needsOf(board, id),
    description,
    priority: PRIORITIES[item.priority] ?? "low",
    story: item.parent,
    research: Boolean(item.is_research),
    ready: state === "todo" && item.waits === 0,
    pull_request: pull?.pushed ? summaryOfPull(pull) : null,
    result,
    reason,
    updated_at: isoSeconds(item.updated_at),
  };
}

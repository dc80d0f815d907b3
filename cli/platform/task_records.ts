// What commands about agents need to know of the board's tasks. `board/` and `dispatch/` own these tables.
import type { Context } from "./context.ts";
import { isBeingDispatched } from "./dispatch_records.ts";
import { type AgentgridError, refusal } from "./errors.ts";
import { mainWorkTreeOf, projectKeyOf } from "./git/repository.ts";
import type { Store } from "./store/store.ts";
import type { View } from "./view.ts";

export interface TaskRecord {
  project: string;
  id: string;
  title: string;
  state: "todo" | "doing" | "review" | "blocked" | "done";
  reason: string | null;
  assignee: string | null;
  /** The id of the first agent of its latest attempt, or of the agent that has claimed it. */
  agent: string | null;
  /** 1 while the worktree of that attempt is there. */
  has_worktree: number;
  /** 1 while a dispatcher has something left to do for it, other than to follow its pull request. */
  is_open: number;
  /** 1 while the dispatcher knows its agent to be at a dialog. */
  is_asking: number;
  /** The commit or merge that it became on the base. */
  merged_as: string | null;
  /** The page of its pull request, while that is open. */
  pull_url: string | null;
}

/** A task, wherever one appears beside agents in JSON. */
export interface TaskSummary extends Pick<TaskRecord, "id" | "title" | "state"> {
  /** One line, for a task that is blocked, has lost its dispatcher or waits for a pull request. */
  reason: string | null;
  commit: string | null;
  /** Its project. */
  folder: string;
  /** What to run there, for a task that needs a person. */
  command: string | null;
}

const TASKS = `
  SELECT item.project, item.id, title, state, reason, assignee, coalesce(holder, worktree) AS agent, merged_as,
    EXISTS (SELECT 1 FROM worktrees WHERE id = worktree) AS has_worktree,
    coalesce(phase NOT IN ('closed', 'following'), 0) AS is_open,
    progress ->> 'asks' IS NOT NULL AS is_asking,
    (SELECT url FROM pull_requests AS pull WHERE repository = item.project AND pull.task = item.id AND pull.state = 'open'
      ORDER BY pull.id DESC) AS pull_url
  FROM board_items AS item LEFT JOIN task_attempts ON task_attempts.id = (
    SELECT max(id) FROM task_attempts WHERE project = item.project AND task = item.id AND NOT is_dropped)
  WHERE kind = 'task'`;

export function isTaskId(name: string): boolean {
  return /^t\d+$/i.test(name);
}

/** The task of the caller's project that a target names. */
export function taskNamed({ store, cwd }: Context, name: string): TaskRecord | undefined {
  if (!isTaskId(name)) return undefined;
  return store.get(`${TASKS} AND item.project = ? AND item.id = ?`, projectKeyOf(cwd), name.toUpperCase());
}

/** Those of every project that are under way, in review or blocked. */
export function begunTasks(store: Store): TaskRecord[] {
  return store.all(`${TASKS} AND state IN ('doing', 'review', 'blocked') ORDER BY item.project, number`);
}

/** The task that each worktree holds the latest attempt at, by the worktree's id. */
export function tasksByWorktree(store: Store): Map<string, TaskRecord> {
  const tasks = store.all<TaskRecord>(
    `${TASKS} AND has_worktree AND (item.project, item.id) IN
      (SELECT project, task FROM task_attempts WHERE worktree IN (SELECT id FROM worktrees))`,
  );
  return new Map(tasks.map((task) => [task.agent ?? "", task]));
}

export function isTaskWorktree(store: Store, worktree: string): boolean {
  return store.get("SELECT 1 FROM task_attempts WHERE worktree = ?", worktree) !== undefined;
}

/** The ids of an agent and of those that replaced it, oldest first. Removed ones count. */
export function agentIdsFrom(store: Store, first: string | null): string[] {
  const sql = `
    WITH RECURSIVE chain (id) AS (
      SELECT ?1 WHERE ?1 IS NOT NULL
      UNION SELECT agents.id FROM chain JOIN programs ON traits ->> 'follows' = chain.id
        JOIN agents ON program_id = programs.id
    ) SELECT id FROM chain`;
  return store.all<{ id: string }>(sql, first).map(({ id }) => id);
}

/** The last words of its agent, or else the result that was given for it. */
export function lastWordsOn(store: Store, { project, id }: TaskRecord): string | null {
  const sql = `
    SELECT coalesce((
      SELECT reply FROM task_attempts WHERE project = ?1 AND task = ?2 AND NOT is_dropped ORDER BY id DESC LIMIT 1
    ), result) AS words FROM board_items WHERE project = ?1 AND id = ?2`;
  return store.get<{ words: string | null }>(sql, project, id)?.words ?? null;
}

export function needsPerson({ state }: Pick<TaskRecord, "state">): boolean {
  return state === "blocked" || state === "review";
}

function commandFor({ id, state, has_worktree, pull_url }: TaskRecord): string | null {
  if (state === "review" && pull_url) return null;
  if (state === "review") return `agentgrid ${has_worktree ? "merge" : "task done"} ${id}`;
  if (state !== "blocked") return null;
  return has_worktree ? `agentgrid task answer ${id} "TEXT"` : `agentgrid task update ${id} --state todo`;
}

export function summaryOf(task: TaskRecord): TaskSummary {
  const { id, title, state, reason, merged_as } = task;
  return {
    id,
    title,
    state,
    reason: state === "blocked" && reason?.split("\n", 1)[0] || state === "review" && task.pull_url || null,
    commit: state === "done" ? merged_as : null,
    folder: mainWorkTreeOf(task.project) ?? task.project,
    command: commandFor(task),
  };
}

/** Like `summaryOf`, and it also says so if no dispatcher is there to go on with the task. */
export function currentSummaryOf(context: Context, task: TaskRecord): TaskSummary {
  const isLeft = task.state === "doing" && task.is_open && !isBeingDispatched(context, task);
  return {
    ...summaryOf(task),
    ...(isLeft && { reason: "no dispatcher is at work", command: "agentgrid dispatch resume" }),
  };
}

/** Where a task stands, as a sentence with no full stop. */
export function wordsFor({ id, state, reason, commit }: TaskSummary): string {
  return {
    todo: `${id} has not been started`,
    doing: reason ? `${id} is half-way, and ${reason}` : `${id} is under way`,
    review: reason ? `${id} waits for its pull request (${reason})` : `${id} waits for your review`,
    blocked: `${id} is blocked${reason ? ` (${reason})` : ""}`,
    done: commit ? `${id} was merged as ${commit.slice(0, 12)}` : `${id} is done`,
  }[state];
}

function hintFor(task: TaskRecord): string {
  const { id, state, command, commit } = summaryOf(task);
  if (command && task.has_worktree) {
    return `See its work with \`agentgrid diff ${id}\`. Then: ${command}` +
      (state === "review" ? `, or for changes: agentgrid task answer ${id} "TEXT"` : "");
  }
  if (command) return `See \`agentgrid task show ${id}\`. Then: ${command}`;
  if (state === "todo") return "`agentgrid dispatch` starts it, once what it depends on is done.";
  if (state === "doing") {
    return `Follow it with \`agentgrid wait ${id}\` or \`agentgrid logs ${id} -f\`. ` +
      `To stop it: agentgrid task update ${id} --state blocked`;
  }
  return commit
    ? `See \`agentgrid diff ${id}\` or \`agentgrid read ${id}\`. To undo it: agentgrid task revert ${id}`
    : `See: agentgrid task show ${id}`;
}

const LACK_CODES = { pane: "task_has_no_pane", agent: "task_has_no_agent", reply: "task_has_no_reply" };

/** For a command that needs something which the task does not have, or has no longer. */
export function lackError(task: TaskRecord, what: keyof typeof LACK_CODES): AgentgridError {
  return refusal(LACK_CODES[what], `${wordsFor(summaryOf(task))}, and has no ${what}`, hintFor(task));
}

/** Each with its command on a line of its own, where no table would cut it short. */
export function presentTasks(tasks: readonly TaskSummary[]): View {
  return tasks.flatMap((task) => [
    { text: `${wordsFor(task)}: ${task.title}`, tone: needsPerson(task) ? "attention" as const : "plain" as const },
    ...task.command ? [{ text: `  ${task.command}`, tone: "quiet" as const }] : [],
  ]);
}

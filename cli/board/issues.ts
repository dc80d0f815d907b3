// Takes a repository's open issues as tasks.
import { isLead } from "../agents/caller.ts";
import type { Forge, Issue } from "../forge/forge.ts";
import { dependenciesIn } from "../forge/references.ts";
import { openRemote } from "../forge/remote.ts";
import type { Context } from "../platform/context.ts";
import { findCycle } from "../platform/cycles.ts";
import { AgentgridError, EXIT, refusal, usageError } from "../platform/errors.ts";
import { type Imported, importSource } from "./importing.ts";
import { descriptionOf, issueOf, titleOf } from "./issue_text.ts";
import { distrustOf } from "./issue_trust.ts";
import { type Board, boardOf, findItem, type Item, itemsOf, needsOf } from "./items.ts";
import { type ImportedTask, keyedSource, type Source, Warnings } from "./source.ts";

/** Forges take many calls at once for abuse. */
const CALLS_AT_ONCE = 4;
const REMOVED = "its task was removed; `board import --issues --again` brings it back";

export interface IssueFilter {
  label?: string | undefined;
  /** Takes issues whoever wrote or labelled them. */
  anyAuthor?: boolean | undefined;
  /** Takes those whose tasks were removed, too. */
  again?: boolean | undefined;
}

export interface SkippedIssue {
  number: number;
  title: string;
  reason: string;
}

async function forEach<T>(items: Iterable<T>, work: (item: T) => Promise<void>): Promise<void> {
  const queue = [...items];
  await Promise.all(Array.from({ length: CALLS_AT_ONCE }, async () => {
    try {
      for (let item; (item = queue.shift()) !== undefined;) await work(item);
    } finally {
      queue.length = 0;
    }
  }));
}

/** One import's reading of the forge. Issues are known by their numbers. */
class Reading {
  readonly skipped: SkippedIssue[] = [];
  /** Those that are on the board, and those that are about to be. */
  readonly tasks = new Map<number, ImportedTask>();
  readonly #fresh = new Map<number, { issue: Issue; needs: number[] }>();

  constructor(readonly forge: Forge, readonly page: string, readonly filter: IssueFilter) {}

  #distrustOf(issue: Issue): Promise<string | undefined> | undefined {
    return this.filter.anyAuthor ? undefined : distrustOf(this.forge, issue, this.filter.label);
  }

  #skip(issue: Issue, reason: string): void {
    this.skipped.push({ number: issue.number, title: titleOf(issue), reason });
  }

  async #needsOf({ number, body, mayBeBlocked }: Issue): Promise<number[]> {
    const all = [...dependenciesIn(body, this.page), ...mayBeBlocked ? await this.forge.blockersOf(number) : []];
    return [...new Set(all)].filter((other) => other !== number);
  }

  async considerNew(issue: Issue, wasTaken: boolean): Promise<void> {
    const objection = wasTaken && !this.filter.again ? REMOVED : await this.#distrustOf(issue);
    if (objection) this.#skip(issue, objection);
    else this.#fresh.set(issue.number, { issue, needs: await this.#needsOf(issue) });
  }

  /** Each is taken after all that it depends on, so one that waits for an open issue that is no task is left for later. */
  async takeNew(): Promise<void> {
    const fresh = new Map([...this.#fresh].sort(([a], [b]) => a - b));
    const others = [...fresh.values()].flatMap(({ needs }) => needs)
      .filter((number) => !fresh.has(number) && !this.tasks.has(number));
    const settled = new Set<number>();
    await forEach(new Set(others), async (number) => {
      if (!(await this.forge.issue(number))?.isOpen) settled.add(number);
    });
    const isMissing = (number: number): boolean => !this.tasks.has(number) && !settled.has(number);
    for (let count = Infinity; fresh.size < count;) {
      count = fresh.size;
      for (const [number, { issue, needs }] of fresh) {
        if (needs.some(isMissing)) continue;
        const after = needs.filter((other) => !settled.has(other)).map(String);
        const text = { title: titleOf(issue), description: descriptionOf(issue) };
        this.tasks.set(number, { key: `${number}`, ...text, isDone: false, after });
        fresh.delete(number);
      }
    }
    for (const { issue, needs } of fresh.values()) {
      this.#skip(issue, `it depends on #${needs.find(isMissing)}, which is open and was not taken`);
    }
  }

  /** For a task that has not been started. `listed` is its issue, if that is open and has the label. */
  async follow(number: number, listed: Issue | undefined): Promise<void> {
    const task = this.tasks.get(number) as ImportedTask;
    if (!listed) return void (task.isDone = (await this.forge.issue(number))?.isOpen === false);
    const description = descriptionOf(listed);
    const isEdited = description.replace(/\s/g, "") !== task.description.replace(/\s/g, "");
    if (isEdited ? await this.#distrustOf(listed) : this.#fresh.size === 0) return;
    const needs = (await this.#needsOf(listed)).filter((other) => this.tasks.has(other)).map(String);
    const { after } = task;
    Object.assign(task, { title: titleOf(listed), description, after: [...new Set([...after, ...needs])] });
    if (findCycle([task.key], (key) => this.tasks.get(Number(key))?.after ?? [])) task.after = after;
  }
}

async function forgeOf(context: Context): Promise<Forge> {
  const { forge, name } = await openRemote(context, context.cwd);
  if (forge) return forge;
  throw refusal(
    "no_forge",
    `${name} is not on a GitHub, a Gitea or a Forgejo that agentgrid can tell`,
    "Log in to it first, with `gh auth login --hostname HOST` or `tea login add`.",
  );
}

export async function readIssues(
  context: Context,
  filter: IssueFilter,
): Promise<{ source: Source; skipped: SkippedIssue[]; isAnyOpen: boolean }> {
  if (filter.label?.trim() === "") throw usageError("The label is empty", "Leave out --label to take every issue.");
  if (filter.anyAuthor && isLead(context)) {
    throw new AgentgridError("needs_person", "Only the user can have strangers' issues taken", {
      hint: "Leave out --any-author, or ask them to run this.",
      exitCode: EXIT.needsPerson,
    });
  }
  const board = boardOf(context);
  const forge = await forgeOf(context);
  context.progress(`Reading the issues on ${forge.name}`);
  const { id, url } = await forge.repository();
  const scope = `issues ${id}`;
  const listed = new Map((await forge.issues(filter.label)).map((issue) => [issue.number, issue]));
  const known = itemsOf(board, "task").filter(({ source }) => source?.startsWith(`${scope}\n`));
  const keys = new Map(known.map((item) => [item.id, `${issueOf(item)}`]));

  const reading = new Reading(forge, url, filter);
  for (const item of known) {
    const after = needsOf(board, item.id).flatMap((need) => keys.get(need) ?? []);
    const { title, description } = item;
    const number = issueOf(item) ?? 0;
    reading.tasks.set(number, { key: `${number}`, title, description: description ?? "", isDone: false, after });
  }
  const sql = "SELECT 1 FROM taken_issues WHERE project = ? AND scope = ? AND number = ?";
  await forEach(
    listed.values().filter(({ number }) => !reading.tasks.has(number)),
    (issue) => reading.considerNew(issue, board.store.get(sql, board.project, scope, issue.number) !== undefined),
  );
  await reading.takeNew();
  const waiting = known.filter(({ state }) => state === "todo").map((item) => issueOf(item) ?? 0);
  await forEach(waiting, (number) => reading.follow(number, listed.get(number)));
  return {
    source: keyedSource("issues", scope, [...reading.tasks].sort(([a], [b]) => a - b).map(([, task]) => task)),
    skipped: reading.skipped.sort((a, b) => a.number - b.number),
    isAnyOpen: listed.size > 0,
  };
}

/** Puts what `readIssues` has read on the board. Call it in a transaction. */
export function addIssues(board: Board, source: Source, warnings: Warnings): Imported {
  for (const { key } of source.match(board).tasks) {
    board.store.run("INSERT OR IGNORE INTO taken_issues VALUES (?, ?, ?)", board.project, source.scope, Number(key));
  }
  return importSource(board, source, warnings);
}

export function keepIssueFilter({ store, project }: Board, { label, anyAuthor }: IssueFilter): void {
  store.run(
    "INSERT OR REPLACE INTO issue_imports VALUES (?, ?, ?)",
    project,
    label ?? null,
    Number(anyAuthor ?? false),
  );
}

/** What the project's last `board import --issues` asked for. */
export function lastIssueFilter({ store, project }: Board): IssueFilter | undefined {
  const sql = "SELECT label, any_author FROM issue_imports WHERE project = ?";
  const row = store.get<{ label: string | null; any_author: number }>(sql, project);
  return row && { label: row.label ?? undefined, anyAuthor: Boolean(row.any_author) };
}

/** For a caller that keeps taking issues. */
export async function importIssues(
  context: Context,
  filter: IssueFilter,
): Promise<{ added: Item[]; skipped: SkippedIssue[] }> {
  const board = boardOf(context);
  const { source, skipped } = await readIssues(context, filter);
  const { tasks, existing } = board.store.transaction(() => addIssues(board, source, new Warnings()));
  return { added: tasks.slice(existing).flatMap(({ id }) => findItem(board, id) ?? []), skipped };
}

import * as z from "zod/mini";
import { type Discussion, eventsOf, findDiscussion, requireAccessibleDiscussion } from "../discussions/log.ts";
import { compilePlan } from "../discussions/plan.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { typedPath, unlessMissing } from "../platform/files.ts";
import { projectOf } from "../platform/git/repository.ts";
import { defineOperation, described } from "../platform/operation.ts";
import { basename, dirname } from "../platform/paths.ts";
import { readSmallFile } from "../platform/settings_file.ts";
import { cutToWidth } from "../platform/text_width.ts";
import { normalizeName } from "../terminal/panes/labels.ts";
import { addItem, changeItem, MAX_TITLE_LENGTH, refuseCycles, reword, setNeeds } from "./changes.ts";
import type { Warn } from "./checklist_lines.ts";
import { type Board, boardOf, describeTask, findItem, type Item, type Kind, needsOf, type Task } from "./items.ts";
import { matchImported, sourceKeyOf, storyKeyOf } from "./matching.ts";
import { type ChecklistTask, type ImportedTask, parseChecklist } from "./outline.ts";

const MAX_IMPORTED = 20_000;
const WARNINGS_SHOWN = 10;

type Source =
  & { scope: string }
  & ({ kind: "discussion"; tasks: ImportedTask[] } | { kind: "file"; tasks: ChecklistTask[] });

function shortened(title: string): string {
  return title.length > MAX_TITLE_LENGTH ? `${title.slice(0, MAX_TITLE_LENGTH - 1).toWellFormed()}…` : title;
}

/** A title that is too long is kept whole in the description. */
function fitted<Task extends ImportedTask>(task: Task): Task {
  const title = shortened(task.title);
  return title === task.title ? task : { ...task, title, description: `${task.title}\n\n${task.description}` };
}

function fromDiscussion({ store }: Context, discussion: Discussion): Source {
  const story = cutToWidth(discussion.state.topic.split("\n", 1)[0] ?? "", 200);
  const tasks = compilePlan(eventsOf(store, discussion)).tasks.map((
    { id, title, description = "", depends_on = [] },
  ) => (
    { key: id, title, description, isDone: false, after: depends_on, story }
  ));
  return { kind: "discussion", scope: `discussion ${discussion.id}`, tasks: tasks.map(fitted) };
}

async function sourceOf(context: Context, name: string, warn: Warn): Promise<Source> {
  const { store, state, cwd, env } = context;
  const path = typedPath(name, cwd, env.HOME);
  const real = unlessMissing(() => Deno.realPathSync(path));
  const plans = unlessMissing(() => Deno.realPathSync(state.discussions));
  // A plan's file is its discussion, so that importing both makes no duplicates.
  const isPlan = real && plans && dirname(dirname(real)) === plans;
  const discussion = findDiscussion(store, isPlan ? basename(dirname(real)) : name);
  if (discussion) return fromDiscussion(context, await requireAccessibleDiscussion(context, discussion.id));
  if (!real) {
    throw new AgentgridError("unknown_source", `"${name}" is neither a discussion nor a file`, {
      hint: "See: agentgrid discuss list",
    });
  }
  // The path is relative to the project, so that the file is the same source from any worktree.
  const root = projectOf(real);
  return {
    kind: "file",
    scope: `file ${root === real ? real : real.slice(root.length)}`,
    tasks: parseChecklist(readSmallFile(real) ?? "", warn).map(fitted),
  };
}

function importAll(board: Board, source: Source, warn: Warn): { added: string[]; existing: string[] } {
  const { store, project } = board;
  const { scope, tasks } = source;
  const known = (key: string): Item | undefined =>
    store.get("SELECT * FROM board_items WHERE project = ? AND source = ?", project, `${scope}\n${key}`);
  const ensure = (kind: Kind, key: string, draft: { title: string; parent?: string | undefined }): Item =>
    known(`${kind} ${key}`) ?? addItem(board, { kind, ...draft, source: `${scope}\n${kind} ${key}` });
  function storyOf({ epic, story }: ImportedTask): string | undefined {
    const parent = epic === undefined ? undefined : ensure("epic", normalizeName(epic), { title: shortened(epic) }).id;
    return story === undefined
      ? undefined
      : ensure("story", storyKeyOf({ epic, story }), { title: shortened(story), parent }).id;
  }

  const matched = source.kind === "file" ? matchImported(board, source, warn) : undefined;
  const freshKeys = new Set<string>();
  const items = new Map(tasks.map((task) => {
    const { key, title, description } = task;
    const earlier = matched ? matched.get(key) : known(`task ${key}`);
    if (!earlier) freshKeys.add(key);
    const item = earlier ?? addItem(board, { kind: "task", title, description, parent: storyOf(task) });
    const sourceKey = matched ? sourceKeyOf(item, task as ChecklistTask) : `task ${key}`;
    store.update("board_items", { source: `${scope}\n${sourceKey}` }, { project, id: item.id });
    return [key, item];
  }));
  for (const { key, title, description, after, isDone } of tasks) {
    const item = items.get(key) as Item;
    const unknown = after.find((other) => !items.has(other));
    if (unknown !== undefined) {
      throw new AgentgridError("unknown_task", `"${title}" depends on "${unknown}", which is not one of the tasks`, {
        hint:
          "Nothing was imported. Write the plan with `discuss export ID --format plan -o FILE`, mend that, and import it.",
      });
    }
    // A task follows its source until it is changed on the board. From then on, only links to new tasks are added.
    const follows = item.updated_at === item.created_at;
    const links = after.filter((other) => follows || freshKeys.has(other)).map((other) => items.get(other)?.id ?? "");
    if (follows) reword(board, item, title, description);
    if (follows || links.length > 0) setNeeds(board, item.id, [...(follows ? [] : needsOf(board, item.id)), ...links]);
    if (isDone && item.state === "todo") changeItem(board, item, { state: "done" });
  }
  refuseCycles(board, [...items.values()].map(({ id }) => id), (id) => findItem(board, id)?.title ?? id);
  const ids = (isFresh: boolean): string[] =>
    [...items].filter(([key]) => freshKeys.has(key) === isFresh).map(([, { id }]) => id);
  return { added: ids(true), existing: ids(false) };
}

/** The first few warnings in line order, and only the line numbers of the rest. */
function listed(warnings: ReadonlyMap<string, number>): string {
  const shown = [...warnings].sort(([, a], [, b]) => a - b);
  const more = [...new Set(shown.splice(WARNINGS_SHOWN).map(([, line]) => line))];
  const lines = `${more.slice(0, 100).join(", ")}${more.length > 100 ? ` and ${more.length - 100} others` : ""}`;
  return [...shown.map(([text]) => text), ...(more.length > 0 ? [`There is more, on lines ${lines}.`] : [])].join("\n");
}

export default defineOperation({
  effect: "write",
  details: "In a checklist, `#` is an epic and `##` a story; an item waits for those nested in it. " +
    "A second run adds only what is new, and marks ticked items done.",
  input: z.object({ source: described(z.string(), "A discussion's id, or a Markdown file") }),
  commandLine: { arguments: ["source"] },

  async run(context, input): Promise<{ added: number; existing: number; tasks: Task[]; warning?: string }> {
    const warnings = new Map<string, number>();
    const warn: Warn = (line, text) => warnings.set(`Line ${line}: ${text}`, line);
    const source = await sourceOf(context, input.source, warn);
    if (source.tasks.length === 0 || source.tasks.length > MAX_IMPORTED) {
      throw new AgentgridError(
        "nothing_to_import",
        `${input.source} has ${source.tasks.length} tasks, and an import takes 1 to ${MAX_IMPORTED}\n${
          listed(warnings)
        }`.trim(),
        {
          hint: "A discussion needs a task_breakdown, and a file lines such as `- [ ] Write the parser`.",
        },
      );
    }
    const board = boardOf(context);
    const { added, existing } = board.store.transaction(() => importAll(board, source, warn));
    const tasks = [...existing, ...added].map((id) => describeTask(board, findItem(board, id) as Item));
    const warning = listed(warnings);
    return { added: added.length, existing: existing.length, tasks, ...(warning && { warning }) };
  },
  present: (
    { added, existing, warning },
  ) => [
    `Added ${added} ${added === 1 ? "task" : "tasks"}${existing > 0 ? `; ${existing} were there already` : ""}.`,
    ...warning?.split("\n").map((text) => ({ text, tone: "attention" as const })) ?? [],
  ],
});

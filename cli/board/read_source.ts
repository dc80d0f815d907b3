// What a name that is given for an import stands for: a discussion, a file, or the plan in a folder.
import { type Discussion, eventsOf, findDiscussion, requireAccessibleDiscussion } from "../discussions/log.ts";
import { compilePlan } from "../discussions/plan.ts";
import type { Context } from "../platform/context.ts";
import { type AgentgridError, refusal, usageError } from "../platform/errors.ts";
import { statOf, typedPath, unlessMissing, unlessUnreadable } from "../platform/files.ts";
import { projectOf } from "../platform/git/repository.ts";
import { basename, dirname } from "../platform/paths.ts";
import { readSmallFile } from "../platform/settings_file.ts";
import { closest } from "../platform/suggest.ts";
import { cutToWidth } from "../platform/text_width.ts";
import { type Line, readLines, type Warn } from "./checklist_lines.ts";
import { boardOf, findItem } from "./items.ts";
import { checklistSource, wasChecklist } from "./matching.ts";
import { inFileOrder, parseChecklist } from "./outline.ts";
import { planIn, specBeside } from "./plans/files.ts";
import { readPlan } from "./plans/formats.ts";
import { type Format, FORMAT_NAMES } from "./plans/plan.ts";
import { planSource } from "./plans/tasks.ts";
import { keyedSource, type Source, Warnings } from "./source.ts";

const MAX_IMPORTED = 20_000;
/** Beads keeps every issue that there ever was. */
const JSON_LINES_MEGABYTES = 50;
const WRITE_A_LIST = "Write each task as an item of a list, such as `1. Write the parser` or `- [ ] Write the parser`.";

export interface Request {
  source: string;
  format?: Format | undefined;
  tag?: string | undefined;
}

function checkCount(name: string, count: number, warnings: Warnings, hintIfNone = WRITE_A_LIST): void {
  if (count > 0 && count <= MAX_IMPORTED) return;
  throw refusal(
    "nothing_to_import",
    `${name} has ${count > 0 ? `${count} tasks, and may have ${MAX_IMPORTED}` : "no tasks"}\n${warnings}`.trim(),
    count > 0 ? "Split it." : hintIfNone,
  );
}

function fromDiscussion({ store }: Context, discussion: Discussion, name: string): Source {
  const story = cutToWidth(discussion.state.topic.split("\n", 1)[0] ?? "", 200);
  const tasks = compilePlan(eventsOf(store, discussion)).tasks.map((
    { id, title, description = "", depends_on = [] },
  ) => (
    { key: id, title, description, isDone: false, after: depends_on, story }
  ));
  checkCount(name, tasks.length, new Warnings(), "A discussion needs a task_breakdown.");
  return keyedSource("discussion", `discussion ${discussion.id}`, tasks);
}

function fromFile(context: Context, path: string, { source, format, tag }: Request, warnings: Warnings): Source {
  // The path is relative to the project, so that the file is the same source from any worktree.
  const root = projectOf(path);
  const scope = `file ${root === path ? path : path.slice(root.length)}`;
  const text = readSmallFile(path, /\.jsonl$/i.test(path) ? JSON_LINES_MEGABYTES : undefined) ?? "";
  // Grouping its items now would add all that work a second time.
  const staysChecklist = wasChecklist(boardOf(context), scope);
  const warn: Warn = (line, text, kind) => warnings.add(text, line, kind);
  let read: Line[] | undefined;
  const lines = (): Line[] => read ??= readLines(text, warn);
  const plan = readPlan({ path, text, lines, format, tag }, staysChecklist ? new Warnings() : warnings);
  if (tag !== undefined && plan?.format !== "task-master") {
    throw usageError(`${source} is no plan of Task Master's, and so has no tags`, "Leave out --tag.");
  }
  if (plan && !staysChecklist) {
    checkCount(source, plan.groups.length, warnings);
    return planSource(plan, { scope, ...specBeside(path, plan.format) }, warnings);
  }
  // Too many boxes are refused before their dependencies are read, which takes most of the time.
  const boxes = lines().filter(({ kind }) => kind === "item").length;
  if (boxes > MAX_IMPORTED) checkCount(source, boxes, warnings);
  const tasks = parseChecklist(text, warn, lines(), (id) => findItem(boardOf(context), id)?.title);
  checkCount(source, tasks.length, warnings);
  if (!plan) return checklistSource(scope, tasks, warn);
  warnings.add(
    `This plan of ${FORMAT_NAMES[plan.format]}'s is on the board as a checklist already. ` +
      "So each item stays a task of its own, and waits for the one before it.",
  );
  return { ...checklistSource(scope, inFileOrder(tasks), warn), spec: specBeside(path, plan.format).spec };
}

function unknownSourceError({ cwd, env }: Context, name: string): AgentgridError {
  const path = typedPath(name, cwd, env.HOME);
  const beside = unlessUnreadable(() => [...Deno.readDirSync(dirname(path))]) ?? [];
  const meant = closest(basename(path), beside.map(({ name }) => name));
  const isPath = /[./]/.test(name);
  return refusal(
    "unknown_source",
    `There is no ${isPath ? "file" : "file or discussion"} ${name}`,
    meant
      ? `Did you mean ${name.replace(/[^/]*\/*$/, () => meant)}?`
      : isPath
      ? `It was looked for in ${dirname(path)}.`
      : "See: agentgrid discuss list",
  );
}

export async function readSource(context: Context, request: Request, warnings: Warnings): Promise<Source> {
  const { store, state, cwd, env } = context;
  const { source: name } = request;
  const real = unlessMissing(() => Deno.realPathSync(typedPath(name, cwd, env.HOME)));
  const plans = unlessMissing(() => Deno.realPathSync(state.discussions));
  // A plan's file is its discussion, so that importing both makes no duplicates.
  const isPlan = real && plans && dirname(dirname(real)) === plans;
  const discussion = findDiscussion(store, isPlan ? basename(dirname(real)) : name);
  if (discussion) return fromDiscussion(context, await requireAccessibleDiscussion(context, discussion.id), name);
  if (!real) throw unknownSourceError(context, name);
  return fromFile(context, statOf(real)?.isDirectory ? planIn(real, name) : real, request, warnings);
}

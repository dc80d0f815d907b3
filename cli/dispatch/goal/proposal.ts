// Reads and judges what a planner proposes, or what the user has made of that.
import { MAX_TITLE_LENGTH } from "../../board/states.ts";
import { findCycle } from "../../platform/cycles.ts";
import { messageOf } from "../../platform/errors.ts";
import { withoutEscapes } from "../../platform/escapes.ts";
import { parseSettings } from "../../platform/settings_json.ts";

export const MAX_TASKS = 50;
const MAX_TASK_LENGTH = 15_000;
const MAX_FILES = 200;
const MAX_UNMET = 50;
const NOTE_LENGTH = 2000;
const PROBLEMS_SHOWN = 20;
const TASK_KEYS = ["id", "title", "description", "acceptance", "depends_on", "files"];

/** It is stored as JSON, so its keys must not change. */
export interface ProposedTask {
  id: string;
  title: string;
  description: string;
  acceptance: string[];
  depends_on: string[];
  files: string[];
}

export interface Proposal {
  tasks: ProposedTask[];
  note: string;
}

export interface Comparison extends Proposal {
  /** The goal is met if there is none. */
  unmet: string[];
}

/** Its message says all that is wrong, in words for the planner or the user. */
export class InvalidProposal extends Error {
  constructor(problems: readonly string[]) {
    super(problems.slice(0, PROBLEMS_SHOWN).join("\n"));
  }
}

type Values = Readonly<Record<string, unknown>>;

function isValues(value: unknown): value is Values {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** It is shown at a terminal, so nothing of it may move the cursor. */
function textOf(value: unknown): string {
  return typeof value === "string" || typeof value === "number" ? withoutEscapes(String(value)).trim() : "";
}

/** Undefined if it holds anything but texts. One text is a list of one. */
function textsOf(value: unknown): string[] | undefined {
  const texts = [value ?? []].flat().map(textOf);
  return texts.includes("") ? undefined : texts;
}

/** The last fenced block that holds an object, or else all from the first line that starts one. */
export function objectIn(reply: string): unknown {
  const lines = reply.split(/\r?\n/);
  const fence = lines.findLastIndex((line, at) => /^\s*```\w*\s*$/.test(line) && /^\s*\{/.test(lines[at + 1] ?? ""));
  const start = fence >= 0 ? fence + 1 : Math.max(lines.findIndex((line) => line.startsWith("{")), 0);
  const end = lines.findIndex((line, at) => at > start && /^\s*```\s*$/.test(line));
  const text = lines.slice(start, fence >= 0 && end >= 0 ? end : undefined).join("\n");
  if (!text.includes("{")) throw new InvalidProposal(["The reply has no JSON object in it."]);
  try {
    return parseSettings(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1 || undefined), "The reply");
  } catch (error) {
    throw new InvalidProposal([messageOf(error)]);
  }
}

/** A remark or quotes, as in "`a.js` (new)", would hide that two tasks name one file. */
function pathOf(text: string): string {
  return text.replace(/ \([^/()]*\)$/, "").replaceAll("`", "").replaceAll("\\", "/").replace(/^(\.\/)+(?=.)/, "");
}

function taskOf(value: unknown, at: number, problems: string[]): ProposedTask {
  const values = isValues(value) ? value : {};
  const [id, title] = [textOf(values.id), textOf(values.title).replace(/\s+/g, " ")];
  const fault = (text: string): number =>
    problems.push(`Task ${id ? `"${id.slice(0, 50)}"` : `number ${at + 1}`} ${text}.`);
  const list = (key: string): string[] =>
    textsOf(values[key]) ?? (fault(`has something other than text in "${key}"`), [""]);
  const task = {
    id,
    title,
    description: textOf(values.description),
    acceptance: list("acceptance"),
    depends_on: list("depends_on").filter(Boolean),
    files: list("files").map(pathOf),
  };
  // A mistyped `depends_on` would otherwise let the task start too early.
  for (const key of Object.keys(values).filter((key) => !TASK_KEYS.includes(key))) {
    fault(`has the key "${key.slice(0, 50)}", which is none of ${TASK_KEYS.join(", ")}`);
  }
  if (!id) fault('has no "id"');
  if (!title || title.length > MAX_TITLE_LENGTH) fault(`needs a "title" of 1 to ${MAX_TITLE_LENGTH} characters`);
  if (typeof (values.description ?? "") === "object") fault('has something other than text in "description"');
  if (task.acceptance.length === 0) fault('has no criteria in "acceptance"');
  if (task.files.length === 0 || task.files.length > MAX_FILES) fault(`needs 1 to ${MAX_FILES} paths in "files"`);
  for (const path of task.files.filter((path) => /^(\/|~\/|[a-z]:\/)|(^|\/)(\.\.|\.git)(\/|$)/i.test(path))) {
    fault(`names ${path.slice(0, 200)}, which is no path from the top of the repository`);
  }
  if (JSON.stringify(task).length > MAX_TASK_LENGTH) fault(`is longer than ${MAX_TASK_LENGTH} characters`);
  return task;
}

/** `finished` are the ids of tasks on the board, which one may depend on to no effect. */
function tasksOf(value: unknown, finished: readonly string[] = []): ProposedTask[] {
  if (!Array.isArray(value)) throw new InvalidProposal(['There is no list of "tasks".']);
  if (value.length > MAX_TASKS) {
    throw new InvalidProposal([`There are ${value.length} tasks, and ${MAX_TASKS} at most.`]);
  }
  const problems: string[] = [];
  const tasks = value.map((one, at) => taskOf(one, at, problems));
  const byId = Map.groupBy(tasks, ({ id }) => id);
  for (const [id, { length }] of byId) if (id && length > 1) problems.push(`${length} tasks have the id "${id}".`);
  for (const task of tasks) {
    task.depends_on = [...new Set(task.depends_on)].filter((id) => byId.has(id) || !finished.includes(id));
    for (const id of task.depends_on.filter((id) => !byId.has(id))) {
      problems.push(`Task "${task.id}" depends on "${id.slice(0, 50)}", which is the id of no task in this plan.`);
    }
  }
  const cycle = findCycle(byId.keys(), (id) => byId.get(id)?.[0]?.depends_on ?? []);
  if (cycle) problems.push(`The dependencies form a cycle: ${cycle.join(" → ")}.`);
  if (problems.length > 0) throw new InvalidProposal(problems);
  return tasks;
}

function noteOf({ note }: Values): string {
  return textOf(note).slice(0, NOTE_LENGTH).toWellFormed();
}

export function proposalOf(value: unknown): Proposal {
  const values = isValues(value) ? value : {};
  const proposal = { tasks: tasksOf(values.tasks), note: noteOf(values) };
  if (proposal.tasks.length > 0 || proposal.note) return proposal;
  throw new InvalidProposal(['There are no tasks, and no "note" that says why.']);
}

/** With no `finished`, no tasks may be added, and any are passed over. */
export function comparisonOf(value: unknown, finished: readonly string[] | undefined): Comparison {
  const values = isValues(value) ? value : {};
  const { met, tasks = [] } = values;
  const unmet = textsOf(values.unmet);
  const problem = typeof met !== "boolean"
    ? '"met" must be true or false.'
    : !unmet
    ? '"unmet" must be a list of texts.'
    : met && (unmet.length > 0 || (Array.isArray(tasks) && tasks.length > 0))
    ? '"met" is true, so "unmet" and "tasks" must be empty.'
    : !met && unmet.length === 0 && '"met" is false, so "unmet" must say what is missing.';
  if (problem || !unmet) throw new InvalidProposal([problem || ""]);
  return {
    unmet: unmet.slice(0, MAX_UNMET).map((text) => text.slice(0, NOTE_LENGTH).toWellFormed()),
    note: noteOf(values),
    tasks: finished ? tasksOf(tasks ?? [], finished) : [],
  };
}

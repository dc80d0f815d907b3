// Task Master's tasks.json. Only dependencies give an order, and a task's subtasks are its steps.
import { usageError } from "../../platform/errors.ts";
import { abridged, type Warnings } from "../source.ts";
import { PRIORITIES } from "../states.ts";
import { type Group, isOpen, link, type Plan, type Step } from "./plan.ts";
import { identified, isRecord, type JsonRecord, listOf, paragraphs, textOf } from "./records.ts";

export function tagsIn(file: JsonRecord): Map<string, unknown[]> {
  if (Array.isArray(file.tasks)) return new Map([["master", file.tasks]]);
  return new Map(
    Object.entries(file).flatMap(([tag, value]) =>
      isRecord(value) && Array.isArray(value.tasks) ? [[tag, value.tasks]] : []
    ),
  );
}

function chooseTag(tags: readonly string[], { tag, current }: Tags, warnings: Warnings): string {
  const chosen = tag ?? [current, "master"].find((name) => name && tags.includes(name)) ??
    (tags.length === 1 && tags[0]);
  if (!chosen || !tags.includes(chosen)) {
    throw usageError(
      tag === undefined ? "The file has no current tag" : `The file has no tag "${tag.slice(0, 50)}"`,
      `Give one with --tag: ${abridged(tags, 20)}`,
    );
  }
  const others = tags.filter((name) => name !== chosen);
  if (tag === undefined && others.length > 0) {
    warnings.add(`Only the tag ${chosen} is read. \`board import --tag\` reads another: ${abridged(others, 20)}.`);
  }
  return chosen;
}

function stepOf(record: JsonRecord, id: string, title: string): Step {
  const status = textOf(record.status).toLowerCase().replace(/[ _]/, "-") || "pending";
  const isDone = status === "done" || status === "completed";
  const isWanted = isDone || status === "pending" || status === "in-progress";
  const details = paragraphs([
    ["", record.description],
    ["Details", record.details],
    ["Acceptance criteria", record.acceptanceCriteria],
    ["How to test it", record.testStrategy],
  ]);
  return { id, title, details, isDone, leftOut: isWanted ? undefined : status === "review" ? "in review" : status };
}

/** Also gives the tasks that the subtasks depend on. A bare number is a sibling's, where there is one. */
function subtasksOf(task: JsonRecord & { id: string }): { steps: Step[]; outside: string[] } {
  const idOf = (typed: string): string => typed.includes(".") ? typed : `${task.id}.${typed}`;
  const records = identified(task.subtasks, `Task ${task.id.slice(0, 50)}'s subtask`);
  const steps = new Map(records.map((record) => [idOf(record.id), stepOf(record, idOf(record.id), record.title)]));
  const outside = records.flatMap(({ id, dependencies }) => {
    const step = steps.get(idOf(id)) as Step;
    const needs = listOf(dependencies).map(textOf);
    const siblings = needs.flatMap((need) => steps.get(idOf(need)) ?? []);
    if (siblings.length > 0) step.details = `After ${siblings.map(({ id }) => id).join(", ")}.\n${step.details}`;
    if (siblings.some(({ leftOut }) => leftOut)) step.leftOut ??= "waiting for what is left out";
    return isOpen(step) ? needs.filter((need) => !steps.has(idOf(need))) : [];
  });
  return { steps: [...steps.values()], outside };
}

export interface Tags {
  /** The one that was asked for. */
  tag: string | undefined;
  /** The one that Task Master is set to. */
  current: string | undefined;
}

export function readTaskMaster(file: JsonRecord, choice: Tags, warnings: Warnings): Plan {
  const tags = tagsIn(file);
  const tag = chooseTag([...tags.keys()], choice, warnings);
  const tasks = identified(tags.get(tag), "Task").map((record) => {
    const { steps, outside } = subtasksOf(record);
    const priority = textOf(record.priority).toLowerCase().replace("critical", "urgent");
    const rank = PRIORITIES.findIndex((name) => name === priority);
    const group: Group = {
      ...stepOf(record, record.id, record.title),
      prefix: `Task ${record.id}: `,
      steps,
      after: new Set(),
      priority: rank < 0 ? undefined : rank,
    };
    return { group, needs: listOf(record.dependencies).map(textOf), outside };
  });
  const byId = new Map(tasks.map(({ group }) => [group.id, group]));
  const find = (id: string): Group | undefined => byId.get(id) ?? byId.get(id.split(".", 1)[0] ?? "");
  const [unknown, circular]: [string[], string[]] = [[], []];
  for (const { group, needs, outside } of tasks) {
    for (const other of needs.flatMap((id) => find(id) ?? [])) if (other !== group) group.after.add(other);
    if (isOpen(group)) {
      unknown.push(...[...needs, ...outside].filter((id) => !find(id)).map((id) => `${group.id} on ${id}`));
    }
  }
  // Subtasks can depend on each other both ways between two tasks, each of which is run whole.
  for (const { group, outside } of tasks.filter(({ group }) => isOpen(group))) {
    for (const other of outside.flatMap((id) => find(id) ?? [])) {
      if (!link(group, other)) circular.push(`${group.id} on ${other.id}`);
    }
  }
  if (unknown.length > 0) warnings.add(`These dependencies name no task, and are dropped: ${abridged(unknown, 20)}.`);
  if (circular.length > 0) {
    warnings.add(
      `These dependencies of subtasks would make a cycle of tasks, and are dropped: ${abridged(circular, 20)}.`,
    );
  }
  return { format: "task-master", title: tag === "master" ? "" : tag, part: tag, groups: [...byId.values()] };
}

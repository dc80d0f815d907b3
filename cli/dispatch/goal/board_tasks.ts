// A goal's tasks on the board. Call what changes them in a transaction.
import { addItem, setNeeds } from "../../board/changes.ts";
import { type Board, findItem, needsOf } from "../../board/items.ts";
import { cutToWidth } from "../../platform/text_width.ts";
import { type Goal, tasksOf } from "./goals.ts";
import { inOrder } from "./overlaps.ts";
import type { ProposedTask } from "./proposal.ts";

/** So that a plain command's prompt still fits in a variable. */
const GOAL_LENGTH = 12_000;

function descriptionOf({ description, acceptance, files }: ProposedTask, { text }: Goal): string {
  const bullets = (lines: readonly string[]): string => lines.map((line) => `- ${line}`).join("\n");
  const goal = text.length > GOAL_LENGTH
    ? `${text.slice(0, GOAL_LENGTH).toWellFormed()}\n[The rest is left out.]`
    : text;
  return [
    description,
    `Acceptance criteria:\n${bullets(acceptance)}`,
    `It is expected to touch these files. Other agents may be at work on the rest:\n${bullets(files)}`,
    `It is one step towards this goal:\n${goal.replace(/^/gm, "> ")}`,
  ].filter(Boolean).join("\n\n");
}

/** Returns the goal with those tasks. They wait for its earlier ones whose work is not on the base yet. */
export function addTasks(board: Board, goal: Goal, proposed: readonly ProposedTask[]): Goal {
  const { tasks = [], apart = [] } = goal;
  if (proposed.length === 0) return { ...goal, tasks };
  const unmerged = tasksOf(board, goal).filter(({ state }) => state !== "done").map(({ id }) => id);
  const title = cutToWidth(goal.text.replace(/^#+ /, "").split("\n", 1)[0] ?? "", 200);
  const story =
    (findItem(board, goal.story ?? "") ?? addItem(board, { kind: "story", title: title.trim() || "Goal" })).id;
  const ids = new Map<string, string>();
  const idsOf = (keys: readonly string[]): string[] => keys.flatMap((key) => ids.get(key) ?? []);
  const pairs = inOrder(proposed).flatMap((task) => {
    const { id } = addItem(board, {
      kind: "task",
      title: task.title,
      description: descriptionOf(task, goal),
      parent: story,
    });
    ids.set(task.id, id);
    setNeeds(board, id, [...unmerged, ...idsOf([...task.depends_on, ...task.shares])]);
    return idsOf(task.shares).map((first): [string, string] => [id, first]);
  });
  return { ...goal, story, tasks: [...tasks, ...ids.values()], apart: [...apart, ...pairs] };
}

/** The tasks that wait, only for their files' sake, for one that is blocked or itself depends on one that is. */
export function heldUp(board: Board, goal: Goal): NonNullable<Goal["apart"]> {
  const { apart = [] } = goal;
  const stuck = new Set<string>();
  for (const { id, state } of apart.length > 0 ? tasksOf(board, goal) : []) {
    const needs = needsOf(board, id).filter((need) => !apart.some(([task, first]) => task === id && first === need));
    if (state === "blocked" || (state === "todo" && needs.some((need) => stuck.has(need)))) stuck.add(id);
  }
  return apart.filter(([task, first]) =>
    stuck.has(first) && !stuck.has(task) && findItem(board, task)?.state === "todo"
  );
}

/** Lets those go first: the other of each pair then waits for it instead. */
export function release(board: Board, goal: Goal): Goal {
  const freed = heldUp(board, goal);
  for (const [task, first] of freed) {
    setNeeds(board, task, needsOf(board, task).filter((need) => need !== first));
  }
  const apart = goal.apart?.filter((pair) => !freed.includes(pair)) ?? [];
  for (const [task, first] of freed) {
    const earlier = new Set([task]);
    for (const id of earlier) for (const need of needsOf(board, id)) earlier.add(need);
    if (earlier.has(first)) continue;
    setNeeds(board, first, [...needsOf(board, first), task]);
    apart.push([first, task]);
  }
  return { ...goal, apart };
}

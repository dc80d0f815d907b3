// What a run's report says of its goal.
import type { Board } from "../../board/items.ts";
import { cutWithEllipsis } from "../../platform/text_width.ts";
import { listOf } from "../../platform/view.ts";
import { type Goal, goalOf, resultOf, tasksOf } from "./goals.ts";

export interface GoalReport {
  text: string;
  planner: string;
  /** `unknown` unless the planner has compared the work, as it is now, with the goal. */
  state: "met" | "unmet" | "unknown";
  /** Why it is `unknown`. */
  reason: string | null;
  /** What was missing at the last comparison. */
  unmet: string[];
  /** The planner's own words then. */
  note: string | null;
  tasks: string[];
  /** Those that the planner added for what was missing. */
  added: string[];
  /** Those whose work counts towards it, but is not merged. */
  unmerged: string[];
}

function whyUnknown({ tasks, proposal, failure, comparison }: Goal, result: string): string {
  if (!tasks) return proposal ? "its plan waits for you" : "it has no plan yet";
  if (failure?.result === result) return failure.reason;
  return comparison
    ? "the work has changed since the planner compared it"
    : "the planner has not compared the result with it";
}

export function goalReportOf(board: Board, dispatch: string): GoalReport | null {
  const goal = goalOf(board.store, dispatch);
  if (!goal) return null;
  const { text, planner, comparison, tasks = [], added = [] } = goal;
  const result = resultOf(board, goal);
  const isCurrent = comparison?.result === result;
  return {
    text,
    planner: planner.label,
    state: !isCurrent ? "unknown" : comparison.unmet.length > 0 ? "unmet" : "met",
    reason: isCurrent ? null : whyUnknown(goal, result),
    unmet: comparison?.unmet ?? [],
    note: isCurrent && comparison.note || null,
    tasks,
    added,
    unmerged: tasksOf(board, goal).filter(({ state }) => state === "review").map(({ id }) => id),
  };
}

/** For the headline and the alert. */
export function verdictOn({ state, unmerged }: GoalReport): string {
  const met = unmerged.length > 0 ? "the goal is met once all is merged" : "the goal is met";
  return { met, unmet: "the goal is not met", unknown: "the goal is not known to be met" }[state];
}

export function linesOn({ text, planner, state, reason, unmet, note, added, unmerged }: GoalReport): string[] {
  return [
    cutWithEllipsis(text.replace(/\s+/g, " "), 200),
    state === "unknown" && `Whether it is met is not known, since ${reason}`,
    state === "met" && `${planner} finds it met${unmerged.length > 0 ? `, with ${listOf(unmerged)} merged` : ""}.`,
    ...unmet.map((one) => `${state === "unmet" ? "Still unmet" : "Unmet at the last comparison"}: ${one}`),
    note && `The planner says: ${note}`,
    added.length > 0 && `It added ${listOf(added)} for what the first plan had missed.`,
  ].filter((line) => typeof line === "string");
}

/** For a run that has finished. Where tasks of the goal are unfinished, those say what is needed. */
export function needsOfGoal(
  goal: GoalReport,
  tasks: readonly { id: string; state: string }[],
): { task: null; reason: string; command: string }[] {
  const need = (reason: string, command: string): ReturnType<typeof needsOfGoal> => [{ task: null, reason, command }];
  if (goal.state === "unknown") {
    return need("the result has not been compared with the goal", "agentgrid dispatch resume");
  }
  const isOpen = tasks.some(({ id, state }) => goal.tasks.includes(id) && (state === "todo" || state === "blocked"));
  return goal.state === "met" || isOpen
    ? []
    : need("the goal is not met. Have what is missing planned", 'agentgrid dispatch --goal "TEXT"');
}

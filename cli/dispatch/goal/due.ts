// What the policy needs to know of a goal.
import type { Board } from "../../board/items.ts";
import { holdsSlot } from "../policy/slots.ts";
import type { Attempt } from "../policy/state.ts";
import { heldUp } from "./board_tasks.ts";
import { goalOf, resultOf } from "./goals.ts";

/** Whether it has a step to take, now that no task can move. */
export function isGoalDue(board: Board, dispatch: string): boolean {
  const goal = goalOf(board.store, dispatch);
  if (!goal?.tasks) return false;
  const result = resultOf(board, goal);
  return heldUp(board, goal).length > 0 || (goal.comparison?.result !== result && goal.failure?.result !== result);
}

/** A blocked task that is answered waits for one with the same files that has gone ahead of it, and is at work. */
export function keptApart(board: Board, dispatch: string, attempts: readonly Attempt[]): readonly Attempt[] {
  const apart = attempts.some(({ phase }) => phase === "ready") && goalOf(board.store, dispatch)?.apart || [];
  const atWork = new Set(
    attempts.filter((attempt) => attempt.phase === "ready" || holdsSlot(attempt)).map(({ task }) => task),
  );
  const waiting = new Set(apart.filter(([, first]) => atWork.has(first)).map(([task]) => task));
  return attempts.map((attempt) =>
    attempt.phase === "ready" && waiting.has(attempt.task) ? { ...attempt, notBefore: Infinity } : attempt
  );
}

// Whether a goal has a step to take, now that no task can move.
import type { Board } from "../../board/items.ts";
import { heldUp } from "./board_tasks.ts";
import { goalOf, resultOf } from "./goals.ts";

export function isGoalDue(board: Board, dispatch: string): boolean {
  const goal = goalOf(board.store, dispatch);
  if (!goal?.tasks) return false;
  const result = resultOf(board, goal);
  return heldUp(board, goal).length > 0 || (goal.comparison?.result !== result && goal.failure?.result !== result);
}

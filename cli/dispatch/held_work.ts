// Finished work that was blocked by something other than its agent, such as an uncommitted file of the user's.
import { attemptAt, canBeAnswered } from "../board/attempts.ts";
import { changeItem } from "../board/changes.ts";
import { type Board, itemsOf } from "../board/items.ts";
import { attemptById, changeAttempt } from "./attempts.ts";
import type { Attempt } from "./policy/state.ts";
import type { Run } from "./runs.ts";
import type { Settings } from "./settings.ts";

/** For a task that is blocked: its attempt, if a run with these settings can try that work again as it is. */
export function heldAttemptAt(board: Board, task: string, { remote }: Settings): Attempt | undefined {
  const { id, phase, merged_as } = attemptAt(board, task) ?? {};
  if (id === undefined || phase !== "closed" || merged_as || !canBeAnswered(board, task)) return undefined;
  const attempt = attemptById(board.store, id);
  return attempt?.heldFor && (remote?.mode === "each" || !attempt.onto) ? attempt : undefined;
}

export function hasHeldWork(board: Board, settings: Settings): boolean {
  return itemsOf(board, "task").some(({ id, state }) => state === "blocked" && heldAttemptAt(board, id, settings));
}

/** Each goes on from the end of its last turn, so its agent is not asked. Call it in a transaction. */
export function reopenHeldWork(board: Board, run: Run): void {
  for (const item of itemsOf(board, "task").filter(({ state }) => state === "blocked")) {
    const attempt = heldAttemptAt(board, item.id, run.settings);
    if (!attempt) continue;
    changeAttempt(board.store, attempt.id, {
      phase: "ended",
      dispatch: run.id,
      progress: {
        ending: { kind: "done", hasReply: true },
        // The merge queue remembers its verdict on the last round.
        round: attempt.round + 1,
        since: run.awake_ms,
        heldFor: undefined,
      },
    });
    changeItem(board, item, { state: "doing", assignee: attempt.agent });
  }
}

// What `dispatch`, `dispatch resume` and `task answer` share: the preflight, and then the run, here or detached.
import { type Board, itemsOf } from "../board/items.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { worktreeById } from "../platform/worktree_records.ts";
import { isHalfWay, openAttempts } from "./attempts.ts";
import { detach } from "./detach.ts";
import { logEvent } from "./events.ts";
import { awaitsPerson, type Goal } from "./goal/goals.ts";
import { checkPlanner, goalToPursue } from "./goal/start.ts";
import { carryOut, takeUp } from "./lifecycle.ts";
import { checkPools } from "./pools/preflight.ts";
import { checkSetUp, refuseFor, sentencesOf, warningsFor } from "./preflight/preflight.ts";
import type { Prepared } from "./prepare.ts";
import { deleteRun, type Run } from "./runs.ts";

export interface Starting extends Prepared {
  /** The board's lock. It is given up when the run ends, or is handed over. */
  held: Disposable;
  /** The run to go on with. */
  earlier: Run | undefined;
  isRetold: boolean;
  detaches: boolean | undefined;
  /** As the command line gives it. */
  goal?: Goal | undefined;
  /** Its plan need not be shown first. */
  yes?: boolean | undefined;
  /** Warnings from before the start. */
  notes?: readonly string[];
}

export interface Started {
  run: Run;
  warnings: string[];
}

/** Work keeps the base that it began on, and the user may have switched branch since. */
function warningsOfOtherBases(board: Board, { settings, means: { origin } }: Prepared): string[] {
  if (settings.remote?.mode === "each") return [];
  return openAttempts(board).flatMap(({ task, worktree, isCurrent, onto }) => {
    if (isCurrent && onto) return `${task} was begun for a pull request, and is left for a dispatch with --pr.`;
    const base = isCurrent && worktreeById(board.store, worktree ?? "")?.base;
    return base && base !== origin.base
      ? `${task} was begun on ${base} and stays there, but new tasks start from ${origin.base ?? "another commit"}.`
      : [];
  });
}

export async function startRun(context: Context, board: Board, starting: Starting): Promise<Started> {
  const { settings, means, lines, earlier, detaches } = starting;
  using held = new DisposableStack();
  held.use(starting.held);
  const { goal, warnings: ofGoal } = goalToPursue(context, board, starting);
  const toDo = itemsOf(board, "task").filter(({ state }) => state === "todo").length;
  const findings = settings.skipsPreflight ? [] : [
    ...await checkSetUp(context, settings, means, toDo),
    ...await checkPlanner(context, goal, starting),
    ...isHalfWay(board) ? [] : await checkPools(context, settings, means, { tries: true }),
  ];
  // Work that is half-way is carried on whatever is found.
  if (!isHalfWay(board)) refuseFor(findings);
  const warnings = [
    ...starting.notes ?? [],
    ...ofGoal,
    ...sentencesOf(findings),
    ...await warningsFor(context, settings, means),
    ...warningsOfOtherBases(board, starting),
  ];

  let run = takeUp(board, earlier, settings, { isRetold: starting.isRetold, goal });
  for (const text of warnings) logEvent(board.store, run.id, { kind: "warning", text });
  // A plan is agreed to at the terminal, before the run leaves it.
  const beginsHere = !detaches || awaitsPerson(goal);
  if (beginsHere) await carryOut(context, board, run, starting, { onlyPlans: detaches });
  if (detaches && run.state === "running") {
    held.dispose();
    run = await detach(context, run, lines);
  }
  // The log has shown the warnings already.
  if (run.is_cleared || !run.error) return { run, warnings: detaches && beginsHere && context.show ? [] : warnings };
  // A start that was refused must not hide the report of the run before it.
  if (!earlier) deleteRun(board.store, run.id);
  throw new AgentgridError(run.error.code, run.error.message, run.error);
}

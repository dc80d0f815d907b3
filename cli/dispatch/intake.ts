// What a command line brings to a run beside the board's own tasks: a plan to import, or a goal to plan.
import { type Imported, prepareImport } from "../board/importing.ts";
import { type Board, boardOf, findItem } from "../board/items.ts";
import type { Context } from "../platform/context.ts";
import { usageError } from "../platform/errors.ts";
import { listOf } from "../platform/view.ts";
import { addTasks } from "./goal/board_tasks.ts";
import type { Goal } from "./goal/goals.ts";
import { proposalFor } from "./goal/planning.ts";
import { checkPlanner, goalTextOf, newGoal, sameGoalAs, withDefaultAgent } from "./goal/start.ts";
import { type Prepared, prepareNew } from "./prepare.ts";
import { orderOf, type Preview, preview } from "./preview.ts";
import { protectedAmong } from "./protected_files.ts";
import type { Input } from "./settings.ts";

export interface Intake {
  prepared: Prepared;
  goal?: Goal;
  /** Imports the plan, if there is one, and gives what the user should know. Call it in a transaction. */
  addTasks(): string[];
}

/** A plan's prose may name a file only to have it read, so this refuses nothing. */
async function warningsOfProtected(
  context: Context,
  { means }: Prepared,
  importPlan: () => Imported,
): Promise<string[]> {
  const board = boardOf(context);
  const named = board.store.rolledBack(() =>
    importPlan().tasks.filter(({ state }) => state === "todo")
      .map(({ id }) => findItem(board, id)?.description?.match(/\.?\w[\w@./-]*\w/g) ?? [])
  );
  const files = await protectedAmong(context, means, named);
  return files.length === 0 ? [] : [
    `The plan names protected files: ${
      listOf(files)
    }. A task that changes one is refused, unless you pass --allow-protected.`,
  ];
}

/** It changes nothing, and asks no planner. */
export async function readIntake(context: Context, given: Input): Promise<Intake> {
  const text = await goalTextOf(context, given);
  if (text !== undefined) {
    const { input, notes } = await withDefaultAgent(context, given);
    const prepared = await prepareNew(context, input);
    return { ...await newGoal(context, prepared, { text, planner: input.planner }), addTasks: () => notes };
  }
  if (given.plan === undefined) {
    if (given.agents.length > 0) return { prepared: await prepareNew(context, given), addTasks: () => [] };
    throw usageError(
      "--agents is missing",
      "For example: --agents claude --allow edits --headless --merge. With --plan FILE or --goal TEXT it has a default.",
    );
  }
  const importPlan = await prepareImport(context, { source: given.plan });
  const { input, notes } = await withDefaultAgent(context, given);
  const prepared = await prepareNew(context, input);
  const ofProtected = await warningsOfProtected(context, prepared, importPlan);
  return { prepared, addTasks: () => [...notes, ...importPlan().warning?.split("\n") ?? [], ...ofProtected] };
}

/** The planner is asked only once the preflight has passed. */
export async function previewIntake(context: Context, board: Board, intake: Intake): Promise<Preview> {
  const { prepared, prepared: { settings } } = intake;
  const goal = intake.goal && (sameGoalAs(board, intake.goal) ?? intake.goal);
  const more = settings.skipsPreflight ? [] : await checkPlanner(context, goal, prepared);
  const shown = await preview(context, board, prepared, { addTasks: intake.addTasks, more });
  if (!goal || goal.tasks || shown.error) return shown;
  const plan = goal.proposal ?? await proposalFor(context, goal, prepared);
  const order = board.store.rolledBack(() => {
    addTasks(board, goal, plan.tasks);
    return orderOf(board, settings);
  });
  return { ...shown, ...order, plan };
}

// The first step of a run that has a goal: from no plan to tasks on the board. It can be repeated.
import { type Board, boardOf, itemsOf } from "../../board/items.ts";
import type { Context } from "../../platform/context.ts";
import { type AgentgridError, refusal } from "../../platform/errors.ts";
import { listOf } from "../../platform/view.ts";
import { log } from "../apply.ts";
import type { Prepared } from "../prepare.ts";
import { changeRun, runById } from "../runs.ts";
import type { FullScope, Means } from "../steps/scope.ts";
import { addTasks } from "./board_tasks.ts";
import { consult, say } from "./consult.ts";
import { type Goal, goalOf, storeGoal, tasksOf } from "./goals.ts";
import { askPlanner, type Question } from "./planner.ts";
import { planPrompt } from "./prompts.ts";
import { type Proposal, proposalOf } from "./proposal.ts";

const SHOW_MS = 200;

function planQuestion(board: Board, goal: Goal, { rules }: Means): Question<Proposal> {
  const others = itemsOf(board, "task").filter(({ state }) => state !== "done");
  return {
    request: `plan ${goal.id} ${rules.allowsProtected}`,
    commit: goal.start,
    prompt: () => planPrompt(goal.text, { rules, others }),
    read: proposalOf,
  };
}

function noPlanError({ planner }: Goal, error: string, hint: string): AgentgridError {
  const own = "Or write the tasks as a list in a file, and pass that with --plan.";
  return refusal("no_plan", `${planner.label} made no plan: ${error}`, `${hint} ${own}`);
}

/** For a dry run. The answer is remembered, and a run that starts from the same commit takes it. */
export async function proposalFor(context: Context, goal: Goal, prepared: Prepared): Promise<Proposal> {
  context.progress(`${goal.planner.label} reads the repository, to plan the goal`);
  const outcome = await askPlanner(context, goal, prepared, planQuestion(boardOf(context), goal, prepared.means));
  if (outcome.kind === "answered") return outcome.value;
  throw noPlanError(goal, outcome.error, "Try again, or name another with --planner.");
}

/** If the user does not want it run now, the run is marked as stopped. `showLog` shows what has been logged. */
export async function settlePlan(scope: FullScope, showLog: () => Promise<void>): Promise<void> {
  const { context, board, board: { store }, run, means } = scope;
  let goal = goalOf(store, run.id);
  if (!goal || goal.tasks || runById(store, run.id)?.stopped) return;
  if (!goal.proposal) {
    say(scope, `${goal.planner.label} reads the repository, to plan the goal`);
    // The base may have taken in the remote's work since the command began.
    goal = { ...goal, start: means.origin.base_commit };
    const showing = setInterval(() => showLog().catch(() => {}), SHOW_MS);
    const outcome = await consult(scope, goal, planQuestion(board, goal, means)).finally(() => clearInterval(showing));
    if (outcome.kind === "failed") {
      throw noPlanError(goal, outcome.error, "`agentgrid dispatch resume` asks it again. --planner names another.");
    }
    storeGoal(
      store,
      run.id,
      goal = { ...goal, proposal: outcome.value, proposed: outcome.value.tasks.map(({ title }) => title) },
    );
  }
  if (!goal.isAgreed) {
    await showLog();
    const decision = await (await import("./approval.ts")).askUser(scope, goal);
    context.signal.throwIfAborted();
    if (decision === "merge") changeRun(store, run, { settings: { ...run.settings, merges: true } });
    if (decision === "discard") storeGoal(store, run.id, undefined);
    if (decision === "later" || decision === "discard") return changeRun(store, run, { stopped: "user" });
  }
  store.transaction(() => {
    const current = goalOf(store, run.id) as Goal;
    const { tasks, note } = current.proposal as Proposal;
    const planned = addTasks(board, { ...current, proposal: undefined, draft: undefined }, tasks);
    storeGoal(store, run.id, planned);
    say(scope, `The plan has ${listOf(planned.tasks ?? []) || "no tasks"}${note && `. ${note}`}`);
    const waiting = tasksOf(board, planned).filter(({ waits }) => waits > 0).map(({ id }) => id);
    if (run.settings.merges || run.settings.remote || waiting.length === 0) return;
    const text = `Without --merge, ${listOf(waiting)} will not start until you merge the tasks before them.`;
    log(scope, { kind: "warning", text });
  });
}

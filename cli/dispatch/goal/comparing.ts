// The last step of a run that has a goal: the planner compares the result with it. It can be repeated.
import { attemptAt } from "../../board/attempts.ts";
import type { Item } from "../../board/items.ts";
import { messageOf } from "../../platform/errors.ts";
import { mergeTrees, scratchCommit } from "../../platform/git/merges.ts";
import { listOf } from "../../platform/view.ts";
import { gitAtHome } from "../../worktrees/origin.ts";
import { originFor } from "../pulls/flags.ts";
import { passedWorkOf } from "../queue/entries.ts";
import { diffOf, roomForDiff } from "../review/prompt.ts";
import type { FullScope } from "../steps/scope.ts";
import { addTasks, heldUp, release } from "./board_tasks.ts";
import { consult, say } from "./consult.ts";
import { type Goal, goalOf, isFinished, resultOf, storeGoal, tasksOf } from "./goals.ts";
import { comparePrompt } from "./prompts.ts";
import { type Comparison, comparisonOf } from "./proposal.ts";

/** The base's files, with the finished work that is not on it. No branch holds the commit. */
async function commitOfResult({ context, board, run, means: { origin } }: FullScope, goal: Goal): Promise<string> {
  const git = gitAtHome(context, origin);
  const { base_commit } = await originFor(context, run.settings);
  let tree = `${base_commit}^{tree}`;
  for (const { id, state } of tasksOf(board, goal).filter(isFinished)) {
    const { worktree, merged_as } = attemptAt(board, id) ?? {};
    const work = worktree && passedWorkOf(board.store, worktree);
    // A pull request is merged on its remote, which the base may not have caught up with.
    const isElsewhere = async (commit: string): Promise<boolean> =>
      !await git.commitOf(commit) || !await git.isAncestor(commit, base_commit);
    if (!work || (state === "done" && !(merged_as && await isElsewhere(merged_as)))) continue;
    const merged = await mergeTrees(git, { base: work.fork, ours: tree, theirs: work.commit });
    if (!merged.isClean) throw new Error(`the work of ${id} conflicts with the rest in ${listOf(merged.conflicts)}`);
    tree = merged.tree;
  }
  return await scratchCommit(git, tree, [goal.start]);
}

async function compare(scope: FullScope, goal: Goal, tasks: readonly Item[]): Promise<Comparison> {
  const { context, board, means: { origin, rules } } = scope;
  const commit = await commitOfResult(scope, goal);
  // What is blocked or not begun would only be planned again. The round is kept for when those are finished.
  const mayAdd = !goal.added && tasks.every(isFinished);
  const dropped = goal.proposed?.filter((title) => !tasks.some((task) => task.title === title)) ?? [];
  const outcome = await consult(scope, goal, {
    request: `compare ${goal.id} ${commit} ${resultOf(board, goal)} ${mayAdd}`,
    commit,
    async prompt({ folder, program }) {
      const where = { room: roomForDiff(program), folder, code: commit.slice(0, 8) };
      const diff = await diffOf(gitAtHome(context, origin), { fork: goal.start, commit }, where);
      return comparePrompt(goal.text, { tasks, dropped, diff, rules, mayAdd });
    },
    read: (answer) => comparisonOf(answer, mayAdd ? tasks.map(({ id }) => id) : undefined),
  });
  if (outcome.kind === "failed") throw new Error(`${goal.planner.label} failed: ${outcome.error}`);
  return outcome.value;
}

export async function pursueGoal(scope: FullScope): Promise<void> {
  const { context, board, board: { store }, run } = scope;
  const goal = goalOf(store, run.id) as Goal;
  const waiting = [...new Set(heldUp(board, goal).map(([task]) => task))];
  if (waiting.length > 0) {
    return store.transaction(() => {
      storeGoal(store, run.id, release(board, goal));
      say(scope, `What is blocked only shares files with ${listOf(waiting)}, which can go first`);
    });
  }
  const result = resultOf(board, goal);
  say(scope, `${goal.planner.label} compares the result with the goal`);
  try {
    const { unmet, note, tasks } = await compare(scope, goal, tasksOf(board, goal));
    store.transaction(() => {
      const longer = addTasks(board, goal, tasks);
      const added = longer.tasks?.slice(goal.tasks?.length) ?? [];
      const comparison = { result, unmet, note };
      storeGoal(store, run.id, { ...longer, ...(added.length > 0 && { added }), comparison, failure: undefined });
      const verdict = unmet.length > 0 ? `The goal is not met: ${unmet.join(" ")}` : "The goal is met";
      say(scope, verdict, unmet.length > 0);
      if (added.length > 0) say(scope, `The planner adds ${listOf(added)}`);
    });
  } catch (error) {
    context.signal.throwIfAborted();
    const reason = messageOf(error).split("\n", 1)[0] ?? "";
    storeGoal(store, run.id, { ...goal, failure: { result, reason } });
    say(scope, `The result could not be compared with the goal, since ${reason}`, true);
  }
}

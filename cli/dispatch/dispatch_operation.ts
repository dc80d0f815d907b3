import { readyFor, releaseDead } from "../board/claims.ts";
import { boardOf } from "../board/items.ts";
import { undoable } from "../board/undo.ts";
import { defineOperation } from "../platform/operation.ts";
import { isHalfWay, openAttempts } from "./attempts.ts";
import { hasHeldWork } from "./held_work.ts";
import { previewIntake, readIntake } from "./intake.ts";
import { lockBoard, withFreshBudget } from "./lifecycle.ts";
import { presentPreview, type Preview } from "./preview.ts";
import { type Detached, detachedOf, exitCodeOf, presentResult, type Summary, summaryOf } from "./result.ts";
import { latestRun } from "./runs.ts";
import { INPUT } from "./settings.ts";
import { startRun } from "./start.ts";

export default defineOperation({
  effect: "write",
  details:
    "Each ready task gets a fresh worktree and an agent. When its turn ends the check runs, and a failure or a conflict goes " +
    "back to the agent. The exit code is 1 if any task is blocked. If it is interrupted, the agents work on, and running it again carries on. " +
    "With --goal, a planner proposes the tasks first, and the exit code is also 1 unless it finds the goal met at the end.",
  input: INPUT,
  needsCleanUp: true,
  commandLine: {
    examples: [
      'dispatch --agents claude,codex --check "npm test" --merge',
      "dispatch --agents claude,codex --merge --allow edits --detach",
      'dispatch --goal "Add a dark mode" --check "npm test" --merge',
      "dispatch --plan plan.md --merge",
      "dispatch --agents claude --merge --allow edits --on local:2,build:8",
      "dispatch --agents claude --allow edits --pr --watch --label agent",
    ],
  },
  tool: {
    omits: [
      "trust",
      "on",
      "check_on",
      "no_verify",
      "allow",
      "allow_protected",
      "no_sandbox",
      "goal_file",
      "branch",
      "pr",
      "push",
      "watch",
      "label",
      "ci_limit",
    ],
    blocks: true,
  },

  async run(context, input): Promise<Summary | Detached | Preview> {
    const intake = await readIntake(context, input);
    const { prepared, goal } = intake;
    const board = boardOf(context);
    if (input.dry_run) return await previewIntake(context, board, intake);
    using stack = new DisposableStack();
    stack.use(await lockBoard(context, board));
    await releaseDead(context, board);
    const imported = input.plan === undefined ? undefined : undoable(board, intake.addTasks);
    const notes = imported?.result ?? intake.addTasks();
    const latest = latestRun(board);
    const earlier = isHalfWay(board) || latest?.state === "running" ? latest : undefined;
    const settings = earlier ? withFreshBudget(board, earlier, prepared.settings) : prepared.settings;
    const mayFindWork = settings.watches || settings.label !== undefined || settings.remote?.mode === "gather" ||
      (settings.remote?.mode === "each" && openAttempts(board).length > 0);
    const hasWork = goal || mayFindWork || isHalfWay(board) || earlier || hasHeldWork(board, settings) ||
      readyFor(board, settings.agents.map(({ label }) => label), 1).length > 0;
    if (!hasWork && !input.detach) return summaryOf(context, board, settings, { warnings: notes });

    const starting = {
      ...prepared,
      settings,
      earlier,
      isRetold: true,
      detaches: input.detach,
      goal,
      yes: input.yes,
      notes,
    };
    const started = await startRun(context, board, { ...starting, held: stack.move() }).catch((error) => {
      imported?.undo();
      throw error;
    });
    return input.detach ? detachedOf(context, started) : summaryOf(context, board, settings, started);
  },
  present: (result) => "dry_run" in result ? presentPreview(result) : presentResult(result),
  exitCode: (result) => exitCodeOf(result),
});

import { readyFor, releaseDead } from "../board/claims.ts";
import { boardOf } from "../board/items.ts";
import { defineOperation } from "../platform/operation.ts";
import { isHalfWay, openAttempts } from "./attempts.ts";
import { lockBoard, withFreshBudget } from "./lifecycle.ts";
import { prepareNew } from "./prepare.ts";
import { presentPreview, type Preview, preview } from "./preview.ts";
import { type Detached, detachedOf, exitCodeOf, presentResult, type Summary, summaryOf } from "./result.ts";
import { latestRun } from "./runs.ts";
import { INPUT } from "./settings.ts";
import { startRun } from "./start.ts";

export default defineOperation({
  effect: "write",
  details:
    "Each ready task gets a fresh worktree and an agent. When its turn ends the check runs, and a failure or a conflict goes " +
    "back to the agent. The exit code is 1 if any task is blocked. If it is interrupted, the agents work on, and running it again carries on.",
  input: INPUT,
  needsCleanUp: true,
  commandLine: {
    examples: [
      'dispatch --agents claude,codex --check "npm test" --merge',
      "dispatch --agents claude,codex --merge --allow edits --detach",
      "dispatch --agents claude --allow edits --pr --watch --label agent",
    ],
  },
  tool: { omits: ["trust", "no_verify", "allow", "branch", "pr", "push", "watch", "label", "ci_limit"], blocks: true },

  async run(context, input): Promise<Summary | Detached | Preview> {
    const prepared = await prepareNew(context, input);
    const board = boardOf(context);
    if (input.dry_run) return await preview(context, board, prepared);
    using stack = new DisposableStack();
    stack.use(await lockBoard(context, board));
    await releaseDead(context, board);
    const latest = latestRun(board);
    const earlier = isHalfWay(board) || latest?.state === "running" ? latest : undefined;
    const settings = earlier ? withFreshBudget(board, earlier, prepared.settings) : prepared.settings;
    const mayFindWork = settings.watches || settings.label !== undefined || settings.remote?.mode === "gather" ||
      (settings.remote?.mode === "each" && openAttempts(board).length > 0);
    const hasWork = mayFindWork || isHalfWay(board) || earlier ||
      readyFor(board, settings.agents.map(({ label }) => label), 1).length > 0;
    if (!hasWork && !input.detach) return summaryOf(context, board, settings, { warnings: [] });

    const starting = { ...prepared, settings, earlier, isRetold: true, detaches: input.detach };
    const started = await startRun(context, board, { ...starting, held: stack.move() });
    return input.detach ? detachedOf(context, started) : summaryOf(context, board, settings, started);
  },
  present: (result) => "dry_run" in result ? presentPreview(result) : presentResult(result),
  exitCode: (result) => exitCodeOf(result),
});

import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { EXIT } from "../platform/errors.ts";
import { statOf } from "../platform/files.ts";
import { defineOperation, optionalText } from "../platform/operation.ts";
import { rememberCleared } from "../restore/past.ts";
import { endOrphans, openPrompts } from "../terminal/delivery/prompts.ts";
import { refuseSelf } from "../terminal/leads/guards.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { listPanes, type Pane } from "../terminal/panes/listing.ts";
import { callerAmong, selectGrid, selectPanes } from "../terminal/panes/targets.ts";
import { type Agent, describe } from "../terminal/status/describe.ts";
import { observeGrids } from "../terminal/status/observe.ts";
import { addPane } from "../terminal/windows/add.ts";
import { closePanes } from "../terminal/windows/close.ts";
import { resolveProgram, withTraits } from "../terminal/windows/program.ts";
import { lockLaunches } from "../terminal/windows/tmux_sessions.ts";
import { equalize } from "../terminal/windows/window.ts";

/** Closes a whole grid, and leaves a new shell in its place. */
async function replaceWithShell(context: Context, [first, ...others]: readonly Pane[]): Promise<void> {
  if (!first) return;
  const { cwd } = first.record.program;
  const program = withTraits(resolveProgram(context, { cwd: statOf(cwd) ? cwd : undefined }), { isLeftover: true });
  await closePanes(context, others);
  using _turn = await lockLaunches(context);
  await addPane(context, { beside: first, direction: "right", program, label: "Agent 1" });
  await closePanes(context, [first]);
}

export default defineOperation({
  effect: "destructive",
  details: "With no target it clears the grid to one pane: yours if you are in it, or else a new shell. " +
    "Prompts queued for a closed pane become `failed`. `restore --last` brings back what was closed.",
  input: z.object({ target: optionalText("The panes to close (default: the whole grid)"), grid: GRID }),
  commandLine: { arguments: ["target"] },
  tool: { details: "With no `pane` it clears the whole grid. Your own pane is never closed." },

  async run(context, input): Promise<{ killed: Agent[]; panes: Agent[] }> {
    const allPanes = await listPanes(context);
    const isWholeGrid = input.target === undefined;
    const meant = isWholeGrid ? selectGrid(context, allPanes, input.grid) : selectPanes(context, allPanes, input);
    const kept = isWholeGrid ? callerAmong(context, meant) : undefined;
    const doomed = meant.filter((pane) => pane !== kept);
    refuseSelf(context, doomed, "close");
    const killed = describe(await observeGrids(context, doomed, allPanes)).map((agent): Agent =>
      agent.exit_code === null
        ? { ...agent, status: "killed", reason: "its pane was closed", exit_code: EXIT.killed }
        : agent
    );
    if (doomed.length > 0) await rememberCleared(context, isWholeGrid ? meant : doomed);
    await (isWholeGrid && !kept ? replaceWithShell : closePanes)(context, doomed);

    const open = openPrompts(context);
    const after = await listPanes(context);
    endOrphans(context, open, after);
    context.state.notifyChange();
    const left = after.filter((pane) => meant.some(({ record }) => record.grid.id === pane.record.grid.id));
    for (const window of new Set(left.map((pane) => pane.window))) await equalize(context, window);
    return { killed, panes: describe(await observeGrids(context, left, after)) };
  },
  present: (
    { killed },
  ) => [killed.length > 0 ? `Closed ${killed.map(({ label }) => label).join(", ")}.` : "Nothing to close."],
});

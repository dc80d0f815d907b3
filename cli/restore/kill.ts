import type { Context } from "../platform/context.ts";
import { EXIT } from "../platform/errors.ts";
import { statOf } from "../platform/files.ts";
import { endOrphans, openPrompts } from "../terminal/delivery/prompts.ts";
import { listPanes, type Pane } from "../terminal/panes/listing.ts";
import { type Agent, describe } from "../terminal/status/describe.ts";
import { observeGrids } from "../terminal/status/observe.ts";
import { addPane } from "../terminal/windows/add.ts";
import { closePanes } from "../terminal/windows/close.ts";
import { resolveProgram, withTraits } from "../terminal/windows/program.ts";
import { lockLaunches } from "../terminal/windows/tmux_sessions.ts";
import { equalize } from "../terminal/windows/window.ts";
import { rememberCleared } from "./past.ts";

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

export interface Killing {
  allPanes: readonly Pane[];
  /** The whole grid, where that is being cleared. It is remembered whole, and left with a shell if no pane of it stays. */
  grid?: readonly Pane[] | undefined;
}

/** Closes panes so that `restore --last` can bring them back. Returns them, and the panes that their grids still have. */
export async function killPanes(
  context: Context,
  doomed: readonly Pane[],
  { allPanes, grid }: Killing,
): Promise<{ killed: Agent[]; panes: Agent[] }> {
  const killed = describe(await observeGrids(context, doomed, allPanes)).map((agent): Agent =>
    agent.exit_code === null
      ? { ...agent, status: "killed", reason: "its pane was closed", exit_code: EXIT.killed }
      : agent
  );
  const meant = grid ?? doomed;
  if (doomed.length > 0) await rememberCleared(context, meant);
  await (grid?.length === doomed.length ? replaceWithShell : closePanes)(context, doomed);

  const open = openPrompts(context);
  const after = await listPanes(context);
  endOrphans(context, open, after);
  context.state.notifyChange();
  const left = after.filter((pane) => meant.some(({ record }) => record.grid.id === pane.record.grid.id));
  for (const window of new Set(left.map((pane) => pane.window))) await equalize(context, window);
  return { killed, panes: describe(await observeGrids(context, left, after)) };
}

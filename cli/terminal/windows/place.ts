// Chooses where in its project's grid a new pane goes.
import type { Context } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { lock } from "../../platform/locks.ts";
import { parseLayout } from "../../platform/tmux/layout.ts";
import { equals, when } from "../../platform/tmux/syntax.ts";
import { admitPanes } from "../leads/guards.ts";
import { listPanes, type Pane } from "../panes/listing.ts";
import { callerAmong, gridOf } from "../panes/targets.ts";
import { addPane } from "./add.ts";
import { createGrid, detachedSizeFor, resizeOnce } from "./create.ts";
import { gridOfPanes, MAX_PANES, panesOf, shapeFor } from "./layout.ts";
import type { Program } from "./program.ts";
import type { HeldStarts } from "./starter.ts";
import { lockLaunches } from "./tmux_sessions.ts";
import { equalize, expectSize } from "./window.ts";

export interface PlacementRequest {
  project: string;
  label: string;
  program: Program;
  /** A pane whose grid it should join, in place of the project's. */
  near?: Pane | undefined;
  holdsAgents?: boolean;
}

type Placed = { id: string; held: HeldStarts };

function squarest(count: number): ReturnType<typeof gridOfPanes> {
  return gridOfPanes(shapeFor(count), count);
}

/** Makes even rows and columns of a window's panes. */
export function tile(context: Context, window: string): Promise<void> {
  return equalize(context, window, (now) => squarest(panesOf(now).length));
}

/** Adds a pane after the last. A window with no attached client is enlarged. */
async function join(context: Context, last: Pane, placing: PlacementRequest & { depth: number }): Promise<Placed> {
  const { window } = last;
  const now = parseLayout(last.layout);
  const size = detachedSizeFor(squarest(panesOf(now).length + 1));
  if (size.width > now.width || size.height > now.height) {
    const enlarge = [expectSize(window, size), ...resizeOnce(window, size)];
    await context.tmux.run([when(window, equals("session_attached", "0"), enlarge)]);
  }
  const placed = await addPane(context, { ...placing, beside: last, direction: "right" });
  // The program has started, so do not throw: the caller would remove the worktree that it is running in.
  await tile(context, window).catch(() => {});
  return placed;
}

/** This lock keeps a new pane from being put beside one that is closing. */
export function lockPlacement({ state, signal }: Context): Promise<Disposable> {
  state.create();
  return lock(state.lockFile("place"), signal);
}

/** Starts a program in the caller's grid if that is the project's, or else in the project's first that has room. */
export async function placePane(context: Context, placing: PlacementRequest): Promise<Placed> {
  using _place = await lockPlacement(context);
  {
    using _lock = await lockLaunches(context);
    const allPanes = await listPanes(context);
    const own = allPanes.filter(({ record: { grid, program } }) =>
      grid.project === placing.project && !program.traits.seat && !program.traits.isAdopted
    );
    const near = placing.near?.record.program.traits.isAdopted ? undefined : placing.near;
    const candidates = [near, callerAmong(context, own), ...own].filter((pane) => pane !== undefined);
    const grid = candidates.map((pane) => gridOf(pane, allPanes)).find(({ length }) =>
      length > 0 && length < MAX_PANES
    );
    const last = grid?.at(-1);
    try {
      if (last) return await join(context, last, { ...placing, depth: await admitPanes(context, allPanes, 1) });
    } catch (error) {
      if (!(error instanceof AgentgridError && error.code === "too_small")) throw error;
    }
  }
  const { agentIds: [id = ""], held } = await createGrid(context, {
    ...placing,
    layout: squarest(1),
    panes: [placing],
  });
  return { id, held };
}

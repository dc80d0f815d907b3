import type { Opening } from "../launch/open_grid.ts";
import type { Context } from "../platform/context.ts";
import { toggle } from "../platform/operation.ts";
import { TRUST } from "../worktrees/inputs.ts";

/** The inputs that a grid and a preset share. */
export const OPENING_INPUTS = {
  team: toggle("Tell each agent its name, and how to reach the others"),
  plan: toggle("Start the agents in their own plan mode"),
  worktrees: toggle("Give each pane a git worktree and a branch of its own"),
  trust: TRUST,
};

/** What `openGrid` takes as `isolate`. Most grids have no worktrees, and then load none of that code. */
export function isolatorFor(
  context: Context,
  { worktrees, trust }: { worktrees?: boolean | undefined; trust?: boolean | undefined },
): Opening["isolate"] {
  if (!worktrees) return undefined;
  return async (programs) => (await import("../worktrees/isolate.ts")).isolate(context, programs, { trust });
}

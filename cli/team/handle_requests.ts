import type { Context } from "../platform/context.ts";
import type { Pane } from "../terminal/panes/listing.ts";

/** Handles the files that a team has dropped. Most grids have no team, so that code is loaded on demand. */
export async function handleTeamRequests(context: Context, allPanes: readonly Pane[]): Promise<boolean> {
  if (!allPanes.some(({ record }) => record.program.traits.isTeammate)) return false;
  return await (await import("./dropped.ts")).handleDropped(context, allPanes);
}

import type { Context } from "../platform/context.ts";
import type { Pane } from "../terminal/panes/listing.ts";

/** Handles the files that a team has dropped. Most rosters have no team, and then load none of that code. */
export async function handleTeamRequests(context: Context, allPanes: readonly Pane[]): Promise<boolean> {
  if (!allPanes.some(({ record }) => record.program.traits.isTeammate)) return false;
  return await (await import("./dropped.ts")).handleDropped(context, allPanes);
}

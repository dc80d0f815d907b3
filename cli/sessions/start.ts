import { launchAgents } from "../launch/launch_agents.ts";
import type { Context } from "../platform/context.ts";
import { type PlacementRequest, placePane } from "../terminal/windows/place.ts";
import { type PaneSession, paneSession } from "./pane_session.ts";

export interface Starting extends PlacementRequest {
  prompt?: string | undefined;
  /** With it, `session.turn(requestId)` is the first prompt's turn. */
  requestId?: string | undefined;
  /** Called as soon as the program runs, and so even if its prompt then cannot be stored. */
  onStart?(id: string): void;
}

/** Starts a program in a pane of its project's grid. It returns once the first prompt is stored. */
export async function startPaneSession(context: Context, starting: Starting): Promise<PaneSession> {
  const { ids: [id = ""] } = await launchAgents(context, {
    panes: [starting],
    leavesPrompts: true,
    async place([program = starting.program]) {
      const { id } = await placePane(context, { ...starting, program });
      starting.onStart?.(id);
      return { ids: [id] };
    },
  });
  return paneSession(context, id);
}

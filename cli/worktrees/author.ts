// What `merge` and `pr` need of the agent whose work they take.
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { resumeAgent } from "../sessions/resume.ts";
import { awaitDelivery, type DeliveryResult } from "../terminal/delivery/results.ts";
import { send } from "../terminal/delivery/send.ts";
import { type AgentInfo, findAgent } from "../terminal/registry/agents.ts";
import { isFollowed, type PaneObservation } from "../terminal/status/observation.ts";
import { reopenForLocalAgent } from "./reopen.ts";

/** An agent that has finished is resumed for it, and a plain command is run again. */
export async function sendBack(
  context: Context,
  { record }: AgentInfo,
  text: string,
): Promise<{ sent_back: DeliveryResult | null; warning?: string }> {
  const { observation, endedAt } = await findAgent(context, record.id) ?? {};
  try {
    const { results } = observation && endedAt === null
      ? await awaitDelivery(
        context,
        await send(context, [observation], { text, mayQueue: true, isImplicitTarget: () => true }),
      )
      : await resumeAgent(context, { target: record.id }, {
        prompt: text,
        reopen: (worktree) => reopenForLocalAgent(context, worktree),
      });
    return { sent_back: results?.[0] ?? null };
  } catch (error) {
    if (!(error instanceof AgentgridError)) throw error;
    return { sent_back: null, warning: `It was not sent back: ${error.message}` };
  }
}

/** Why its turn has not come to an end. A plain command has no turns to tell by. */
function unfinishedTurnOf(observation: PaneObservation): [what: string, remedy: string] | undefined {
  const { status, evidence, isCutShort } = observation;
  if (!isFollowed(observation)) return undefined;
  if (status === "running") {
    return ["is in the middle of a turn", "Use `agentgrid wait` or `agentgrid interrupt` first."];
  }
  const orClose = `or close it with \`agentgrid kill ${observation.pane.record.id}\` to merge what it has.`;
  if (isCutShort) return ["had its last turn cut short", `Send it a prompt to continue, ${orClose}`];
  const isAfterTurn = evidence?.kind === "agent" && evidence.lastTurn?.outcome === "completed" &&
    !evidence.workingSubAgents;
  if (status !== "needs-input" || isAfterTurn) return undefined;
  return ["is waiting at a dialog", `Answer that, ${orClose}`];
}

/** Half a turn's edits are not work to merge. */
export function requireAtRest(context: Context, worktreeAgents: readonly AgentInfo[]): void {
  for (const { label, observation, record, endedAt } of worktreeAgents) {
    const [what, remedy] = record.program.traits.isHeadless && endedAt === null
      ? ["is at work for a dispatch", "Wait for its task, or run `agentgrid dispatch stop`."]
      : (observation && observation.pane.id !== context.tmux.callerPane && unfinishedTurnOf(observation)) || [];
    if (what) throw new AgentgridError("still_working", `${label} ${what}`, { hint: `${remedy} Nothing was changed.` });
  }
}

// Stopping agents by name, whether they work in a pane, headless or on a pool.
import type { Context } from "../platform/context.ts";
import { refuseSelf } from "../terminal/leads/guards.ts";
import type { Pane } from "../terminal/panes/listing.ts";
import { type Selection, selectPanes } from "../terminal/panes/targets.ts";
import { type AgentInfo, findAgent } from "../terminal/registry/agents.ts";
import { lookUpAgent } from "../terminal/registry/targets.ts";
import { isHeadless, sessionOf } from "./attach.ts";

/** The panes that a target names, and the agents that it names which are in a turn with no pane. */
export async function selectToStop(
  context: Context,
  allPanes: readonly Pane[],
  { grid, target = "" }: Selection,
  verb: string,
): Promise<{ panes: Pane[]; paneless: AgentInfo[] }> {
  const [panes, paneless] = [new Set<Pane>(), new Map<string, AgentInfo>()];
  for (const name of target.split(",")) {
    try {
      for (const pane of selectPanes(context, allPanes, { grid, target: name })) panes.add(pane);
    } catch (error) {
      const agent = await lookUpAgent(context, { grid, target: name }).catch(() => undefined);
      if (!agent || !isHeadless(agent) || agent.endedAt !== null) throw error;
      paneless.set(agent.record.id, agent);
    }
  }
  refuseSelf(context, [...panes], verb, [...paneless.values()]);
  return { panes: [...panes], paneless: [...paneless.values()] };
}

/** Ends the turn of an agent with no pane, and returns the agent as it then is. */
export async function stopPaneless(context: Context, agent: AgentInfo, how: "cancel" | "close"): Promise<AgentInfo> {
  await sessionOf(context, agent)[how]();
  return await findAgent(context, agent.record.id) ?? agent;
}

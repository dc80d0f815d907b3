// Stopping agents by name, whether they work in a pane, headless or on a pool.
import type { Context } from "../platform/context.ts";
import { refuseSelf } from "../terminal/leads/guards.ts";
import type { Pane } from "../terminal/panes/listing.ts";
import { type Selection, selectPanes } from "../terminal/panes/targets.ts";
import { type AgentInfo, findAgent } from "../terminal/registry/agents.ts";
import { lookUpAgent } from "../terminal/registry/targets.ts";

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
      if (!agent?.record.program.traits.isHeadless || agent.endedAt !== null) throw error;
      paneless.set(agent.record.id, agent);
    }
  }
  refuseSelf(context, [...panes], verb, [...paneless.values()]);
  return { panes: [...panes], paneless: [...paneless.values()] };
}

export interface Stopped {
  /** As it is afterwards. */
  agent: AgentInfo;
  /** Its turn had ended by itself, which a pool may tell only now. */
  wasOver: boolean;
  warnings: string[];
}

/** Ends the turn of an agent with no pane, and removes its job if it has one. */
export async function stopPaneless(context: Context, running: AgentInfo, how: "cancel" | "close"): Promise<Stopped> {
  const { label, record: { id, program: { traits: { remote } } } } = running;
  const warnings: string[] = [];
  const onSaved = (ref: string): void =>
    void warnings.push(`Changes that were made in the worktree of ${label} while it worked are saved as ${ref}.`);
  // Stopping a pane needs none of the drivers.
  const { sessionOf } = await import("./attach.ts");
  await sessionOf(context, running, { onSaved })[how]();
  if (remote) {
    const { sweepJobs, wordsForLateWork, wordsForLeftovers } = await import("../pools/sweep.ts");
    const leftovers = await sweepJobs(context, {
      only: (job) => job.id === remote.job,
      skipsDown: true,
      onLate: (job, _reported, ref) => void warnings.push(...wordsForLateWork(job, ref)),
    });
    warnings.push(...wordsForLeftovers(leftovers));
  }
  const agent = await findAgent(context, id) ?? running;
  // A dispatcher may have begun its next turn already.
  return { agent, wasOver: agent.record.id === id && agent.endedAt !== null && agent.status !== "killed", warnings };
}

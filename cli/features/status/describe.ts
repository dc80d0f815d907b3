import { branchOf } from "../../platform/git/repository.ts";
import { ageOf, isoSeconds } from "../../platform/time.ts";
import type { View } from "../../platform/view.ts";
import { presentTroubles, type Standing } from "../remotes/standing.ts";
import type { Sighting } from "./observe.ts";
import { agentNameOf } from "./publish.ts";
import { BADGES, type Status } from "./statuses.ts";
import { NO_GRID } from "../panes/targets.ts";

/** An agent, wherever one appears in JSON. */
export interface Agent {
  id: string;
  pane: string;
  ref: string;
  index: number;
  grid: string;
  label: string;
  agent: string;
  command: string;
  status: Status;
  reason: string | null;
  since: string;
  exit_code: number | null;
  cwd: string;
  branch: string | null;
  conversation: string | null;
  /** Only where all hosts were asked. */
  host?: string;
}

export function describe(sightings: readonly Sighting[]): Agent[] {
  const branches = new Map<string, string | null>();
  return sightings.map((sighting) => {
    const { pane, pane: { record }, agent } = sighting;
    const cwd = agent?.probe.cwd ?? record.program.cwd;
    if (!branches.has(cwd)) branches.set(cwd, branchOf(cwd));
    return {
      id: record.id,
      pane: pane.id,
      ref: pane.ref,
      index: pane.index,
      grid: record.grid.name,
      label: pane.label,
      agent: agentNameOf(sighting),
      command: agent?.isGuest ? agent.adapter.name : record.program.command || record.program.name,
      status: sighting.status,
      reason: sighting.reason,
      since: isoSeconds(sighting.since),
      exit_code: sighting.exitCode,
      cwd,
      branch: branches.get(cwd) ?? null,
      conversation: record.conversation,
    };
  });
}

export function gridTitleOf({ grid, host }: Pick<Agent, "grid" | "host">): string {
  return host === undefined ? grid : `${grid} on ${host}`;
}

export function presentNoGrid(hosts: readonly Standing[] | undefined): View {
  const troubles = presentTroubles(hosts);
  return troubles.length > 0 ? ["No grid is open on the machines that answered.", ...troubles] : NO_GRID;
}

/** A table for each grid. */
export function presentAgents(agents: readonly Agent[]): View {
  return [...Map.groupBy(agents, gridTitleOf)].flatMap(([grid, members], index) => [
    ...(index > 0 ? [""] : []),
    `Grid ${grid}`,
    {
      columns: ["#", "Label", "Agent", "Status", "For", "Pane", "Reason"],
      rows: members.map((agent) => [
        String(agent.index),
        agent.label,
        agent.agent,
        BADGES[agent.status],
        ageOf(agent.since),
        agent.pane,
        agent.reason ?? "",
      ]),
    },
  ]);
}

import { FROM_SCREEN, type InputRequest, lineOfOption } from "../../agents/input_request.ts";
import { type HostStatus, LOCAL, presentHostErrors } from "../../hosts/host_status.ts";
import type { Context } from "../../platform/context.ts";
import { branchOf } from "../../platform/git/repository.ts";
import { shellLine } from "../../platform/shell.ts";
import { ageOf, isoSeconds } from "../../platform/time.ts";
import { type View, warningOf } from "../../platform/view.ts";
import { isAsleep } from "../panes/listing.ts";
import { NO_GRID } from "../panes/targets.ts";
import type { PaneObservation } from "./observation.ts";
import { agentNameOf } from "./publish.ts";
import { BADGES, type Status } from "./statuses.ts";

/** Among several panes, one request takes no more lines than this. */
const REQUEST_LINES = 40;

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
  /** When the limit that has stopped it ends, if that is known. */
  retry_at: string | null;
  /** It has no process until a prompt or a key wakes it. */
  asleep: boolean;
  since: string;
  exit_code: number | null;
  cwd: string;
  branch: string | null;
  conversation: string | null;
  /** Present only with `--all-hosts`. */
  host?: string;
}

export function describe(observations: readonly PaneObservation[]): Agent[] {
  const branches = new Map<string, string | null>();
  return observations.map((observation) => {
    const { pane, pane: { record }, agent, fault } = observation;
    const cwd = agent?.probe.cwd ?? record.program.cwd;
    if (!branches.has(cwd)) branches.set(cwd, branchOf(cwd));
    return {
      id: record.id,
      pane: pane.id,
      ref: pane.ref,
      index: pane.index,
      grid: record.grid.name,
      label: pane.label,
      agent: agentNameOf(observation),
      command: agent?.isManual ? agent.adapter.name : record.program.command || record.program.name,
      status: observation.status,
      reason: observation.reason,
      retry_at: fault?.retryAt ? isoSeconds(fault.retryAt) : null,
      asleep: isAsleep(pane),
      since: isoSeconds(observation.since),
      exit_code: observation.exitCode,
      cwd,
      branch: branches.get(cwd) ?? null,
      conversation: record.conversation,
    };
  });
}

/** An agent, with what it asks if it is at a dialog. */
export interface AskingAgent extends Agent {
  request: InputRequest | null;
}

export function describeAsking(context: Context, observations: readonly PaneObservation[]): Promise<AskingAgent[]> {
  return Promise.all(
    describe(observations).map(async (agent, at) => {
      if (agent.status !== "needs-input") return { ...agent, request: null };
      const { requestOf } = await import("./requests.ts");
      return { ...agent, request: await requestOf(context, observations[at] as PaneObservation) };
    }),
  );
}

export function gridTitleOf({ grid, host }: Pick<Agent, "grid" | "host">): string {
  return host === undefined ? grid : `${grid} on ${host}`;
}

export function presentNoGrid(hosts: readonly HostStatus[] | undefined): View {
  const troubles = presentHostErrors(hosts);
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

/** A command for the commonest answer, and then the other answers that the dialog takes. */
function waysToAnswer({ id, options, takes_text, takes_reason }: InputRequest, pane: string, flags: string): string[] {
  const [first, ...others] = [
    options.some(({ effect }) => effect === "allow") && "yes",
    options.length > 0 && "OPTION",
    takes_text && "--text TEXT",
    takes_reason && "--reason TEXT",
  ].filter(Boolean);
  if (!first) return [`To answer: agentgrid input ${pane} --key KEY ${flags}`];
  return [
    `To answer: agentgrid answer ${pane} ${first} ${flags}`,
    ...others.length > 0 ? [`In place of ${first}, it takes ${others.join(" or ")}.`] : [],
    `With --expect ${id}, it answers only while this is still the question.`,
  ];
}

/** What each waiting agent asks, and how to answer it. */
export function presentRequests(agents: readonly AskingAgent[]): View {
  return agents.flatMap(({ id, label, grid, host, request }) => {
    if (!request) return [];
    const { question, tool, detail, source, options } = request;
    const onHost = host === undefined || host === LOCAL ? "" : ` --host ${host}`;
    const name = label.startsWith("-") ? id : shellLine([label]);
    const lines = detail ? detail.split("\n") : [];
    const hidden = agents.length > 1 ? Math.max(0, lines.length - REQUEST_LINES) : 0;
    // Keep the start of a command, but the end of a screen, where the question is.
    const kept = source === "agent" ? lines.slice(0, lines.length - hidden) : lines.slice(hidden);
    return [
      "",
      {
        text: `${label} in ${gridTitleOf({ grid, host })} asks${tool ? ` (${tool})` : ""}: ${question}`.trimEnd(),
        tone: "attention" as const,
      },
      ...kept.map((line) => `  │ ${line}`),
      ...warningOf(hidden > 0 ? `  ${hidden} lines are left out. For all: agentgrid status ${id}${onHost}` : undefined),
      ...(source === "screen" ? [{ text: `  ${FROM_SCREEN}`, tone: "quiet" as const }] : []),
      ...options.map((option) => `  ${lineOfOption(option)}`),
      ...waysToAnswer(request, name, `--grid ${shellLine([grid])}${onHost}`).map((line) => ({
        text: `  ${line}`,
        tone: "quiet" as const,
      })),
    ];
  });
}

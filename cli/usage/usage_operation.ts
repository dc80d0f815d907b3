import * as z from "zod/mini";
import { adapterNamed } from "../agents/registry.ts";
import type { Context } from "../platform/context.ts";
import { statOf } from "../platform/files.ts";
import { dollars } from "../platform/money.ts";
import { defineOperation } from "../platform/operation.ts";
import { shellLine } from "../platform/shell.ts";
import { GRID, OPTIONAL_TARGET } from "../terminal/panes/inputs.ts";
import { listPanes } from "../terminal/panes/listing.ts";
import { NO_GRID, paneOfTask, type Selection, selectShown, splitTarget } from "../terminal/panes/targets.ts";
import { observeGrids } from "../terminal/status/observe.ts";
import { type AgentConversations, conversationsByAgent } from "./agent_conversations.ts";
import { type Figures, figuresOf, readCosts, type Reading } from "./figures.ts";
import { conversationsByTask, latestDispatch, plannerConversations } from "./task_conversations.ts";

interface AgentUsage extends Figures {
  id: string;
  /** Null once the pane is closed. */
  pane: string | null;
  grid: string;
  label: string;
  agent: string;
  /** False for a program whose transcripts we cannot read. Its zeros say nothing. */
  is_counted: boolean;
}

interface Report {
  agents: AgentUsage[];
  grids: (Figures & { grid: string })[];
  total: Figures;
}

function priceCommandFor(model: string): string {
  return `agentgrid config set ${shellLine([`prices.${model}`])} '{"input":USD,"output":USD,"cache_read":USD}'`;
}

function cellsOf(figures: Figures): string[] {
  const { input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, total_tokens, cost_usd, unread } =
    figures;
  const counts = [input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, total_tokens];
  return [
    ...counts.map((count) => String(count).replace(/\B(?=(\d{3})+$)/g, ",")),
    cost_usd === null
      ? ""
      : `${figures.cost_is_estimate ? "~" : ""}${dollars(cost_usd)}${figures.cost_is_partial ? "+" : ""}`,
    unread > 0 ? `${unread} of ${figures.conversations}` : "",
  ];
}

async function select(context: Context, input: Selection): Promise<AgentConversations[]> {
  const allPanes = await listPanes(context);
  const { tasks, rest } = splitTarget(context, allPanes, input);
  const panes = rest === undefined && tasks.length > 0
    ? []
    : selectShown(context, allPanes, { ...input, target: rest });
  // Observing the panes records any conversation that began while no watcher ran.
  await observeGrids(
    context,
    [...panes, ...tasks.flatMap((task) => paneOfTask(context, allPanes, task) ?? [])],
    allPanes,
  );

  const isEverything = input.target === undefined && input.grid === undefined;
  const dispatch = isEverything && statOf(context.state.database) ? latestDispatch(context) : undefined;
  const inPanes = conversationsByAgent(context, panes, { allPanes, isWholeGrids: !input.target });
  const counted = new Set(inPanes.flatMap(({ conversations }) => conversations.map(({ id }) => id)));
  const ofTasks = tasks.length > 0 || dispatch
    ? conversationsByTask(context, dispatch?.tasks ?? tasks, dispatch?.id)
    : [];
  return [
    ...inPanes,
    ...(dispatch ? plannerConversations(context, dispatch.id) : []),
    ...ofTasks.flatMap((row) => {
      const conversations = row.conversations.filter(({ id }) => !counted.has(id));
      return conversations.length > 0 || row.conversations.length === 0 ? { ...row, conversations } : [];
    }),
  ];
}

export default defineOperation({
  effect: "read",
  details: "Counts every conversation that an agent has had, with its sub-agents. With no pane named, the agents of " +
    "closed panes count towards their grid, and the workers and reviewers of this project's last dispatch are listed. " +
    "The cost comes from a list of API prices, and is null for a model that is not in it.",
  input: z.object({ target: OPTIONAL_TARGET, grid: GRID }),
  commandLine: { arguments: ["target"] },

  async run(context, input): Promise<Report> {
    const agents: AgentUsage[] = [];
    const byGrid = new Map<string, Reading[]>();
    for (const { conversations, ...agent } of await select(context, input)) {
      context.progress(`Reading the transcripts of ${agent.label}`);
      const readings = await readCosts(context, conversations);
      agents.push({ ...agent, is_counted: adapterNamed(agent.agent) !== undefined, ...figuresOf(readings) });
      byGrid.set(agent.grid, [...byGrid.get(agent.grid) ?? [], ...readings]);
    }
    const grids = Array.from(byGrid, ([grid, readings]) => ({ grid, ...figuresOf(readings) }));
    return { agents, grids, total: figuresOf([...byGrid.values()].flat()) };
  },

  present({ agents, grids, total }) {
    if (agents.length === 0) return NO_GRID;
    const isSeveral = grids.length > 1;
    const sumRow = (grid: string, figures: Figures) =>
      [grid, "Total", "", ...cellsOf(figures)].map((text) => ({ text, tone: "busy" as const }));
    const rows = grids.flatMap((sum) => {
      const grid = isSeveral ? sum.grid : "";
      const members = agents.filter((agent) => agent.grid === sum.grid).map((agent) => [
        grid,
        agent.pane || agent.label.startsWith(`${agent.id} `) ? agent.label : `${agent.label} (closed)`,
        agent.agent,
        ...cellsOf(agent).map((cell) => agent.is_counted ? cell : cell && "-"),
      ]);
      return [...members, sumRow(grid, sum)];
    });
    const columns = [
      "Grid",
      "Label",
      "Agent",
      "Input",
      "Cache read",
      "Cache write",
      "Output",
      "Total",
      "Cost",
      "Unread",
    ];
    const notes = [
      agents.some(({ is_counted }) => !is_counted) && "- Not counted: agentgrid reads no transcripts of this program.",
      total.cost_is_partial && "+ The true cost is higher: some tokens have no known price.",
      total.cost_is_estimate && "~ An estimate at API prices. A subscription does not charge by the token.",
      ...total.unpriced_models.map((model) => `No price is known for ${model}. To give one: ${priceCommandFor(model)}`),
      total.unread > 0 && "Unread: conversations whose transcripts are gone or cannot be read.",
    ];
    return [
      { columns, rows: isSeveral ? [...rows, sumRow("All", total)] : rows },
      ...notes.flatMap((text) => text ? { text, tone: "quiet" as const } : []),
    ];
  },
});

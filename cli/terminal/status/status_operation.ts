import * as z from "zod/mini";
import { type HostStatus, presentHostErrors } from "../../hosts/host_status.ts";
import type { Context } from "../../platform/context.ts";
import { statOf } from "../../platform/files.ts";
import { projectKeyOf } from "../../platform/git/repository.ts";
import { defineOperation, toggle } from "../../platform/operation.ts";
import {
  begunTasks,
  currentSummaryOf,
  needsPerson,
  presentTasks,
  type TaskRecord,
  type TaskSummary,
} from "../../platform/task_records.ts";
import { ALL_HOSTS, GRID, OPTIONAL_TARGET } from "../panes/inputs.ts";
import { listPanes, type Pane } from "../panes/listing.ts";
import { paneOfTask, type Selection, selectShown, splitTarget } from "../panes/targets.ts";
import { type AskingAgent, describeAsking, presentAgents, presentNoGrid, presentRequests } from "./describe.ts";
import { explain } from "./explain.ts";
import { observeGrids } from "./observe.ts";

interface Listing {
  panes: (AskingAgent & { evidence?: string[] })[];
  /** The tasks named or, with no target, those of this project that need a person or run with no pane. */
  tasks?: TaskSummary[];
  hosts?: HostStatus[];
}

function select(context: Context, allPanes: Pane[], input: Selection): { panes: Pane[]; tasks: TaskRecord[] } {
  if (input.target === undefined) {
    // With no database there is no task, and looking must not make one.
    const begun = input.grid === undefined && statOf(context.state.database) ? begunTasks(context.store) : [];
    const project = begun.length > 0 && projectKeyOf(context.cwd);
    const tasks = begun.filter((task) =>
      task.project === project && (needsPerson(task) || (task.is_open && !paneOfTask(context, allPanes, task)))
    );
    return { panes: selectShown(context, allPanes, input), tasks };
  }
  const { tasks, rest } = splitTarget(context, allPanes, input);
  const named = rest === undefined ? [] : selectShown(context, allPanes, { ...input, target: rest });
  return {
    panes: [...new Set([...named, ...tasks.flatMap((task) => paneOfTask(context, allPanes, task) ?? [])])],
    tasks,
  };
}

async function listStatus(context: Context, input: Selection & { explain?: boolean | undefined }): Promise<Listing> {
  const allPanes = await listPanes(context);
  const { panes, tasks } = select(context, allPanes, input);
  const observations = await observeGrids(context, panes, allPanes);
  const agents = await describeAsking(context, observations);
  const explanations = input.explain && observations.map(explain);
  return {
    panes: explanations ? agents.map((agent, index) => ({ ...agent, evidence: explanations[index] ?? [] })) : agents,
    ...(tasks.length > 0 && { tasks: tasks.map((task) => currentSummaryOf(context, task)) }),
  };
}

export default defineOperation({
  effect: "read",
  details:
    "Inside a grid it shows that grid; outside, every grid. It says what each waiting agent asks, and it puts stale borders right. It also shows this project's tasks that need you.",
  input: z.object({
    target: OPTIONAL_TARGET,
    grid: GRID,
    explain: toggle("Show the evidence for each status"),
    all_hosts: ALL_HOSTS,
  }),
  commandLine: { arguments: ["target"] },
  tool: { details: "", omits: ["all_hosts"], ignores: { json: toggle("Has no effect") } },

  async run(context, { all_hosts, ...input }): Promise<Listing> {
    if (!all_hosts) return await listStatus(context, input);
    const { panesOfAllHosts } = await import("./all_hosts.ts");
    const { panes, hosts } = await panesOfAllHosts(
      context,
      { operation: "grid_status", input },
      (here) => listStatus(here, input),
    );
    return { panes, hosts };
  },

  present({ panes, tasks = [], hosts }) {
    if (panes.length === 0) return tasks.length > 0 ? presentTasks(tasks) : presentNoGrid(hosts);
    const explanations = panes.flatMap(({ label, status, evidence }) =>
      evidence ? ["", `${label} is ${status}`, ...evidence.map((line) => `  ${line}`)] : []
    );
    return [
      ...presentAgents(panes),
      ...presentRequests(panes),
      ...explanations,
      ...tasks.length > 0 ? ["", ...presentTasks(tasks)] : [],
      ...presentHostErrors(hosts),
    ];
  },
});

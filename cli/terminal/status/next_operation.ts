import * as z from "zod/mini";
import type { Context } from "../../platform/context.ts";
import { statOf } from "../../platform/files.ts";
import { projectKeyOf } from "../../platform/git/repository.ts";
import { defineOperation, optionalText } from "../../platform/operation.ts";
import {
  begunTasks,
  needsPerson,
  presentTasks,
  summaryOf,
  type TaskRecord,
  type TaskSummary,
  wordsFor,
} from "../../platform/task_records.ts";
import { literal } from "../../platform/tmux/syntax.ts";
import { GRID } from "../panes/inputs.ts";
import { listPanes, onPane } from "../panes/listing.ts";
import { selectGrid } from "../panes/targets.ts";
import { type Agent, describe } from "./describe.ts";
import { observeGrids } from "./observe.ts";

const NOBODY = "No agent needs you.";

/** Those of the caller's project come first, and blocked ones before those in review. */
function tasksForPerson(context: Context): TaskSummary[] {
  if (!statOf(context.state.database)) return [];
  const own = projectKeyOf(context.cwd);
  const rank = ({ project, state }: TaskRecord): number => 2 * Number(project !== own) + Number(state !== "blocked");
  return begunTasks(context.store).filter((task) => needsPerson(task) && statOf(task.project))
    .sort((a, b) => rank(a) - rank(b)).map(summaryOf);
}

export default defineOperation({
  effect: "write",
  details: "It looks in every grid unless one is named, and also gives the tasks that are blocked or in review.",
  input: z.object({ grid: GRID, client: optionalText("The tmux client to take there, for a key binding") }),

  async run(context, { grid, client }): Promise<{ pane: Agent | null; tasks?: TaskSummary[] }> {
    const allPanes = await listPanes(context);
    const observations = await observeGrids(
      context,
      grid === undefined ? allPanes : selectGrid(context, allPanes, grid),
      allPanes,
    );
    const [first] = observations.filter(({ status }) => status === "needs-input").sort((a, b) => a.since - b.since);
    const tasks = grid === undefined ? tasksForPerson(context) : [];
    const withTasks = tasks.length > 0 && { tasks };
    if (!first) {
      const words = tasks[0] ? `${wordsFor(tasks[0])}. See: agentgrid next` : NOBODY;
      if (client) await context.tmux.run([["display-message", "-c", client, literal(words.replaceAll("%", "%%"))]]);
      return { pane: null, ...withTasks };
    }
    const { id } = first.pane;
    const follow = client ? [["switch-client", "-c", client, "-t", id]] : [];
    await context.tmux.run([onPane(first.pane, [["select-window", "-t", id], ["select-pane", "-t", id], ...follow])]);
    return { pane: describe([first])[0] ?? null, ...withTasks };
  },
  present({ pane, tasks = [] }) {
    const agent = pane ? [`${pane.label} in ${pane.grid} needs you: ${pane.reason ?? "input"}`] : [];
    if (tasks.length === 0) return pane ? agent : [NOBODY];
    const byFolder = [...Map.groupBy(tasks, ({ folder }) => folder)];
    return [...agent, ...byFolder.flatMap(([folder, own]) => [`In ${folder}:`, ...presentTasks(own)])];
  },
  focus: ({ pane }) => pane?.pane,
});

import * as z from "zod/mini";
import type { Context } from "../../platform/context.ts";
import { interruptedDispatches } from "../../platform/dispatch_records.ts";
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

interface Next {
  pane: Agent | null;
  /** Those that are blocked or in review. */
  tasks?: TaskSummary[];
  /** Those that lost their process, and wait to be resumed. */
  dispatches?: { id: string; folder: string }[];
}

const NOBODY = "No agent needs you.";

/** Those of the caller's project come first, and blocked ones before those in review. */
function tasksForPerson(context: Context): TaskSummary[] {
  const own = projectKeyOf(context.cwd);
  const rank = ({ project, state }: TaskRecord): number => 2 * Number(project !== own) + Number(state !== "blocked");
  return begunTasks(context.store).filter((task) => needsPerson(task) && statOf(task.project))
    .sort((a, b) => rank(a) - rank(b)).map(summaryOf);
}

export default defineOperation({
  effect: "write",
  details: "It looks in every grid unless one is named, and also gives the tasks that are blocked or in review.",
  input: z.object({ grid: GRID, client: optionalText("The tmux client to take there, for a key binding") }),

  async run(context, { grid, client }): Promise<Next> {
    const allPanes = await listPanes(context);
    const observations = await observeGrids(
      context,
      grid === undefined ? allPanes : selectGrid(context, allPanes, grid),
      allPanes,
    );
    const [first] = observations.filter(({ status }) => status === "needs-input").sort((a, b) => a.since - b.since);
    const hasBoards = grid === undefined && statOf(context.state.database);
    const tasks = hasBoards ? tasksForPerson(context) : [];
    const dispatches = hasBoards ? interruptedDispatches(context).filter(({ folder }) => statOf(folder)) : [];
    const others = { ...(tasks.length > 0 && { tasks }), ...(dispatches.length > 0 && { dispatches }) };
    if (!first) {
      const need = tasks[0] ? wordsFor(tasks[0]) : dispatches[0] && "A dispatch was interrupted";
      const words = need ? `${need}. See: agentgrid next` : NOBODY;
      if (client) await context.tmux.run([["display-message", "-c", client, literal(words.replaceAll("%", "%%"))]]);
      return { pane: null, ...others };
    }
    const { id } = first.pane;
    const follow = client ? [["switch-client", "-c", client, "-t", id]] : [];
    await context.tmux.run([onPane(first.pane, [["select-window", "-t", id], ["select-pane", "-t", id], ...follow])]);
    return { pane: describe([first])[0] ?? null, ...others };
  },
  present({ pane, tasks = [], dispatches = [] }) {
    const view = [
      ...pane ? [`${pane.label} in ${pane.grid} needs you: ${pane.reason ?? "input"}`] : [],
      ...[...Map.groupBy(tasks, ({ folder }) => folder)].flatMap((
        [folder, own],
      ) => [`In ${folder}:`, ...presentTasks(own)]),
      ...dispatches.map(({ folder }) =>
        `The dispatch in ${folder} was interrupted. Run there: agentgrid dispatch resume`
      ),
    ];
    return view.length > 0 ? view : [NOBODY];
  },
  focus: ({ pane }) => pane?.pane,
});

import * as z from "zod/mini";
import { derive } from "../../platform/context.ts";
import { isBeingDispatched } from "../../platform/dispatch_records.ts";
import { asAgentgridError, type ErrorReport } from "../../platform/errors.ts";
import { defineOperation, described, toggle } from "../../platform/operation.ts";
import { presentTasks, summaryOf, type TaskSummary } from "../../platform/task_records.ts";
import { GRID, TARGET } from "../panes/inputs.ts";
import { listPanes } from "../panes/listing.ts";
import { paneOfTask, selectPanes, splitTarget } from "../panes/targets.ts";
import { type Agent, describe, presentAgents } from "../status/describe.ts";
import { observeGrids } from "../status/observe.ts";
import { STATUSES } from "../status/statuses.ts";
import { waitForTasks } from "./task_waiting.ts";
import { waitForAgents, worstCode } from "./waiting.ts";

export default defineOperation({
  effect: "read",
  details: "It returns once the agent is neither starting nor running, and has nothing queued that can go in. " +
    "Exit code: 0 idle or done; 3 at a dialog, or with a draft holding up its queue; 1 after a failed turn; " +
    "the program's own once it has exited (130 if killed). `unknown` keeps it waiting. " +
    "A dispatched task is waited for until it is done or in review (0), or blocked or at a dialog (3).",
  input: z.object({
    target: TARGET,
    grid: GRID,
    any: toggle("Return with the first pane that is ready, and list only the ready ones"),
    until: described(z.optional(z.enum(STATUSES)), "Wait for this status instead"),
  }),
  commandLine: { arguments: ["target"], examples: ["wait all --timeout 600 && ./deploy"] },
  tool: {
    details:
      "`exit_code` is 0 when idle or done, 3 at a dialog, 1 after a failed turn, or that of a program that has exited.",
    blocks: true,
    passesOnExitCode: true,
  },

  async run(
    context,
    input,
  ): Promise<{ panes: Agent[]; tasks?: TaskSummary[]; exit_code: number; error?: ErrorReport }> {
    const allPanes = await listPanes(context);
    const { tasks: named, rest } = splitTarget(context, allPanes, input);
    // A status is an agent's. So is all that can still happen to a task that has a pane and no dispatcher.
    const tasks = named.filter((task) =>
      !input.until && (task.is_open && isBeingDispatched(context, task) || !paneOfTask(context, allPanes, task))
    );
    const target = [rest ?? [], named.filter((task) => !tasks.includes(task)).map(({ id }) => id)].flat().join(",");
    const selected = target || tasks.length === 0 ? selectPanes(context, allPanes, { ...input, target }) : [];
    const agents = describe(await observeGrids(context, selected, allPanes));

    using ending = new DisposableStack();
    const first = ending.adopt(new AbortController(), (controller) => controller.abort());
    const own = derive(context, { signal: AbortSignal.any([context.signal, first.signal]) });
    const afterOne = (): void => void (input.any && first.abort());
    const [ofAgents, ofTasks] = await Promise.all([
      agents.length > 0 || tasks.length === 0
        ? waitForAgents(own, agents, input).then(({ results }) => results).finally(afterOne)
        : [],
      tasks.length > 0 ? waitForTasks(own, tasks, input.any).finally(afterOne) : [],
    ]);
    const codes = [...ofAgents, ...ofTasks].map(({ code }) => code);
    const isReached = input.any ? codes.some((code) => code !== null) : !codes.includes(null);
    const stopped = context.signal.aborted && !isReached && asAgentgridError(context.signal.reason);
    const isListed = ({ code }: { code: number | null }): boolean => Boolean(stopped) || code !== null;
    return {
      panes: ofAgents.filter(isListed).map(({ agent }) => agent),
      ...(tasks.length > 0 && { tasks: ofTasks.filter(isListed).map(({ task }) => summaryOf(task)) }),
      exit_code: stopped ? stopped.exitCode : worstCode(codes.filter((code) => code !== null)),
      ...(stopped && { error: stopped.toJSON() }),
    };
  },
  present: ({ panes, tasks = [] }) => [...presentAgents(panes), ...presentTasks(tasks)],
  exitCode: (result) => result.exit_code,
});

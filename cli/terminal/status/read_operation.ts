import * as z from "zod/mini";
import type { Context } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { count, defineOperation, described, toggle } from "../../platform/operation.ts";
import { lackError, lastWordsOn } from "../../platform/task_records.ts";
import { GRID } from "../panes/inputs.ts";
import { listPanes, type Pane } from "../panes/listing.ts";
import { paneOfTask, selectPane, splitTarget } from "../panes/targets.ts";
import type { PaneObservation } from "./observation.ts";
import { observeGrids } from "./observe.ts";
import { wasCutShort } from "./progress.ts";
import { adapterOf, lastLines, lastReply, lastTurn } from "./readings.ts";
import { isAtRest } from "./statuses.ts";

/** Throws if the last turn has no reply, since the previous turn's reply would be mistaken for it. */
function refuseUnfinished(context: Context, { pane, agent, status, isCutShort }: PaneObservation): void {
  const turn = lastTurn(pane);
  if (!turn || (agent && !isAtRest(status))) return;
  if (agent ? isCutShort : wasCutShort(context.store, pane.record.conversation ?? "", turn)) {
    throw new AgentgridError("turn_cut_short", `The last turn of ${pane.label} was cut short, and has no reply`, {
      hint: `To go on: agentgrid ${agent ? `send ${pane.record.id}` : `resume ${pane.record.id} --prompt`} continue`,
    });
  }
  if (turn.outcome === "completed") return;
  const ending = turn.outcome === "failed" ? "failed" : "was interrupted";
  throw new AgentgridError("no_reply", `The last turn of ${pane.label} ${ending}, and has no reply`, {
    hint: "Leave out --reply to read its screen.",
  });
}

function requireReply(pane: Pane): string {
  const reply = lastReply(pane);
  if (reply !== undefined) return reply;
  if (!adapterOf(pane)) {
    throw new AgentgridError(
      "no_transcript",
      `${pane.label} runs ${pane.record.program.name}, which keeps no transcript`,
      {
        hint: "Leave out --reply to read its screen.",
      },
    );
  }
  throw new AgentgridError("no_reply", `${pane.label} has not finished a reply yet`, {
    hint: "Use `agentgrid wait` first, or leave out --reply to read its screen.",
  });
}

export default defineOperation({
  effect: "read",
  details: "For a task that has no pane, it gives the last reply of its agent.",
  input: z.object({
    target: described(z.string(), "One pane: its position, label or id; or a task"),
    grid: GRID,
    lines: count(50, "How many of the last lines, scrollback included"),
    reply: toggle("The agent's last reply, from its transcript, instead of its screen"),
  }),
  commandLine: { arguments: ["target"], shortFlags: { n: "lines" } },
  tool: { details: "", showsView: true },

  async run(context, input): Promise<{ text: string }> {
    const allPanes = await listPanes(context);
    const { tasks: [task, ...others], rest } = splitTarget(context, allPanes, input);
    if (task && others.length === 0 && rest === undefined && !paneOfTask(context, allPanes, task)) {
      const text = lastWordsOn(context.store, task);
      if (text === null) throw lackError(task, "reply");
      return { text };
    }
    const pane = selectPane(context, allPanes, input);
    const [observation] = await observeGrids(context, [pane], allPanes);
    if (input.reply && observation) refuseUnfinished(context, observation);
    return { text: input.reply ? requireReply(pane) : await lastLines(context, pane, input.lines) };
  },
  present: ({ text }) => [text],
});

import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { AgentgridError, usageError } from "../platform/errors.ts";
import { count, defineOperation, described, toggle } from "../platform/operation.ts";
import { lackError, lastWordsOn } from "../platform/task_records.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { listPanes, type Pane } from "../terminal/panes/listing.ts";
import { paneOfTask, type Selection, selectPane, splitTarget } from "../terminal/panes/targets.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { observeGrids } from "../terminal/status/observe.ts";
import { wasCutShort } from "../terminal/status/progress.ts";
import { adapterOf, lastLines, lastReply, lastTurn } from "../terminal/status/readings.ts";
import { isAtRest } from "../terminal/status/statuses.ts";
import type { Entry, Format } from "./transcript.ts";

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

const FORMAT = described(
  z.optional(z.enum(["text", "markdown", "json"])),
  "How a conversation is written (default: text)",
);

/** Few runs need this code. */
async function readWhole(
  context: Context,
  input: Selection & { format?: Format | undefined },
): Promise<{ text: string; events: Entry[] }> {
  const { formatConversation, readConversation } = await import("./transcript.ts");
  const events = await readConversation(context, input);
  return { text: formatConversation(events, input.format ?? "text"), events };
}

export const conversationOperation = defineOperation({
  effect: "read",
  details: "Prompts, replies, tool calls and their results, through any handoffs. It is `read --conversation`.",
  input: z.object({
    target: described(z.string(), "An agent, running or finished, or a conversation's id"),
    grid: GRID,
    format: FORMAT,
  }),
  commandLine: { arguments: ["target"] },
  tool: { details: "Prompts, replies, tool calls and their results, through any handoffs.", showsView: true },
  run: async (context, input): Promise<{ text: string }> => ({ text: (await readWhole(context, input)).text }),
  present: ({ text }) => [text],
});

export default defineOperation({
  effect: "read",
  details: "For a task that has no pane, it gives the last reply of its agent.",
  input: z.object({
    target: described(z.string(), "One pane: its position, label or id; or a task"),
    grid: GRID,
    lines: count(50, "How many of the last lines, scrollback included"),
    reply: toggle("The agent's last reply, from its transcript, instead of its screen"),
    conversation: toggle(
      "The whole conversation, with its tool calls. Also for a finished agent, or a conversation's id",
    ),
    format: FORMAT,
  }),
  commandLine: { arguments: ["target"], shortFlags: { n: "lines" } },
  tool: { details: "", showsView: true, omits: ["conversation", "format"] },

  async run(context, input): Promise<{ text: string; events?: Entry[] }> {
    if (input.conversation && input.reply) throw usageError("--conversation has every reply", "Leave out --reply.");
    if (input.conversation) return await readWhole(context, input);
    if (input.format) throw usageError("--format is for a conversation", "Add --conversation.");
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

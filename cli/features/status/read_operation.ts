import * as z from "zod/mini";
import { AgentgridError } from "../../platform/errors.ts";
import { count, defineOperation, described, toggle } from "../../platform/operation.ts";
import { GRID } from "../panes/inputs.ts";
import { listPanes, type Pane } from "../panes/roster.ts";
import { selectPane } from "../panes/targets.ts";
import { survey } from "./observe.ts";
import { adapterOf, lastLines, lastReply } from "./readings.ts";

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
  input: z.object({
    target: described(z.string(), "One pane: its position, label or id"),
    grid: GRID,
    lines: count(50, "How many of the last lines, scrollback included"),
    reply: toggle("The agent's last reply, from its transcript, instead of its screen"),
  }),
  commandLine: { arguments: ["target"], shortFlags: { n: "lines" } },
  tool: { showsView: true },

  async run(context, input): Promise<{ text: string }> {
    const roster = await listPanes(context);
    const pane = selectPane(context, roster, input);
    await survey(context, [pane], roster);
    return { text: input.reply ? requireReply(pane) : await lastLines(context, pane, input.lines) };
  },
  present: ({ text }) => [text],
});

import * as z from "zod/mini";
import { adapterNamed } from "../../agents/registry.ts";
import type { Context } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { count, defineOperation, toggle } from "../../platform/operation.ts";
import { GRID, TARGET } from "../panes/inputs.ts";
import { listPanes, onPane, type Pane } from "../panes/roster.ts";
import { selectPane } from "../panes/targets.ts";
import { type Sighting, survey } from "./observe.ts";

async function lastLines(context: Context, pane: Pane, limit: number): Promise<string> {
  const capture = await context.tmux.run([onPane(pane, [["capture-pane", "-p", "-J", "-S", "-", "-t", pane.id]])]);
  return capture.trimEnd().split("\n").slice(-limit).map((line) => line.trimEnd()).join("\n");
}

/** It works after the agent has exited too: the transcript is still there. */
function lastReply({ record, label }: Pane, sighting: Sighting | undefined): string {
  const { conversation, program } = record;
  const adapter = sighting?.agent?.adapter ?? adapterNamed(record.guest?.name ?? program.name);
  if (!adapter) {
    throw new AgentgridError("no_transcript", `${label} runs ${program.name}, which keeps no transcript`, {
      hint: "Leave out --reply to read its screen.",
    });
  }
  const place = sighting?.agent?.probe ?? program;
  // The last turn nearly always has it, so the whole transcript is read only as a second try.
  for (const since of conversation ? [Infinity, 0] : []) {
    const turns = adapter.readTurns(place, conversation ?? "", since);
    const reply = turns.findLast((turn) => turn.outcome === "completed" && turn.reply)?.reply;
    if (reply) return reply;
  }
  throw new AgentgridError("no_reply", `${label} has not finished a reply yet`, {
    hint: "Use `agentgrid wait` first, or leave out --reply to read its screen.",
  });
}

export default defineOperation({
  effect: "read",
  input: z.object({
    target: TARGET,
    grid: GRID,
    lines: count(50, "How many of the last lines, scrollback included"),
    reply: toggle("The agent's last reply, from its transcript, instead of its screen"),
  }),
  commandLine: { arguments: ["target"], shortFlags: { n: "lines" } },

  async run(context, input): Promise<{ text: string }> {
    const roster = await listPanes(context);
    const pane = selectPane(context, roster, input);
    const [sighting] = await survey(context, [pane], roster);
    return { text: input.reply ? lastReply(pane, sighting) : await lastLines(context, pane, input.lines) };
  },
  present: ({ text }) => [text],
});

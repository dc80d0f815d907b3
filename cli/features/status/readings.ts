import { adapterNamed } from "../../agents/registry.ts";
import type { Adapter } from "../../agents/adapter.ts";
import type { Context } from "../../platform/context.ts";
import { onPane, type Pane } from "../panes/roster.ts";
import { tenantOf } from "../panes/records.ts";

export async function lastLines(context: Context, pane: Pane, limit: number): Promise<string> {
  const capture = await context.tmux.run([onPane(pane, [["capture-pane", "-p", "-J", "-S", "-", "-t", pane.id]])]);
  return capture.trimEnd().split("\n").slice(-limit).map((line) => line.trimEnd()).join("\n");
}

/** The adapter of the agent that is in a pane, or was last. */
export function adapterOf({ record: { guest, program } }: Pane): Adapter | undefined {
  return guest || program.kind === "agent" ? adapterNamed((guest ?? program).name) : undefined;
}

/** It works after the agent has exited too: the transcript is still there. */
export function lastReply(pane: Pane): string | undefined {
  const { conversation } = pane.record;
  // The last turn nearly always has it, so the whole transcript is read only as a second try.
  for (const since of conversation ? [Infinity, 0] : []) {
    const turns = adapterOf(pane)?.readTurns(tenantOf(pane.record), conversation ?? "", since);
    const reply = turns?.findLast((turn) => turn.outcome === "completed" && turn.reply)?.reply;
    if (reply) return reply;
  }
}

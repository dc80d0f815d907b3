import type { TerminalAdapter } from "../../agents/adapter.ts";
import { terminalAdapterNamed } from "../../agents/registry.ts";
import type { Turn } from "../../agents/turns.ts";
import type { Context } from "../../platform/context.ts";
import { onPane, type Pane } from "../panes/listing.ts";
import { currentProgramOf } from "../panes/records.ts";

export async function lastLines(context: Context, pane: Pane, limit: number): Promise<string> {
  const capture = await context.tmux.run([onPane(pane, [["capture-pane", "-p", "-J", "-S", "-", "-t", pane.id]])]);
  return capture.trimEnd().split("\n").slice(-limit).map((line) => line.trimEnd()).join("\n");
}

/** The adapter of the agent that is in a pane, or was last. */
export function adapterOf({ record: { manual, program } }: Pick<Pane, "record">): TerminalAdapter | undefined {
  return manual || program.kind === "agent" ? terminalAdapterNamed((manual ?? program).name) : undefined;
}

export function lastTurn(pane: Pane): Turn | undefined {
  const { conversation } = pane.record;
  return conversation
    ? adapterOf(pane)?.terminal.readTurns(currentProgramOf(pane.record), conversation, Infinity).at(-1)
    : undefined;
}

/** It works after the agent has exited too: the transcript is still there. */
export function lastReply(pane: Pick<Pane, "record">): string | undefined {
  const { conversation } = pane.record;
  // The last turn nearly always has it, so the whole transcript is read only as a second try.
  for (const since of conversation ? [Infinity, 0] : []) {
    const turns = adapterOf(pane)?.terminal.readTurns(currentProgramOf(pane.record), conversation ?? "", since);
    const reply = turns?.findLast((turn) => turn.outcome === "completed" && turn.reply)?.reply;
    if (reply) return reply;
  }
}

/** What a pane shows now. Lines that only its width has broken are joined. */
export async function shownLines(context: Context, pane: Pane): Promise<string[]> {
  const capture = await context.tmux.run([onPane(pane, [["capture-pane", "-p", "-J", "-t", pane.id]])]);
  return capture.trimEnd().split("\n").map((line) => line.trimEnd());
}

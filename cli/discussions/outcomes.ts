// What came of a prompt that the chair sent.
import type { Context } from "../platform/context.ts";
import { withoutEscapes } from "../platform/escapes.ts";
import { readRange, statOf } from "../platform/files.ts";
import { isAboutToRun } from "../terminal/delivery/obstacles.ts";
import { isPending, type Prompt, textOfMessage } from "../terminal/delivery/prompts.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { isAtRest } from "../terminal/status/statuses.ts";

/** A program that gives no status has answered once it has printed something, and then nothing for this long. */
const QUIET_MS = 3000;
const LOG_BYTES = 200_000;

/** Undefined while there may be more to come. */
export type Outcome = { reply: string } | { fault: string } | undefined;

/** What a program has printed since its terminal echoed the prompt. */
function printedAfter({ state }: Context, { pane }: PaneObservation, text: string): string {
  const log = state.outputLog(pane.record.id);
  const size = statOf(log)?.size ?? 0;
  const lines = withoutEscapes(new TextDecoder().decode(readRange(log, Math.max(0, size - LOG_BYTES), size))).split(
    "\n",
  );
  const sent = text.split("\n").map((line) => line.trim()).filter(Boolean);
  const start = lines.findLastIndex((line) => line.includes(sent[0]?.slice(0, 70) ?? ""));
  const isOwn = (line: string): boolean =>
    !line.startsWith("[agentgrid] ") && !sent.some((own) => line.trimEnd().endsWith(own));
  // A last line with no end is its own prompt sign.
  return start < 0 ? "" : lines.slice(start, -1).filter(isOwn).join("\n").trim();
}

export function outcomeOf(context: Context, observation: PaneObservation, prompt: Prompt): Outcome {
  if (isPending(prompt)) return undefined;
  if (prompt.agent_id !== observation.pane.record.id) return { fault: "the agent was restarted" };
  if (prompt.state === "typed") {
    const quietMs = Date.now() - Math.max(prompt.step_at, observation.pane.record.marks?.writtenAt ?? 0);
    const hasStatus = observation.evidence?.kind !== "command";
    const isOver = hasStatus
      ? isAtRest(observation.status) && !isAboutToRun(observation) && quietMs > QUIET_MS / 6
      : quietMs > QUIET_MS;
    const reply = isOver && printedAfter(context, observation, textOfMessage(context.store, prompt.message_id));
    return reply ? { reply } : undefined;
  }
  if (prompt.status === "done") return prompt.reply ? { reply: prompt.reply } : { fault: "it was empty" };
  // A person who interrupts a turn is talking to the agent, and is left to it.
  if (prompt.status === "idle" || (prompt.status === null && prompt.state === "confirmed")) return undefined;
  return { fault: prompt.reason ?? "the turn failed" };
}

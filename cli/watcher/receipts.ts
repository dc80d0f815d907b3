import { faultOfTurn, reasonOfFault } from "../agents/faults.ts";
import { boxHolds, isSamePrompt } from "../agents/text_match.ts";
import type { Turn } from "../agents/turns.ts";
import type { Prompt, PromptChange } from "../terminal/delivery/prompts.ts";
import { findUnclaimed, type LiveAgent, turnsOf } from "../terminal/status/conversations.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { isAtRest } from "../terminal/status/statuses.ts";

/** How long a slash command gets to begin a turn before it counts as having needed none. */
const COMMAND_TURN_MS = 700;

/** How long a turn may take to start, for an agent that records turns before they do. */
const STARTING_MS = 60_000;

export interface Receipt {
  conversation: string;
  turn: Turn;
}

/** The turn that the agent recorded for a prompt: one with its text, begun since it was pasted. */
export function findReceipt({ agent, status }: PaneObservation, prompt: Prompt, text: string): Receipt | undefined {
  if (!agent) return undefined;
  const since = prompt.pasted_at ?? Infinity;
  const fits = (turn: Turn): boolean => turn.startedAt >= since && isSamePrompt(turn.prompt, text);
  const turn = turnsOf(agent, since).find(fits);
  if (turn && agent.conversation) return { conversation: agent.conversation, turn };
  // Until our Enter, a turn with this text in some other conversation is another pane's.
  if (prompt.state !== "entered") return undefined;
  return findUnclaimed(agent, prompt.step_at, fits) ??
    (status === "running" ? turnUnderWay(agent, text, since) : undefined);
}

/** Enter is pressed only at rest, so work on this text since then is this prompt's turn. */
function turnUnderWay({ adapter, probe, conversation }: LiveAgent, text: string, since: number): Receipt | undefined {
  const { promptUnderWay, keyboard } = adapter.terminal;
  if (!conversation || !boxHolds(promptUnderWay?.(probe) ?? "", text, keyboard.pastePlaceholder)) return undefined;
  return { conversation, turn: { prompt: text, startedAt: since, updatedAt: probe.now, outcome: "open" } };
}

/** What has become of a confirmed prompt's turn; undefined while it goes on. */
export function turnEnding(observation: PaneObservation, prompt: Prompt): PromptChange | undefined {
  const { agent, status } = observation;
  if (!agent) {
    if (observation.foreground.kind === "agent") return undefined;
    const hasQuit = prompt.turn_at === null && (observation.exitCode ?? 0) === 0;
    return hasQuit
      ? { status: "done" }
      : { status: status === "killed" ? status : "failed", reason: "the agent exited during the turn" };
  }

  // A slash command records no turn with its own text, so any turn after the paste is attributed to it.
  const since = prompt.turn_at ?? prompt.pasted_at ?? 0;
  const [turn, later] = turnsOf(agent, since, prompt.conversation ?? undefined).filter(({ startedAt }) =>
    startedAt >= since
  );
  if (!later && !isAtRest(status)) return undefined;
  if (!turn) {
    if (observation.isUndecided) return undefined;
    if (Date.now() - Math.max(prompt.step_at, observation.since) < COMMAND_TURN_MS) return undefined;
    return prompt.turn_at === null
      ? { status: "done" }
      : { status: "unknown", reason: "its turn has gone from the transcript" };
  }
  if (turn.outcome === "completed") return { status: "done", reply: turn.reply ?? "" };
  const fault = faultOfTurn(turn);
  if (fault) return { status: "failed", reason: reasonOfFault(fault), fault: JSON.stringify(fault) };
  if (turn.outcome === "failed") return { status: "failed", reason: turn.error ?? "the turn failed" };
  const mayYetStart = agent.adapter.terminal.recordsTurnsEarly && Date.now() - turn.updatedAt < STARTING_MS;
  if (turn.outcome === "open" && !later && mayYetStart) return undefined;
  return { status: "idle", reason: "the turn was interrupted" };
}

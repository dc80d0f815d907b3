// Decides whether a turn was cut short. A transcript alone cannot tell: some agents record a hang-up as an interrupt,
// some record nothing of a real interrupt, and sub-agents outlast the turn. So we store what the agent was last seen
// doing.
import type { Turn } from "../../agents/turns.ts";
import type { Store } from "../../platform/store/store.ts";
import type { AgentRecord, Progress } from "../panes/records.ts";
import type { PaneObservation } from "./observation.ts";
import { isAtRest } from "./statuses.ts";

/** Stored progress does not apply to a turn that began after it, or to a finished turn that has since continued. */
function appliesTo(turn: Turn, { state, at }: Progress): boolean {
  return at >= (state === "in-turn" ? turn.startedAt : turn.updatedAt);
}

export function wasSeenAtRest({ progress }: AgentRecord, turn: Turn | undefined): boolean {
  return turn !== undefined && progress?.state === "at-rest" && appliesTo(turn, progress);
}

/** The progress to store for an observation, or undefined if it has not changed. */
export function progressOf({ agent, evidence, status, isCutShort, pane }: PaneObservation): Progress | undefined {
  const turn = evidence?.kind === "agent" ? evidence.lastTurn : undefined;
  if (!agent?.conversation || !turn || turn.updatedAt < agent.probe.startedAt || isCutShort) return undefined;
  const { progress } = pane.record;
  const before = progress?.conversation === agent.conversation && appliesTo(turn, progress)
    ? progress.state
    : undefined;
  const state = isAtRest(status) ? "at-rest" : status === "running"
    ? turn.outcome === "open" ? "in-turn" : "after-turn"
    // A menu can be opened at rest too.
    : status === "needs-input" && turn.outcome === "open" && !before
    ? "in-turn"
    : before;
  return state && state !== before ? { conversation: agent.conversation, state, at: Date.now() } : undefined;
}

/** The latest progress stored for a conversation, from whichever pane it was in. */
function lastProgress(store: Store, conversation: string): Progress | undefined {
  const row = store.get<{ progress: string }>(
    `SELECT progress FROM agents WHERE spoken_in = ?1 AND progress ->> 'conversation' = ?1
      ORDER BY progress ->> 'at' DESC LIMIT 1`,
    conversation,
  );
  return row && JSON.parse(row.progress);
}

function wasUnfinished(turn: Turn, progress: Progress | undefined): boolean {
  if (!progress || !appliesTo(turn, progress)) return turn.outcome === "open";
  // An agent can outlive its pane for long enough to finish.
  if (progress.state === "in-turn") return turn.outcome === "open" || turn.outcome === "interrupted";
  return progress.state === "after-turn";
}

/**
 * Whether the process that ran a conversation's last turn ended before the work did. `startedAt` is when the next one
 * began.
 */
export function wasCutShort(store: Store, conversation: string, turn: Turn, startedAt = Infinity): boolean {
  if (turn.startedAt >= startedAt) return false;
  const progress = lastProgress(store, conversation);
  if (turn.updatedAt < startedAt) return wasUnfinished(turn, progress);
  // The turn was written to after the next process began: by that process, or by the earlier one as it exited.
  return progress?.state === "in-turn" && progress.at < startedAt && wasUnfinished(turn, progress);
}

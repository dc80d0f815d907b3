import type { Adapter, Probe } from "../../agents/adapter.ts";
import { showsPrompt } from "../../agents/text_match.ts";
import type { Turn } from "../../agents/turns.ts";
import { messageOf } from "../../platform/errors.ts";

/** A turn that began this lately may be the one that a working agent is in. */
const FRESH_MS = 5000;

/** A live agent, as one look found it. */
export interface LiveAgent {
  adapter: Adapter;
  probe: Probe;
  isGuest: boolean;
  foregroundCommand: string;
  conversation: string | undefined;
  /** The agent itself named the conversation. Otherwise it can have moved on unannounced, as at Gemini's `/clear`. */
  isConversationCertain: boolean;
  /** Conversations that are other panes'. */
  claimed: ReadonlySet<string | null>;
  /** Why its transcript could not be read. */
  trouble?: string;
}

/** A vendor's files can change format or be unreadable. That costs the evidence, and must not cost more. */
function guarded<T>(agent: LiveAgent, read: () => T[]): T[] {
  try {
    return read();
  } catch (error) {
    agent.trouble = messageOf(error);
    return [];
  }
}

export function turnsOf(agent: LiveAgent, since: number, conversation = agent.conversation): Turn[] {
  return conversation ? guarded(agent, () => agent.adapter.readTurns(agent.probe, conversation, since)) : [];
}

/** The one conversation of no known pane that has a fitting turn. With two that fit, we do not guess. */
export function findUnclaimed(
  agent: LiveAgent,
  since: number,
  fits: (turn: Turn) => boolean,
): { conversation: string; turn: Turn } | undefined {
  if (agent.isConversationCertain) return undefined;
  // File times come from a coarser clock.
  const recent = guarded(agent, () => agent.adapter.conversationsSince?.(agent.probe, since - 1000) ?? []);
  const found = [...new Set(recent)].filter((id) => id !== agent.conversation && !agent.claimed.has(id))
    .flatMap((conversation) => {
      const turn = turnsOf(agent, since, conversation).findLast((turn) => turn.startedAt >= since && fits(turn));
      return turn ? { conversation, turn } : [];
    });
  return found.length === 1 ? found[0] : undefined;
}

/** The agent's last turn. If the pane shows a turn that its conversation lacks, it follows the agent to the new one. */
export function followLastTurn(agent: LiveAgent, isInTurn: boolean): Turn | undefined {
  const { probe } = agent;
  const own = turnsOf(agent, Infinity).at(-1);
  const isUnaccounted = isInTurn && (!own || (own.outcome !== "open" && probe.now - own.updatedAt > FRESH_MS / 5));
  if (agent.conversation && !isUnaccounted) return own;

  const since = agent.conversation ? Math.max(probe.now - FRESH_MS, own?.updatedAt ?? 0) : probe.startedAt;
  const history = probe.screen.lines.slice(0, probe.box?.line);
  const moved = findUnclaimed(agent, Math.max(since, probe.startedAt), (turn) => showsPrompt(history, turn.prompt));
  if (!moved) return own;
  agent.conversation = moved.conversation;
  return turnsOf(agent, Infinity).at(-1);
}

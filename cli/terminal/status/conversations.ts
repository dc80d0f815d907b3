import type { TerminalAdapter } from "../../agents/adapter.ts";
import type { Probe } from "../../agents/probe.ts";
import { showsPrompt } from "../../agents/text_match.ts";
import type { Turn } from "../../agents/turns.ts";
import type { Context } from "../../platform/context.ts";
import { messageOf } from "../../platform/errors.ts";

/** A turn that began this recently may be the one that a working agent is in. */
const FRESH_MS = 5000;

/** A running agent, as seen in one observation. */
export interface LiveAgent {
  adapter: TerminalAdapter;
  probe: Probe;
  isManual: boolean;
  foregroundCommand: string;
  conversation: string | undefined;
  /** The agent itself named the conversation. Otherwise it can have moved on unannounced, as at Gemini's `/clear`. */
  isConversationCertain: boolean;
  /** It has had a turn in a conversation whose id is unknown. */
  isInDoubt: boolean;
  /** The last conversation in which it had a turn. */
  earlier: string | null;
  /** Conversations that belong to other panes. */
  claimed: ReadonlySet<string | null>;
  /** Why its transcript could not be read. */
  readError?: string;
}

/** A vendor's files can change format or be unreadable. The error is recorded, and only that evidence is lost. */
function readOrEmpty<T>(agent: LiveAgent, read: () => T[]): T[] {
  try {
    return read();
  } catch (error) {
    agent.readError = messageOf(error);
    return [];
  }
}

export function turnsOf(agent: LiveAgent, since: number, conversation = agent.conversation): Turn[] {
  return conversation
    ? readOrEmpty(agent, () => agent.adapter.terminal.readTurns(agent.probe, conversation, since))
    : [];
}

export function workingSubAgentsOf(agent: LiveAgent): number {
  const { adapter, probe, conversation } = agent;
  return readOrEmpty(
    agent,
    () => [conversation ? adapter.terminal.countWorkingSubAgents?.(probe, conversation) : 0],
  )[0] ??
    0;
}

export function protectTranscripts({ state }: Context, agent: LiveAgent): void {
  const { adapter, probe, conversation: own, claimed } = agent;
  const known = [own, ...claimed].flatMap((id) => id ?? []);
  readOrEmpty(
    agent,
    () => [adapter.terminal.safeguard?.protect?.(probe, { own, known }, state.keptFolder(adapter.name))],
  );
}

function unclaimedSince(agent: LiveAgent, since: number): string[] {
  // File times come from a coarser clock.
  const recent = readOrEmpty(agent, () => agent.adapter.terminal.conversationsSince?.(agent.probe, since - 1000) ?? []);
  return [...new Set(recent)].filter((id) => id !== agent.conversation && !agent.claimed.has(id));
}

/** Finds the conversation with a matching turn among those that no pane owns. Undefined if several match. */
export function findUnclaimed(
  agent: LiveAgent,
  since: number,
  fits: (turn: Turn) => boolean,
): { conversation: string; turn: Turn } | undefined {
  if (agent.isConversationCertain) return undefined;
  const found = unclaimedSince(agent, since).flatMap((conversation) => {
    const turn = turnsOf(agent, since, conversation).findLast((turn) => turn.startedAt >= since && fits(turn));
    return turn ? { conversation, turn } : [];
  });
  return found.length === 1 ? found[0] : undefined;
}

function moveTo(agent: LiveAgent, conversation: string | undefined): Turn | undefined {
  agent.conversation = conversation;
  return turnsOf(agent, Infinity).at(-1);
}

/** The agent's last turn. If the pane shows something else than its conversation, it follows the agent to the new one. */
export function followLastTurn(agent: LiveAgent, isInTurn: boolean): Turn | undefined {
  const own = turnsOf(agent, Infinity).at(-1);
  if (agent.isConversationCertain) return own;
  const { adapter, probe: { screen, box } } = agent;
  const shown = box && adapter.terminal.shownTurns?.(screen, box);
  if (isInTurn) return followTurn(agent, own, shown ?? screen.lines.slice(0, box?.line));
  return shown ? followAtRest(agent, own, shown) : own;
}

function followTurn(agent: LiveAgent, own: Turn | undefined, shown: readonly string[]): Turn | undefined {
  const { now, startedAt } = agent.probe;
  if (own && (own.outcome === "open" || now - own.updatedAt <= FRESH_MS / 5)) return own;
  const since = agent.conversation ? Math.max(now - FRESH_MS, own?.updatedAt ?? 0) : startedAt;
  const moved = findUnclaimed(agent, Math.max(since, startedAt), (turn) => showsPrompt(shown, turn.prompt));
  agent.isInDoubt ||= !moved && !agent.conversation;
  return moved ? moveTo(agent, moved.conversation) : own;
}

/** Detects a `/clear`, a conversation picked from a list, and a turn that ended between two observations. */
function followAtRest(agent: LiveAgent, own: Turn | undefined, shown: readonly string[]): Turn | undefined {
  // A first turn is in the transcript before it is on the screen.
  const isBeginning = own?.outcome === "open" && agent.probe.now - own.updatedAt < FRESH_MS;
  if (shown.length === 0) return own && !isBeginning ? moveTo(agent, undefined) : own;
  const isShown = (turn: Turn | undefined): boolean =>
    showsPrompt(shown, turn?.prompt) || showsPrompt(shown, turn?.reply);
  if (isShown(own)) return own;

  const others = unclaimedSince(agent, Math.max(own?.updatedAt ?? 0, agent.probe.startedAt))
    .map((id) => ({ id, turn: turnsOf(agent, Infinity, id).at(-1) }));
  const fitting = others.filter(({ turn }) => isShown(turn));
  // The same words can have been said before a `/clear` too.
  const [only, ...more] = fitting.filter(({ id }) => fitting.length === 1 || id !== agent.earlier);
  if (only && more.length === 0) return moveTo(agent, only.id);
  agent.isInDoubt ||= only !== undefined || !agent.conversation;
  return own;
}

// The conversations that an agent has had, with those of all the agents that it has replaced.
import type { Context } from "../platform/context.ts";
import { findResumable } from "../restore/plan.ts";
import { currentProgramOf } from "../terminal/panes/records.ts";
import type { AgentInfo } from "../terminal/registry/agents.ts";
import { withOwnState } from "../terminal/windows/confined.ts";
import type { Program } from "../terminal/windows/program.ts";
import { backgroundStore } from "./headless_store.ts";
import type { ConversationRef } from "./history_reader.ts";

const LOGGED = "SELECT id, adapter, cwd, settings FROM conversations WHERE agent_id = ? ORDER BY seen_at";

export function backgroundConversations(context: Context, agentId: string): ConversationRef[] {
  const { conversation: id, agent: adapter = "", place } = backgroundStore(context, agentId).read() ?? {};
  return id && place ? [{ id, adapter, place }] : [];
}

/** In the order in which they were held. One that was gone back to is there again. */
export function conversationsInTurn(context: Context, { ids, observation }: AgentInfo): ConversationRef[] {
  const all = ids.flatMap((agentId): ConversationRef[] => [
    ...backgroundConversations(context, agentId),
    ...context.store.all<{ id: string; adapter: string; cwd: string; settings: string }>(LOGGED, agentId)
      .map(({ id, adapter, cwd, settings }) => ({ id, adapter, place: { cwd, settings: JSON.parse(settings) } })),
  ]);
  const live = observation?.agent;
  if (live?.conversation) all.push({ id: live.conversation, adapter: live.adapter.name, place: live.probe });
  return all.filter(({ id }, at) => id !== all[at + 1]?.id);
}

/** Each once, oldest first. A pane has several after `/clear` or a handoff. */
export function conversationsIn(context: Context, agent: AgentInfo): ConversationRef[] {
  return [...new Map(conversationsInTurn(context, agent).map((one) => [one.id, one])).values()];
}

/** The conversation that a program had before another vendor took over, if it can go on in that. */
export function conversationToGoBackTo(
  context: Context,
  agent: AgentInfo,
  program: Program,
): ConversationRef | undefined {
  const all = conversationsInTurn(context, agent);
  const own = all.findLast(({ adapter }) => adapter === program.adapter?.name);
  if (!program.adapter || !own || currentProgramOf(agent.record).name === program.adapter.name) return undefined;
  const { cwd, settings, traits } = withOwnState(context, program).record;
  const place = { ...own.place, cwd, settings, traits };
  const { id, state } = findResumable(context, program.adapter, place, own.id);
  return state === "resumable" ? { ...own, id } : undefined;
}

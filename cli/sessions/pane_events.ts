// The events of a pane: an agent's come from its transcript and its dialogs, and a plain command's from its output.
import { type Context, derive } from "../platform/context.ts";
import { type AgentInfo, listAgents } from "../terminal/registry/agents.ts";
import { logReader } from "../terminal/registry/log_reader.ts";
import { Changes } from "../terminal/status/changes.ts";
import { requestOf } from "../terminal/status/requests.ts";
import { isAtRest } from "../terminal/status/statuses.ts";
import { type ConversationRef, HistoryReader } from "./history_reader.ts";
import type { SessionEvent } from "./session.ts";

const LOGGED = `SELECT id, adapter, cwd, settings FROM conversations
  WHERE agent_id IN (SELECT value FROM json_each(?)) ORDER BY seen_at`;

/** Oldest first. A pane has several after `/clear`. */
function conversationsOf({ store }: Context, { ids, observation }: AgentInfo): ConversationRef[] {
  const all = store.all<{ id: string; adapter: string; cwd: string; settings: string }>(LOGGED, JSON.stringify(ids))
    .map(({ id, adapter, cwd, settings }) => ({ id, adapter, place: { cwd, settings: JSON.parse(settings) } }));
  const live = observation?.agent;
  if (live?.conversation) all.push({ id: live.conversation, adapter: live.adapter.name, place: live.probe });
  return [...new Map(all.map((conversation) => [conversation.id, conversation])).values()];
}

/** All that has happened so far, and then what comes. It ends when `signal` aborts or the agent is removed. */
export async function* paneEvents(caller: Context, agentId: string, signal: AbortSignal): AsyncIterable<SessionEvent> {
  const context = derive(caller, { signal: AbortSignal.any([caller.signal, signal]) });
  using changes = new Changes(context);
  const history = new HistoryReader();
  const logs = new Map<string, () => string>();
  let lastRequest: string | undefined;
  try {
    while (true) {
      const agent = (await listAgents(context)).find(({ ids }) => ids.includes(agentId));
      if (!agent) return;
      const { record, observation, status, endedAt } = agent;
      for (const conversation of conversationsOf(context, agent)) {
        yield* history.read(conversation, endedAt !== null || isAtRest(status));
      }
      for (const id of record.program.kind === "agent" ? [] : agent.ids) {
        if (!logs.has(id)) logs.set(id, logReader(context, id));
        const text = logs.get(id)?.();
        // While an agent runs in a shell, the output is only its screen being redrawn.
        if (text && !record.manual) yield { type: "text", text };
      }
      const request = observation && await requestOf(context, observation);
      if (request && request.id !== lastRequest) yield { type: "permission_request", request };
      lastRequest = request?.id;
      await changes.next(observation ? [observation] : []);
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

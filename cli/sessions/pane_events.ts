// The events of a pane: an agent's come from its transcript and its dialogs, and a plain command's from its output.
import type { InputRequest } from "../agents/input_request.ts";
import { type Context, derive } from "../platform/context.ts";
import { pause } from "../platform/time.ts";
import { findAgent } from "../terminal/registry/agents.ts";
import { logReader } from "../terminal/registry/log_reader.ts";
import { Changes } from "../terminal/status/changes.ts";
import { requestOf, rereadDialog } from "../terminal/status/requests.ts";
import { isAtRest } from "../terminal/status/statuses.ts";
import { conversationsIn } from "./conversations.ts";
import { HistoryReader } from "./history_reader.ts";
import type { SessionEvent } from "./session.ts";

const DIALOG_CLOSE_MS = 1000;

/** All that has happened so far, and then what comes. It ends when `signal` aborts or the agent is removed. */
export async function* paneEvents(caller: Context, agentId: string, signal: AbortSignal): AsyncIterable<SessionEvent> {
  const context = derive(caller, { signal: AbortSignal.any([caller.signal, signal]) });
  using changes = new Changes(context);
  const history = new HistoryReader();
  const logs = new Map<string, () => string>();
  let asked: InputRequest | null | undefined;
  try {
    while (true) {
      const agent = await findAgent(context, agentId);
      if (!agent) return;
      const { record, observation, status, endedAt } = agent;
      for (const conversation of conversationsIn(context, agent)) {
        yield* history.read(conversation, endedAt !== null || isAtRest(status));
      }
      for (const id of record.program.kind === "agent" ? [] : agent.ids) {
        if (!logs.has(id)) logs.set(id, logReader(context, id));
        const text = logs.get(id)?.();
        // While an agent runs in a shell, the output is only its screen being redrawn.
        if (text && !record.manual) yield { type: "text", text };
      }
      let request = observation && await requestOf(context, observation);
      if (observation && asked && request?.detail === asked.detail && request.id !== asked.id) {
        // An answer changes the id a moment before its dialog closes.
        await pause(DIALOG_CLOSE_MS, context.signal);
        request = (await rereadDialog(context, observation.pane))?.request;
      }
      if (request && request.id !== asked?.id) yield { type: "permission_request", request };
      asked = request;
      await changes.next(observation ? [observation] : []);
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

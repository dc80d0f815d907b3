// The session of an agent or a plain command in a tmux pane. Its id is the agent's, and outlasts restores and resumes.
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { pause } from "../platform/time.ts";
import { killPanes } from "../restore/kill.ts";
import { interrupt, interruptAfterRefusal } from "../terminal/delivery/interrupt.ts";
import { pressKeys } from "../terminal/delivery/keys.ts";
import { isPending, openPrompts, promptsOfRequest } from "../terminal/delivery/prompts.ts";
import { awaitRecords } from "../terminal/delivery/results.ts";
import { send } from "../terminal/delivery/send.ts";
import { listPanes } from "../terminal/panes/listing.ts";
import { type AgentInfo, findAgent } from "../terminal/registry/agents.ts";
import { observeUntil } from "../terminal/status/until.ts";
import { paneEvents } from "./pane_events.ts";
import { untilAtRest } from "./pane_follower.ts";
import { currentOutcome, outcomeOf, type OutcomeRules } from "./pane_outcome.ts";
import { type Restarting, resumeAgent } from "./resume.ts";
import type { AgentSession, Turn } from "./session.ts";

/** For an outcome that no event announces, such as a program falling silent. */
const RETRY_MS = 100;
const DIALOG_CLOSE_MS = 10_000;

export interface PaneSession extends AgentSession {
  agent(): Promise<AgentInfo>;
  /** Whatever it is doing or did last. A person at the pane can begin turns that have no request id. */
  latestTurn(): Turn;
}

export interface PaneOptions extends OutcomeRules, Restarting {
  /** A prompt for an agent that has exited in its pane fails, and does not start it again. */
  neverRestarts?: boolean;
}

export function paneSession(context: Context, id: string, options: PaneOptions = {}): PaneSession {
  async function agent(): Promise<AgentInfo> {
    const found = await findAgent(context, id);
    if (found) return found;
    throw new AgentgridError("agent_removed", "its agent was removed", { hint: "See: agentgrid list" });
  }

  function turnOf(requestId: string | undefined): Turn {
    const peek: Turn["peek"] = async () => {
      const [prompt] = promptsOfRequest(context.store, requestId);
      const pane = { pending: openPrompts(context).filter(isPending), agent: await agent() };
      return await (prompt ? outcomeOf(context, pane, prompt, options) : currentOutcome(context, pane));
    };
    const outcome: Turn["outcome"] = async () => {
      while (true) {
        const { observation } = await agent();
        if (observation && !options.endsWhenQuiet) await untilAtRest(context, observation.pane.record.id);
        context.signal.throwIfAborted();
        const found = await peek();
        if (found) return found;
        const unrecorded = promptsOfRequest(context.store, requestId).filter(({ status }) => status === null);
        if (unrecorded.length > 0) await awaitRecords(context, unrecorded);
        await pause(RETRY_MS, context.signal);
      }
    };
    return { peek, outcome };
  }

  function turn(requestId: string): Turn | undefined {
    return promptsOfRequest(context.store, requestId).length > 0 ? turnOf(requestId) : undefined;
  }

  return {
    id,
    agent,
    turn,
    latestTurn: () => turnOf(undefined),
    events: (signal) => paneEvents(context, id, signal),

    async prompt(text, requestId): Promise<Turn> {
      const earlier = turn(requestId);
      if (earlier) return earlier;
      const { observation, endedAt, record } = await agent();
      if (observation && (endedAt === null || options.neverRestarts)) {
        await send(context, [observation], { text, requestId, mayQueue: true });
      } else await resumeAgent(context, { target: record.id }, { ...options, prompt: text, requestId });
      return turnOf(requestId);
    },

    async cancel(): Promise<void> {
      const { observation } = await agent();
      if (!observation) return;
      if (observation.status !== "needs-input") return void await interrupt(context, observation);
      // Escape declines an agent's dialog, and for most that ends the turn.
      await pressKeys(context, observation, [observation.agent ? "Escape" : "C-c"]);
      await observeUntil(context, observation.pane, {
        isReached: ({ status }) => status !== "needs-input",
        limitMs: DIALOG_CLOSE_MS,
      });
      await interruptAfterRefusal(context, observation);
    },

    async close(): Promise<void> {
      const { observation } = await agent();
      if (observation) await killPanes(context, [observation.pane], { allPanes: await listPanes(context) });
    },
  };
}

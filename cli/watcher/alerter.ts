import type { Context } from "../platform/context.ts";
import { isDispatched } from "../platform/dispatch_records.ts";
import { messageOf } from "../platform/errors.ts";
import { isoSeconds } from "../platform/time.ts";
import { worktreeAt } from "../platform/worktree_records.ts";
import type { Alert } from "../terminal/alerts/alert.ts";
import { announce } from "../terminal/alerts/announce.ts";
import { isAsleep, type Pane } from "../terminal/panes/listing.ts";
import { saveNotes } from "../terminal/panes/records.ts";
import { describe } from "../terminal/status/describe.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { DIALOG_SETTLED_MS } from "../terminal/status/statuses.ts";

/** How long a status must last. */
const SETTLED_MS = { waiting: DIALOG_SETTLED_MS, done: 500, failed: 500 } as const;
/** A change that is noticed later than this gives no alert. */
const STALE_MS = 60_000;

function eventOf(
  { status, reason, foreground, pane, pane: { record } }: PaneObservation,
): keyof typeof SETTLED_MS | undefined {
  const { kind, traits } = record.program;
  if (isAsleep(pane)) return undefined;
  // No alert for a menu or a clean exit of an agent, since a person has just caused it.
  if (status === "needs-input") return reason === "menu" ? undefined : "waiting";
  if (
    foreground.kind === "exit" && (traits.standsFor || (status === "done" && (kind !== "command" || traits.declared)))
  ) return undefined;
  return status === "done" ? "done" : status === "failed" || status === "killed" ? "failed" : undefined;
}

/** A key that identifies a change. A turn can begin and end between two observations, leaving the status the same. */
function changeOf({ status, since, evidence }: PaneObservation): { key: string; at: number } {
  const turn = evidence?.kind === "agent" && status !== "needs-input" ? evidence.lastTurn : undefined;
  return turn
    ? { key: `${status} ${turn.updatedAt}`, at: Math.max(since, turn.updatedAt) }
    : { key: `${status} ${since}`, at: since };
}

/** Gives one alert for each change of status. Only the watcher creates one, so no alert is given twice. */
export class Alerter {
  readonly #context: Context;
  readonly #startedAt = Date.now();
  readonly #subAgentsSeenUpTo = new Map<string, number>();

  constructor(context: Context) {
    this.#context = context;
  }

  /** Returns the observations that may need an alert shortly. `hasMore` says that a prompt is about to be delivered. */
  async review(observations: readonly PaneObservation[], hasMore: (pane: Pane) => boolean): Promise<PaneObservation[]> {
    const unsettled: PaneObservation[] = [];
    const alerts: Alert[] = [];
    const add = (observation: PaneObservation, event: Alert["event"]): void => {
      alerts.push(...describe([observation]).map((agent) => ({ event, time: isoSeconds(Date.now()), ...agent })));
    };
    try {
      for (const observation of observations) {
        const { pane } = observation;
        if (this.#hasSubAgentNews(observation) && !this.#isWorker(pane)) add(observation, "subagent");
        const [event, { key, at }] = [eventOf(observation), changeOf(observation)];
        if (!event || key === pane.record.alerted || Date.now() - at > STALE_MS) continue;
        if (event === "done" && hasMore(pane)) continue;
        if (event !== "waiting" && this.#isWorker(pane)) continue;
        if (Date.now() - at < SETTLED_MS[event]) unsettled.push(observation);
        else {
          saveNotes(this.#context.store, pane.record, { alerted: key });
          add(observation, event);
        }
      }
      if (alerts.length > 0) await announce(this.#context, alerts);
    } catch (error) {
      // A failed alert, as from a broken config.json, must not stop delivery. The error goes to the watcher's log.
      Deno.stderr.writeSync(new TextEncoder().encode(`agentgrid: an alert was not given: ${messageOf(error)}\n`));
    }
    return unsettled;
  }

  /** A dispatcher deals with the ends of its agents' turns, and gives one alert at its own end. */
  #isWorker({ record }: Pane): boolean {
    return isDispatched(this.#context.store, worktreeAt(this.#context, record.program.cwd)?.id ?? "");
  }

  #hasSubAgentNews({ agent, status, pane: { record: { id } } }: PaneObservation): boolean {
    if (!agent?.conversation || agent.readError) return false;
    const since = this.#subAgentsSeenUpTo.get(id) ?? this.#startedAt;
    const endedAt = agent.adapter.terminal.subAgentEndedAt?.(agent.probe, agent.conversation, since);
    if (endedAt) this.#subAgentsSeenUpTo.set(id, endedAt);
    // If the turn has ended too, only its own alert is given.
    return endedAt !== undefined && status === "running";
  }
}

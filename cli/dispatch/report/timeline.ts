// When each agent of a run worked on which task, and when it could not.
import type { LoggedEvent } from "../events.ts";
import { nameOf } from "../policy/health.ts";
import type { Attempt } from "../policy/state.ts";

export interface Span {
  kind: "working" | "asking" | "paused";
  task: string | null;
  /** In epoch milliseconds. */
  from: number;
  to: number;
}

/** One of the copies of an agent that work side by side. Its spans do not overlap. */
export interface Lane {
  agent: string;
  spans: Span[];
}

/** Events are logged a moment after what they tell of. */
const SLACK_MS = 50;

/** `open` are the attempts that are under way at `end`. */
export function lanesOf(events: readonly LoggedEvent[], open: readonly Attempt[], end: number): Lane[] {
  const spans: (Span & { agent: string })[] = [];
  const agents = new Map<string, string>();
  const changedAt = new Map<string, number>();
  for (const event of events) {
    const { at } = event;
    if (event.kind === "claimed" || event.kind === "moved") agents.set(event.task, event.agent);
    if (event.kind === "started") agents.set(event.task, nameOf({ label: event.agent, pool: event.pool }));
    if (event.kind === "claimed" || event.kind === "spent" || event.kind === "asks") changedAt.set(event.task, at);
    if (event.kind === "agent_paused") {
      spans.push({ agent: event.agent, kind: "paused", task: null, from: at, to: Math.min(event.until, end) });
    }
    if (event.kind !== "spent" || (event.phase !== "working" && event.phase !== "asking")) continue;
    const { task, phase: kind, durationMs } = event;
    const before = spans.at(-1);
    // The work before a dialog is logged only once that dialog is over, just ahead of it.
    if (kind === "asking" && before?.task === task && at - before.to < SLACK_MS) {
      Object.assign(before, { from: before.from - durationMs, to: before.to - durationMs });
    }
    spans.push({ agent: agents.get(task) ?? "", kind, task, from: at - durationMs, to: at });
  }
  for (const { task, asks } of open.filter(({ phase }) => phase === "working")) {
    const from = changedAt.get(task) ?? end;
    spans.push({ agent: agents.get(task) ?? "", kind: asks ? "asking" : "working", task, from, to: end });
  }

  const lanes: Lane[] = [];
  for (const { agent, ...span } of spans.sort((a, b) => a.from - b.from)) {
    const free = lanes.find((lane) => lane.agent === agent && (lane.spans.at(-1)?.to ?? 0) <= span.from + SLACK_MS);
    if (free) free.spans.push(span);
    else lanes.push({ agent, spans: [span] });
  }
  return lanes.sort((a, b) => a.agent.localeCompare(b.agent));
}

// What the operations on a discussion give back.
import type { Context } from "../platform/context.ts";
import { AgentgridError, type ErrorReport, EXIT } from "../platform/errors.ts";
import { isoSeconds } from "../platform/time.ts";
import type { View } from "../platform/view.ts";
import { normalizeName } from "../terminal/panes/labels.ts";
import type { Artifact } from "./artifacts.ts";
import { roundOf } from "./event_text.ts";
import { type Discussion, type LoggedEvent, requireAccessibleDiscussion, requireDiscussion } from "./log.ts";
import type { EventData, State } from "./state.ts";
import { planPath } from "./store.ts";

/** One result holds messages of about this length in all, and at least one. */
const RESULT_LENGTH = 500_000;

export interface DiscussionStatus {
  session_id: string;
  session_status: State["status"];
  current_speaker: string | null;
  your_turn: boolean;
  finalized: boolean;
  round: number;
  max_rounds: number | null;
  message_count: number;
  human_request?: { agent_id: string; question: string; answer: string | null };
  plan_path?: string;
  error?: ErrorReport;
}

export interface Message {
  seq: number;
  agent_id: string;
  content: string;
  artifacts: Artifact[];
  next_speaker: string | null;
  at: string;
  /** It was the agent's reply in its pane, and was posted for it. */
  relayed?: true;
}

export interface EventPage {
  messages: Message[];
  /** All else that has happened. `after` is the number of the message before. */
  events: (Exclude<EventData, { type: "message" }> & { after: number; at: string })[];
  /** Call again for the rest. */
  more?: true;
}

export function statusOfDiscussion(
  context: Context,
  { id, state }: Discussion,
  agent?: string | null,
): DiscussionStatus {
  const { status, speaker, finalized, max_rounds, request } = state;
  return {
    session_id: id,
    session_status: status,
    current_speaker: speaker,
    your_turn: status === "active" && speaker !== null && normalizeName(speaker) === normalizeName(agent ?? ""),
    finalized,
    round: roundOf(state),
    max_rounds,
    message_count: state.messages,
    ...(request && status === "paused" &&
      { human_request: { agent_id: request.agent_id, question: request.question, answer: request.answer } }),
    ...(finalized && { plan_path: planPath(context, id) }),
  };
}

export type DiscussionDetails = Pick<State, "topic" | "participants" | "absent" | "turn_timeout_s">;

export function detailsOf({ state: { topic, participants, absent, turn_timeout_s } }: Discussion): DiscussionDetails {
  return { topic, participants, absent, turn_timeout_s };
}

/** As many of the events as fit in one result, and the log position of the last of those. */
export function pageOfEvents(events: Iterable<LoggedEvent>, limit = RESULT_LENGTH): EventPage & { reached: number } {
  const news: EventPage & { reached: number } = { messages: [], events: [], reached: 0 };
  let length = 0;
  for (const { position, seq, at, ...event } of events) {
    length += JSON.stringify(event).length;
    if (length > limit && event.type === "message" && news.messages.length > 0) return { ...news, more: true };
    news.reached = position;
    if (event.type === "message") {
      const { type: _type, ...message } = event;
      news.messages.push({ seq, ...message, at: isoSeconds(at) });
    } else if (event.type !== "opened") news.events.push({ ...event, after: seq, at: isoSeconds(at) });
  }
  return news;
}

/** Runs `work`. If the rules refuse it, the result has the discussion's status as well as the error. */
export async function withStatusOnError<Result extends DiscussionStatus>(
  context: Context,
  { session_id, agent_id }: { session_id: string; agent_id?: string | undefined },
  work: (discussion: Discussion) => Promise<Result>,
): Promise<Result | DiscussionStatus> {
  const discussion = await requireAccessibleDiscussion(context, session_id);
  try {
    return await work(discussion);
  } catch (error) {
    if (!(error instanceof AgentgridError) || error.exitCode !== EXIT.failed) throw error;
    const own = error.code === "not_your_id" ? undefined : agent_id;
    return { ...statusOfDiscussion(context, requireDiscussion(context.store, session_id), own), error: error.toJSON() };
  }
}

export const SHOW_DISCUSSION_STATUS = {
  present: ({ session_id, session_status, current_speaker, plan_path, error }: DiscussionStatus): View =>
    error ? [] : [
      `Discussion ${session_id} is ${session_status}${current_speaker ? `; the turn is ${current_speaker}'s` : ""}.`,
      ...(plan_path ? [`Its plan is ${plan_path}`] : []),
    ],
  exitCode: ({ error }: DiscussionStatus): number => error ? EXIT.failed : EXIT.ok,
};

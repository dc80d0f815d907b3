// What may happen next in a discussion. All of it is pure.
import { refusal, usageError } from "../platform/errors.ts";
import { normalizeName } from "../terminal/panes/labels.ts";
import type { Artifact } from "./artifacts.ts";
import type { EventData, State } from "./state.ts";

const MAX_MESSAGE_BYTES = 256 * 1024;

/** An `agent` of null is the person. */
export type Action =
  | {
    type: "post";
    agent: string;
    content: string;
    artifacts: Artifact[];
    next?: string | undefined;
    isRelayed?: boolean;
  }
  | { type: "join"; agent: string }
  | { type: "leave"; agent: string; reason?: string }
  | { type: "ask"; agent: string; question: string }
  | { type: "answer"; answer: string }
  | { type: "resume"; agent: string | null; resolution: string }
  | { type: "skip"; reason: string }
  | { type: "close"; agent: string | null; finalizes: boolean; reason?: string };

/** A participant's name as the discussion spells it. */
export function participantIn({ participants }: State, name: string): string {
  const found = participants.find((one) => normalizeName(one) === normalizeName(name));
  if (found) return found;
  throw refusal(
    "not_a_participant",
    `"${name.slice(0, 100)}" is not in this discussion`,
    `Participants: ${participants.join(", ")}`,
  );
}

function requirePresent(state: State, name: string): string {
  const participant = participantIn(state, name);
  if (!state.absent.includes(participant)) return participant;
  throw refusal("has_left", `${participant} has left the discussion`, "Only join_session brings a participant back.");
}

function requireActive({ status, request, speaker }: State, hint = "Call wait_for_turn, or end your turn."): void {
  if (status === "closed") throw refusal("discussion_closed", "The discussion is closed", "Stop here.");
  if (status === "active") return;
  const message =
    `The discussion is paused until ${request?.agent_id} has the human's answer; the turn is ${speaker}'s`;
  throw refusal("discussion_paused", message, hint);
}

function requirePaused(state: State): NonNullable<State["request"]> {
  if (state.status === "paused" && state.request) return state.request;
  requireActive(state);
  throw refusal("not_paused", "Nobody is waiting for an answer", "The discussion goes on by itself.");
}

function checkSize(text: string, what: string, extra = ""): string {
  if (text.trim() === "") throw usageError(`The ${what} is empty`, "Nothing was recorded.");
  const isSmall = text.length + extra.length <= MAX_MESSAGE_BYTES &&
    new TextEncoder().encode(text + extra).length <= MAX_MESSAGE_BYTES;
  if (isSmall) return text;
  throw refusal("too_large", `The ${what} is past the limit of 256 KB`, "Put the bulk in a file, and name that.");
}

function post(state: State, { agent, content, artifacts, next, isRelayed }: Action & { type: "post" }): EventData {
  const agent_id = participantIn(state, agent);
  requireActive(state);
  if (agent_id !== state.speaker) {
    const whose = state.speaker ? `It is ${state.speaker}'s turn, not ${agent_id}'s` : "Everyone has left";
    throw refusal(
      "not_your_turn",
      whose,
      state.absent.includes(agent_id) ? "Call join_session." : "Call wait_for_turn, or end your turn.",
    );
  }
  checkSize(content, "message", artifacts.length > 0 ? JSON.stringify(artifacts) : "");
  const next_speaker = next ? requirePresent(state, next) : null;
  if (next_speaker === agent_id && state.participants.length - state.absent.length > 1) {
    throw refusal("own_turn", `${agent_id} cannot be the next speaker too`, "Name another, or leave out next_speaker.");
  }
  return { type: "message", agent_id, content, artifacts, next_speaker, ...(isRelayed && { relayed: true }) };
}

/** The event that an action causes, or none if it would change nothing. It throws if the rules forbid it. */
export function decide(state: State, action: Action): EventData | undefined {
  switch (action.type) {
    case "post":
      return post(state, action);
    case "join":
    case "leave": {
      const agent_id = participantIn(state, action.agent);
      if (state.status === "closed" || state.absent.includes(agent_id) === (action.type === "leave")) return undefined;
      return action.type === "join"
        ? { type: "joined", agent_id }
        : { type: "left", agent_id, reason: action.reason ?? null };
    }
    case "ask": {
      const agent_id = requirePresent(state, action.agent);
      if (
        state.status === "paused" && state.request?.agent_id === agent_id && state.request.question === action.question
      ) return undefined;
      requireActive(state);
      return { type: "human_request", agent_id, question: checkSize(action.question, "question") };
    }
    case "answer":
      requirePaused(state);
      return { type: "human_answer", answer: checkSize(action.answer, "answer") };
    case "resume": {
      const agent_id = action.agent === null ? null : participantIn(state, action.agent);
      const requester = requirePaused(state).agent_id;
      if (agent_id === null || agent_id === requester) {
        return { type: "resumed", agent_id, resolution: checkSize(action.resolution, "resolution") };
      }
      throw refusal(
        "not_the_requester",
        `Only ${requester}, who asked, can resume the discussion`,
        "Call wait_for_turn, or end your turn.",
      );
    }
    case "skip":
      requireActive(state, "Resume it first: agentgrid discuss answer ID --resume");
      if (state.speaker === null) throw refusal("nobody_left", "Everyone has left", "Finalize it, or close it.");
      return { type: "skipped", agent_id: state.speaker, reason: action.reason };
    case "close": {
      const agent_id = action.agent === null ? null : participantIn(state, action.agent);
      if (state.status === "closed" && (state.finalized || !action.finalizes)) return undefined;
      // The person may have a plan of what was said, whatever the state.
      if (action.finalizes && agent_id !== null) requireActive(state);
      return {
        type: "closed",
        agent_id,
        finalized: action.finalizes,
        reason: action.reason ?? `${agent_id ?? "the person"} ended it`,
      };
    }
  }
}

/** When the speaker will be skipped. */
export function deadlineOf({ status, speaker, turnAt, turn_timeout_s }: State): number {
  return status === "active" && speaker !== null && turn_timeout_s !== null ? turnAt + turn_timeout_s * 1000 : Infinity;
}

/** The event that is due with no action. A time-out skips one speaker at most, so nobody loses a turn unoffered. */
export function dueIn(state: State, now: number): EventData | undefined {
  if (state.status === "active" && state.round > (state.max_rounds ?? Infinity)) {
    return { type: "closed", agent_id: null, finalized: state.messages > 0, reason: "the last round is over" };
  }
  return now >= deadlineOf(state)
    ? decide(state, { type: "skip", reason: `it timed out after ${state.turn_timeout_s} s of silence` })
    : undefined;
}

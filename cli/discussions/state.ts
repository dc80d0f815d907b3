// A discussion is a log of events. Its state is computed from them alone, by `apply`.
import type { Artifact } from "./artifacts.ts";

export interface DiscussionSettings {
  topic: string;
  /** In speaking order. */
  participants: string[];
  max_rounds: number | null;
  turn_timeout_s: number | null;
}

/** `agent_id` is null where the person, or the rules, acted. */
export type EventData =
  | ({ type: "opened" } & DiscussionSettings)
  | {
    type: "message";
    agent_id: string;
    content: string;
    artifacts: Artifact[];
    next_speaker: string | null;
    relayed?: true;
  }
  | { type: "skipped"; agent_id: string; reason: string }
  | { type: "joined"; agent_id: string }
  | { type: "left"; agent_id: string; reason: string | null }
  | { type: "human_request"; agent_id: string; question: string }
  | { type: "human_answer"; answer: string }
  | { type: "resumed"; agent_id: string | null; resolution: string }
  | { type: "closed"; agent_id: string | null; finalized: boolean; reason: string };

export type Event = EventData & { at: number };

export interface State extends DiscussionSettings {
  status: "active" | "paused" | "closed";
  /** Null once it is closed, or while everyone has left. */
  speaker: string | null;
  absent: string[];
  /** Those who have posted. */
  heard: string[];
  round: number;
  /** The turns that have been taken, or skipped, in this round. */
  turnsInRound: number;
  /** The position of the event with which the speaker's turn began, and its time. */
  turn: number;
  turnAt: number;
  request: { agent_id: string; question: string; answer: string | null; position: number } | null;
  finalized: boolean;
  messages: number;
  /** The position of the last event, from 1. */
  position: number;
  openedAt: number;
  updatedAt: number;
}

function nextAfter({ participants, absent }: State, speaker: string): string | null {
  const at = participants.indexOf(speaker) + 1;
  return [...participants.slice(at), ...participants.slice(0, at)].find((name) => !absent.includes(name)) ?? null;
}

function giveTurn(state: State, speaker: string | null): State {
  return { ...state, speaker, turn: state.position, turnAt: state.updatedAt };
}

/** A round has as many turns as there are participants present, in whatever order they hand on. */
function settleRound(state: State): State {
  const isOver = state.turnsInRound > 0 && state.turnsInRound >= state.participants.length - state.absent.length;
  return isOver ? { ...state, round: state.round + 1, turnsInRound: 0 } : state;
}

function endTurn(state: State, next: string | null): State {
  return giveTurn(settleRound({ ...state, turnsInRound: state.turnsInRound + 1 }), next);
}

export function openedBy({ topic, participants, max_rounds, turn_timeout_s }: DiscussionSettings, at: number): State {
  return {
    topic,
    participants,
    max_rounds,
    turn_timeout_s,
    status: "active",
    speaker: participants[0] ?? null,
    absent: [],
    heard: [],
    round: 1,
    turnsInRound: 0,
    turn: 1,
    turnAt: at,
    request: null,
    finalized: false,
    messages: 0,
    position: 1,
    openedAt: at,
    updatedAt: at,
  };
}

export function apply(before: State, event: Event): State {
  const state = { ...before, position: before.position + 1, updatedAt: event.at };
  switch (event.type) {
    case "opened":
      return openedBy(event, event.at);
    case "message": {
      const heard = [...new Set([...state.heard, event.agent_id])];
      return endTurn(
        { ...state, heard, messages: state.messages + 1 },
        event.next_speaker ?? nextAfter(state, event.agent_id),
      );
    }
    case "skipped":
      return endTurn(state, nextAfter(state, event.agent_id));
    case "joined": {
      const joined = { ...state, absent: state.absent.filter((name) => name !== event.agent_id) };
      return state.speaker === null ? giveTurn(joined, event.agent_id) : joined;
    }
    case "left": {
      const left = { ...state, absent: [...state.absent, event.agent_id] };
      if (state.speaker !== event.agent_id) return left;
      const next = nextAfter(left, event.agent_id);
      return giveTurn(next === null ? left : settleRound(left), next);
    }
    case "human_request": {
      const { agent_id, question } = event;
      return { ...state, status: "paused", request: { agent_id, question, answer: null, position: state.position } };
    }
    case "human_answer":
      return {
        ...state,
        request: state.request && { ...state.request, answer: event.answer, position: state.position },
      };
    case "resumed":
      return giveTurn({ ...state, status: "active", request: null }, state.speaker);
    case "closed":
      return { ...state, status: "closed", speaker: null, finalized: event.finalized };
  }
}

/** The first event is the one that opened it. */
export function replay([first, ...rest]: readonly Event[]): State {
  return rest.reduce(apply, openedBy(first as Event & DiscussionSettings, first?.at ?? 0));
}

// The one way to drive an agent. A driver does it for one kind of place: a pane, a run with no terminal, or a pool.
import type { AgentEvent } from "../agents/events.ts";
import type { Tokens } from "../agents/history.ts";
import type { InputRequest } from "../agents/input_request.ts";

export type SessionEvent =
  | AgentEvent
  | { type: "permission_request"; request: InputRequest }
  /** Of the whole conversation so far. It comes when a turn has ended, from an agent that keeps count. */
  | { type: "usage"; usage: Tokens };

export type TurnOutcome =
  | { kind: "done"; reply: string }
  /** The only one that can change: the turn goes on once a person has acted. `request` is there for a dialog. */
  | { kind: "needs_input"; reason: string; request: InputRequest | null }
  /**
   * `login` is a rejected or missing login, and `api` any other error of the model's service, in the same words each time.
   * On a pool, the program may be `missing`, and the worker stops a turn at a `limit`.
   */
  | {
    kind: "failed";
    error: string;
    cause?: "login" | "api" | "missing" | undefined;
    limit?: "turn" | "stall" | undefined;
  }
  /**
   * A quota, a rate limit or an overload, which is no fault of the work. `retryAt` is in epoch milliseconds. An agent in
   * a pane may go on by itself later, unless its session is closed.
   */
  | { kind: "limited"; error: string; retryAt: number | null }
  /** Somebody interrupted the turn or, with `isClosed`, ended the session. */
  | { kind: "cancelled"; isClosed: boolean }
  /** The agent's process is gone, and nobody asked for that. The next prompt starts it again. A pool says why. */
  | { kind: "lost"; reason?: string; isPoolAtFault?: boolean };

export type FinalOutcome = Exclude<TurnOutcome, { kind: "needs_input" }>;

export interface Turn {
  /** As it stands now. Undefined while the agent is at work on it. */
  peek(): Promise<TurnOutcome | undefined>;
  /** Waits for an outcome, or throws once the session's context aborts. That does not end a turn in a pane. */
  outcome(): Promise<TurnOutcome>;
}

export interface AgentSession {
  /** It is stored, so another process can pass it to `attachSession`, also after a crash. */
  readonly id: string;
  /** Returns once the prompt is stored. The same request id gives the same turn, and sends nothing again. */
  prompt(text: string, requestId: string): Promise<Turn>;
  /** The turn of an earlier `prompt`, by any process. */
  turn(requestId: string): Turn | undefined;
  /** All that the conversation has had so far, and then what comes, until `signal` aborts. */
  events(signal: AbortSignal): AsyncIterable<SessionEvent>;
  /** Interrupts the turn that is under way. The conversation can go on. */
  cancel(): Promise<void>;
  /** Ends the agent's process. What it has stored stays. */
  close(): Promise<void>;
}

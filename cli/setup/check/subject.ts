// The agent that is being checked, and the steps that the cases share.
import { SIGN_IN } from "../../agents/faults.ts";
import type { InputRequest } from "../../agents/input_request.ts";
import type { Context } from "../../platform/context.ts";
import { pause } from "../../platform/time.ts";
import { type PaneSession, paneSession } from "../../sessions/pane_session.ts";
import type { Turn, TurnOutcome } from "../../sessions/session.ts";
import answering from "../../terminal/delivery/answer_operation.ts";
import type { PaneObservation } from "../../terminal/status/observation.ts";
import { lastLines } from "../../terminal/status/readings.ts";
import { requestOf } from "../../terminal/status/requests.ts";
import type { KnownAgent } from "../known_agents.ts";

const POLL_MS = 200;
const SHOWN_LINES = 200;
const TRUST = "folder trust";

/** What one case leaves for the later ones. */
export interface Memory {
  /** A number that only a model which has the conversation knows. */
  sum: number;
  hasTrusted: boolean;
}

export function describeOutcome(outcome: TurnOutcome): string {
  if (outcome.kind === "done") return `it replied "${outcome.reply.replace(/\s+/g, " ").slice(0, 120)}"`;
  if (outcome.kind === "needs_input") return `it waits for a person (${outcome.reason})`;
  if (outcome.kind === "limited") return `it has hit a limit: ${outcome.error}`;
  return outcome.kind === "failed" ? outcome.error : `its turn was ${outcome.kind}`;
}

export class Subject {
  readonly context: Context;
  readonly known: KnownAgent;
  readonly memory: Memory;
  readonly session: PaneSession;

  constructor(context: Context, { id, known, memory }: { id: string; known: KnownAgent; memory: Memory }) {
    this.context = context;
    this.known = known;
    this.memory = memory;
    this.session = paneSession(context, id);
  }

  /** Its replies are read from a transcript, and not from its screen. */
  get hasTranscript(): boolean {
    return this.known.status === "signals";
  }

  /** Throws if its process has ended. */
  async look(): Promise<PaneObservation> {
    const { observation, exitCode, reason } = await this.session.agent();
    if (observation && exitCode === null) return observation;
    throw new Error(`its process is gone (${reason ?? "its pane closed"})`);
  }

  async until<Found>(find: (now: PaneObservation) => Found | Promise<Found>): Promise<NonNullable<Found>> {
    for (;; await pause(POLL_MS, this.context.signal)) {
      this.context.signal.throwIfAborted();
      const found = await find(await this.look());
      if (found) return found;
    }
  }

  async answer(request: InputRequest, option: string): Promise<void> {
    const target = (await this.look()).pane.id;
    await answering.run(this.context, { target, option, expect: request.id });
  }

  /** Trusts the scratch folder if that is what it asks. Any other dialog is the user's to answer. */
  async passDialog(now: PaneObservation): Promise<void> {
    if (now.reason === SIGN_IN) throw new Error("it is not logged in; run it once by hand");
    const request = await requestOf(this.context, now);
    if (!request) return;
    // The first is the one that grants least.
    const option = request.options.find(({ label }) => /^(yes|trust)\b/i.test(label) && !/\bparent\b/i.test(label));
    if (now.reason !== TRUST || !option) throw new Error(`it waits at a dialog (${now.reason}); run it once by hand`);
    await this.answer(request, option.id);
    this.memory.hasTrusted = true;
  }

  /** Sends a sum, and throws unless its result comes back. */
  async expectNumber(prompt: string, requestId: string, number: number): Promise<void> {
    const pattern = new RegExp([...String(number)].join("[,. ]?"));
    const turn = await this.session.prompt(prompt, requestId);
    if (this.hasTranscript) {
      const outcome = await this.#outcomePastDialogs(turn);
      if (outcome.kind !== "done" || !pattern.test(outcome.reply)) throw new Error(describeOutcome(outcome));
      return;
    }
    await this.until(async (now) => {
      if (now.status === "needs-input") await this.passDialog(now);
      return pattern.test(await lastLines(this.context, now.pane, SHOWN_LINES));
    });
  }

  async #outcomePastDialogs(turn: Turn): Promise<TurnOutcome> {
    while (true) {
      const outcome = await turn.outcome();
      if (outcome.kind !== "needs_input" || (await this.look()).reason !== TRUST) return outcome;
      await this.passDialog(await this.look());
    }
  }
}

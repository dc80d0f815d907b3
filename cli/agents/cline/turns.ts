// Cline saves its messages when the model has answered, and when a turn ends. Until then a prompt is in no file.
import type { Place, Probe } from "../probe.ts";
import { readRefusal } from "../refusals.ts";
import { type Cause, foldTurns, textOf, type Turn, type TurnEvent } from "../turns.ts";
import { blocksOf, type Message, messagesOf } from "./sessions.ts";

const TYPED = /<user_(input|command)\b[^>]*>(.*)<\/user_\1>/s;
const LIMIT = /\b(402|429|503|529)\b|(rate|usage|spend(ing)?) limit|too many requests|quota|overloaded|credit|balance/i;
const LOGIN = /\b401\b|api[ -]?key|unauthori[sz]ed|authenticat/i;

/** An error is saved as its words alone. */
function causeOfError(text: string): Cause {
  return LIMIT.test(text) ? "limit" : LOGIN.test(text) ? "login" : "api";
}

export function eventOf(message: Message): TurnEvent | undefined {
  const { role, ts: at = 0, metadata } = message;
  const blocks = blocksOf(message);
  const text = textOf(blocks.filter(({ type }) => type === "text"));
  if (metadata?.displayRole === "error") return { at, outcome: "failed", error: text, cause: causeOfError(text) };
  if (metadata?.displayRole) return undefined;
  if (role === "assistant") {
    const outcome = blocks.some(({ type }) => type === "tool_use") ? "open" : "completed";
    return { at, outcome, ...(text && { reply: text }) };
  }
  // A prompt or a tool's result is the last message only once the turn has been stopped.
  const prompt = TYPED.exec(text)?.[2];
  return { at, outcome: "interrupted", ...(prompt !== undefined && { prompt }) };
}

/** In a pane of ours, the hook has seen the service's own answer. */
function withRefusal(turn: Turn, place: Place | Probe): Turn {
  const refusal = turn.outcome === "failed" && "folder" in place ? readRefusal(place.folder) : undefined;
  if (!refusal || refusal.at < turn.startedAt || refusal.at > turn.updatedAt + 1000) return turn;
  return refusal.cause === "api" ? turn : { ...turn, cause: refusal.cause, retryAt: refusal.retryAt ?? undefined };
}

export function readTurns(place: Place, conversation: string, since: number): Turn[] {
  return foldTurns(messagesOf(place, conversation).flatMap((message) => eventOf(message) ?? []))
    .filter(({ startedAt }, at, all) => startedAt >= since || at === all.length - 1)
    .map((turn) => withRefusal(turn, place));
}

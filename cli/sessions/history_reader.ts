// Turns an agent's transcripts into a stream of events, for every driver.
import { historyFor } from "../agents/copied_history.ts";
import { sumTokens } from "../agents/history.ts";
import type { Place } from "../agents/probe.ts";
import type { SessionEvent } from "./session.ts";

export interface ConversationRef {
  id: string;
  adapter: string;
  place: Place;
}

/** Gives each event once. Vendors rewrite entries in place, so it reads a changed transcript whole and compares. */
export class HistoryReader {
  /** What was last seen, by conversation and then by a key for each event, the usage and the transcript. */
  readonly #seen = new Map<string, Map<string, string>>();

  /** What is new since the last call. Usage comes only when the agent `isAtRest`. */
  async *read({ id, adapter, place }: ConversationRef, isAtRest: boolean): AsyncGenerator<SessionEvent> {
    const history = await historyFor({ id, adapter });
    const transcript = history?.find(place, id);
    if (!history || !transcript) return;
    const seen = this.#seen.get(id) ?? new Map<string, string>();
    this.#seen.set(id, seen);
    const isNew = (key: string, value = ""): boolean => seen.get(key) !== value && Boolean(seen.set(key, value));
    if (!isNew("transcript", `${transcript.stamp} ${isAtRest}`)) return;

    let texts = 0;
    for (const { line: _line, ...event } of history.events(place, id, { withTools: true })) {
      if (event.type === "text") {
        const key = `text ${texts++}`;
        const before = seen.get(key) ?? "";
        // A message can grow after it was first read.
        const text = event.text.startsWith(before) ? event.text.slice(before.length) : event.text;
        if (isNew(key, event.text)) yield { type: "text", text };
      } else if (event.type !== "prompt" && isNew(`${event.type} ${event.id}`)) yield event;
    }
    const usage = isAtRest && sumTokens(history.usage(place, id).calls);
    if (usage && usage.output > 0 && isNew("usage", JSON.stringify(usage))) yield { type: "usage", usage };
  }
}

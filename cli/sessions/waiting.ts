import { pause } from "../platform/time.ts";
import type { FinalOutcome, Turn } from "./session.ts";

const DIALOG_POLL_MS = 1000;

/** Waits through the times when a turn needs a person. `onNeedsInput` hears each new reason. */
export async function finalOutcome(
  turn: Turn,
  { signal, onNeedsInput }: { signal: AbortSignal; onNeedsInput(reason: string): void },
): Promise<FinalOutcome> {
  for (let told: string | undefined;;) {
    const outcome = await turn.outcome();
    if (outcome.kind !== "needs_input") return outcome;
    if (outcome.reason !== told) onNeedsInput(told = outcome.reason);
    await pause(DIALOG_POLL_MS, signal);
    signal.throwIfAborted();
  }
}

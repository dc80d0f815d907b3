import type { Store } from "../platform/store/store.ts";
import { isoSeconds } from "../platform/time.ts";
import type { Attempt } from "./attempts.ts";

const KEPT = 20;
const PROMPT_LENGTH = 500;

export interface PastRace {
  prompt: string;
  ended_at: string;
  winner: string | null;
  /** The best first. */
  attempts: Omit<Attempt, "check">[];
}

export function rememberRace(store: Store, prompt: string, winner: string | null, attempts: readonly Attempt[]): void {
  const race: PastRace = {
    prompt: prompt.slice(0, PROMPT_LENGTH).toWellFormed(),
    ended_at: isoSeconds(Date.now()),
    winner,
    attempts: attempts.map(({ check: _check, ...attempt }) => attempt),
  };
  const { id } = store.run("INSERT INTO races (result) VALUES (?)", JSON.stringify(race));
  store.run("DELETE FROM races WHERE id <= ?", id - KEPT);
}

/** The latest first. */
export function pastRaces(store: Store): PastRace[] {
  return store.all<{ result: string }>("SELECT result FROM races ORDER BY id DESC").map(({ result }) =>
    JSON.parse(result)
  );
}

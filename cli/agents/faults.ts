// Why a model's service turned an agent away. It is read from what the agent's CLI records, never from the model's words.
import type { Cause, Turn } from "./turns.ts";

export interface Fault {
  cause: Cause;
  error: string;
  /** When a limit ends, if the service said. */
  retryAt: number | null;
}

/** A CLI is left to ride out a wait shorter than this. */
export const LONG_WAIT_MS = 60_000;

/** The reason of a screen rule for a dialog that asks for a login. */
export const SIGN_IN = "sign-in";

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: MINUTE_MS, h: 3_600_000 };
const DELAY = /\b(?:retry|try again|resets?) (?:in|after) ((?:[\d.]+(?:ms|[hms]) ?)+)\b/i;
const CLOCK =
  /\b(?:try again|resets) at (?:((?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec) \d+)\w\w(, \d{4}) )?(\d+):(\d\d)\s([AP])M/;
/** What differs from one time to the next in the text of the same error. */
const PASSING = [
  /[,(]? ?"?\b(?:request[ _-]?id|cf-ray|trace[ _-]?id)"?[:=]? ?"?[\w-]*\d[\w-]*"?\)?/gi,
  / ?\b(?:req_\w{8,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})\b/g,
  / ?\b\d{4}-\d\d-\d\d[T ][\d:.]+Z?/g,
];

export function causeOfStatus(status: number | undefined): Cause {
  return status === 401 ? "login" : [402, 429, 503, 529].includes(status ?? 0) ? "limit" : "api";
}

/** The reset time that an error's text names, as a delay or on the local clock. `at` is when it was written. */
export function resetTimeIn(text: string, at: number): number | null {
  const parts = [...DELAY.exec(text)?.[1]?.matchAll(/([\d.]+)(ms|[hms])/g) ?? []];
  const delay = parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  if (delay > 0) return at + Math.round(delay);
  const [, day, year, hour, minute, half] = CLOCK.exec(text) ?? [];
  if (!hour) return null;
  const date = new Date(day ? `${day}${year}` : at);
  // The seconds were left out, so only the end of that minute is sure to be late enough.
  const time = date.setHours(Number(hour) % 12 + (half === "P" ? 12 : 0), Number(minute), 0, 0) + MINUTE_MS;
  return time < at && !day ? time + DAY_MS : time;
}

export function faultOf(cause: Cause, text: string, at: number, retryAt?: number | null): Fault {
  const error = PASSING.reduce((rest, pattern) => rest.replace(pattern, ""), text).trim();
  return { cause, error, retryAt: cause === "limit" ? retryAt ?? resetTimeIn(text, at) : null };
}

export function faultOfTurn(turn: Turn | undefined): Fault | undefined {
  if (turn?.outcome !== "failed" || !turn.cause) return undefined;
  return faultOf(turn.cause, turn.error ?? "the turn failed", turn.updatedAt, turn.retryAt);
}

/** One line for a status. It holds the reset time, so that whatever shows a reason shows that too. */
export function reasonOfFault({ cause, error, retryAt }: Fault): string {
  if (cause === "api") return error;
  const [line] = error.split("\n", 1);
  if (cause === "login") return `login failed: ${line}`;
  if (retryAt === null) return `limited: ${line}`;
  const date = new Date(retryAt);
  const day = date.toDateString() === new Date().toDateString() ? "" : date.toDateString().slice(0, -4);
  return `limited until ${day}${date.toTimeString().slice(0, 5)}: ${line}`;
}

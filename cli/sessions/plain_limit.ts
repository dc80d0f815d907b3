// How a command's exit code says that a usage limit has stopped it, or that it could not be run.
import type { TurnOutcome } from "./session.ts";

/** EX_TEMPFAIL of sysexits.h. */
const LIMITED_CODE = 75;
const RETRY_AFTER = /^retry-after:\s*(\d{1,9}(?:\.\d+)?)$/i;

/** The shell's codes for a program that is missing, or may not be executed. */
export function couldNotRun(code: number | null): boolean {
  return code === 126 || code === 127;
}

/** Undefined for any other exit. A last line of `retry-after: SECONDS` counts from `endedAt`. */
export function limitOfExit(
  code: number | null,
  output: string,
  endedAt: number,
): Extract<TurnOutcome, { kind: "limited" }> | undefined {
  if (code !== LIMITED_CODE) return undefined;
  const lines = output.split("\n").map((line) => line.trim()).filter(Boolean);
  const seconds = RETRY_AFTER.exec(lines.at(-1) ?? "")?.[1];
  return {
    kind: "limited",
    error: `it exited with code ${LIMITED_CODE}, which says that it is limited`,
    retryAt: seconds === undefined ? null : endedAt + Math.round(Number(seconds) * 1000),
  };
}

import { readRange, statOf } from "./files.ts";

const FIRST_WINDOW_BYTES = 128 * 1024;

/** Parses a JSON object that another process may be half-way through writing. */
export function parseObject<T extends object>(text: string | undefined): T | undefined {
  if (!text) return undefined;
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null && !Array.isArray(value) ? value as T : undefined;
  } catch {
    return undefined;
  }
}

/** The objects of a JSON Lines text. A line that is half-written or invalid is skipped. */
export function parseLines<T extends object>(text: string): T[] {
  return text.split("\n").flatMap((line) => parseObject<T>(line) ?? []);
}

/** The last objects of a JSON Lines file. It reads further back until `isEnough`, so a huge file costs little. */
export function readLastLines<T extends object>(path: string, isEnough: (entries: T[]) => boolean): T[] {
  const size = statOf(path)?.size;
  if (!size) return [];
  for (let window = FIRST_WINDOW_BYTES;; window *= 4) {
    const start = Math.max(0, size - window);
    const text = new TextDecoder().decode(readRange(path, start, size));
    const entries = parseLines<T>(start === 0 ? text : text.slice(text.indexOf("\n") + 1));
    if (start === 0 || isEnough(entries)) return entries;
  }
}

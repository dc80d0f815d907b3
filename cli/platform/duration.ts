// Lengths of time, as people type and read them.
import { usageError } from "./errors.ts";

const UNIT_MS = { w: 604_800_000, d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 } as const;
type Unit = keyof typeof UNIT_MS;

/** Milliseconds for a length of time such as `30d`, `12h` or `1h30m`. A number alone is in `unit`. `never` has no end. */
export function parseDuration(text: string, unit: Unit = "d"): number | undefined {
  const typed = text.trim().toLowerCase();
  if (typed === "never") return Infinity;
  if (/^\d+(\.\d+)?$/.test(typed)) return Number(typed) * UNIT_MS[unit];
  if (!/^(\d+(\.\d+)? ?[smhdw] ?)+$/.test(typed)) return undefined;
  return typed.matchAll(/([\d.]+) ?(\w)/g).reduce(
    (sum, [, amount, unit]) => sum + Number(amount) * UNIT_MS[unit as Unit],
    0,
  );
}

/** A time limit, in which a number alone is seconds. Undefined unless it is above zero. */
export function parseLimit(text: string): number | undefined {
  return parseDuration(text, "s") || undefined;
}

export function requireLimit(flag: string, text: string): number {
  const limitMs = parseLimit(text);
  if (limitMs) return limitMs;
  throw usageError(`${flag} cannot be "${text.slice(0, 50)}"`, "Give seconds, or a duration such as 90s, 10m or 2h.");
}

/** Its two largest units, such as `2h 5m`, `45s` or `0.4s`. */
export function formatDuration(milliseconds: number): string {
  if (milliseconds < 9950) return `${Number((milliseconds / 1000).toFixed(1))}s`;
  const whole = Math.round(milliseconds / 1000) * 1000;
  const units = ["d", "h", "m", "s"] as const;
  const [large = "s", small] = units.slice(units.findIndex((unit) => whole >= UNIT_MS[unit]));
  const rest = small ? Math.floor(whole % UNIT_MS[large] / UNIT_MS[small]) : 0;
  return `${Math.floor(whole / UNIT_MS[large])}${large}${rest ? ` ${rest}${small}` : ""}`;
}

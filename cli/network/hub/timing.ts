// When a schedule is due.
import { Cron } from "croner";
import { messageOf, usageError } from "../../platform/errors.ts";
import { parseDuration } from "../../platform/duration.ts";

export function checkTimeZone(zone: string): string {
  try {
    return Temporal.Now.zonedDateTimeISO(zone).timeZoneId;
  } catch {
    throw usageError(`There is no time zone "${zone}"`, "For example: Europe/Paris, or UTC");
  }
}

/** Null if the pattern never matches again. */
export function nextRun(cron: string, timezone: string, after: number): number | null {
  const hint = 'Give minute, hour, day, month and weekday, as in "0 9 * * MON-FRI".';
  // The library would take this for a date.
  if (cron.includes(":")) throw usageError(`"${cron}" is not a cron pattern`, hint);
  try {
    return new Cron(cron.trim(), { timezone, sloppyRanges: true }).nextRun(new Date(after))?.getTime() ?? null;
  } catch (error) {
    throw usageError(`"${cron}" is not a cron pattern: ${messageOf(error).replace(/^CronPattern: /, "")}`, hint);
  }
}

function instantOf(typed: string, zone: string): number | undefined {
  const time = typed.trim();
  if (/^[\d.]+ ?[smhdw]$/i.test(time)) return Date.now() + (parseDuration(time) ?? NaN);
  try {
    return /(z|[t ].*[+-]\d\d(:?\d\d)?)$/i.test(time)
      ? Temporal.Instant.from(time).epochMilliseconds
      : Temporal.PlainDateTime.from(time).toZonedDateTime(zone).epochMilliseconds;
  } catch {
    return undefined;
  }
}

/** A time with no offset is one in `zone`. */
export function oneOffTime(typed: string, zone: string): number {
  const time = new Date(instantOf(typed, zone) ?? NaN).getTime();
  if (Number.isNaN(time)) throw usageError(`"${typed}" is not a time`, "For example: 2027-03-01T09:00, or 90m");
  if (time < Date.now() - 60_000) throw usageError(`${typed} has passed`, `It was read in the time zone ${zone}.`);
  return time;
}

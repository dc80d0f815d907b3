// Gemini CLI records a limit only if it gives up. In a terminal it seldom does: it opens a dialog, or tries again for
// ever, at times with no pause and no sign on its screen.
import { causeOfStatus, type Fault, faultOf, LONG_WAIT_MS } from "../faults.ts";
import type { Probe } from "../probe.ts";
import { readRefusal } from "../refusals.ts";
import type { Cause } from "../turns.ts";

/** A model that is out of quota is first tried again, and then replaced by another. */
const FALLBACK_TRIES = 8;
const DIALOG =
  /│ (Usage limit reached for .*?|We are currently experiencing high demand.*?|.*\bspend(?:ing)? cap\b.*?) *│/;

/** Of an error as it words one. It adds the advice only to an HTTP 429. */
export function causeOfError(text: string): Cause {
  if (/\]\n(Please wait and try again later|Possible quota limitations)/.test(text)) return "limit";
  if (/API_KEY_INVALID|API key not valid|UNAUTHENTICATED/.test(text)) return "login";
  return causeOfStatus(Number(/"code": ?(\d{3})/.exec(text)?.[1]));
}

function limitInDialog({ screen: { lines, top }, box, now }: Probe): Fault | undefined {
  const frame = box ? [] : lines.slice(Math.max(top, lines.findLastIndex((line) => line.startsWith("╭"))));
  const text = frame.join("\n");
  const [, message] = /\d\. Stop\b/.test(text) && DIALOG.exec(text) || [];
  if (!message) return undefined;
  const reset = /Access resets at .*/.exec(text.replace(/[\s│]+/g, " "))?.[0] ?? "";
  return { ...faultOf("limit", reset, now), error: message };
}

/** The limit that holds up its turn. */
export function limitOf(probe: Probe): Fault | undefined {
  const [refusal, shown] = [readRefusal(probe.folder), limitInDialog(probe)];
  if (refusal?.cause !== "limit") return shown;
  const { cause, error, retryAt, at, since, count } = refusal;
  const isFutile = (count >= FALLBACK_TRIES && (retryAt ?? Infinity) - at > LONG_WAIT_MS) || at - since > LONG_WAIT_MS;
  return shown || (isFutile && probe.now - at < LONG_WAIT_MS) ? { cause, error, retryAt } : undefined;
}

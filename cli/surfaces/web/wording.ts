// Puts an operation's outcome in the page's terms: sentences for tables, and controls for flags.
import * as z from "zod/mini";
import { isCommandLineOnly, type Operation } from "../../platform/operation.ts";
import type { Cell, View } from "../../platform/view.ts";
import { isAccepted } from "../../terminal/delivery/accepted.ts";
import { DELIVERY_TONES, type DeliveryResult } from "../../terminal/delivery/results.ts";
import type { Command, Shown } from "./api.ts";
import type { PageAnswer, Remedy } from "./protocol.ts";

/** A whole command, which stays as it is, or else a flag with the verb before it. */
const MENTION = /`?\bagentgrid [^`.;]*`?|(\b(?:pass|give|use|add) )?`?(?<![\w-])--([a-z][a-z-]*)`?/gi;

const DELIVERIES: Readonly<Record<DeliveryResult["delivery"], string>> = {
  confirmed: "Sent to NAME",
  typed: "Typed into NAME",
  queued: "Queued for NAME",
  skipped: "Not sent to NAME",
  refused: "Not sent to NAME",
  failed: "Not sent to NAME",
  unconfirmed: "NAME may not have got it",
};

/** What was done to each pane of the result, by the action of a line of chat. */
const DONE_TO_PANES: Readonly<Record<string, string>> = {
  create: "Started",
  rename: "Renamed to",
  close: "Closed",
  answer: "Answered",
  return: "Pressed Enter in",
};

interface Outcome {
  action?: string;
  results?: (Partial<DeliveryResult> & { interrupted?: boolean })[];
  panes?: { label: string }[];
  killed?: { label: string }[];
  warning?: string;
}

function isToggle(schema: z.core.$ZodType): boolean {
  return z.safeParse(schema, true).success && !z.safeParse(schema, "text").success;
}

/** Flags that the operation does not have are left, since such words may be the user's own. */
function withoutFlags(text: string, { input: { shape } }: Operation, remedies?: Map<string, Remedy>): string {
  return text.replace(MENTION, (whole, verb: string | undefined, flag: string = "") => {
    const key = flag.replaceAll("-", "_");
    const schema = Object.hasOwn(shape, key) ? shape[key] : undefined;
    if (!schema) return whole;
    if (isCommandLineOnly(schema)) return `${whole} on the command line`;
    const words = `“${flag.replaceAll("-", " ")}”`;
    if (!remedies || !isToggle(schema)) return `${verb ?? ""}${words}`;
    remedies.set(key, { label: z.globalRegistry.get(schema)?.description ?? words, input: { [key]: true } });
    return verb ? `${/^[A-Z]/.test(verb) ? "Use" : "use"} the button below` : words;
  });
}

function receiptsOf(
  { action = "", results = [], panes, killed = panes }: Outcome,
  plain: (text: string) => string,
): Cell[] {
  const done = DONE_TO_PANES[action];
  if (done && killed) return [`${done} ${killed.map(({ label }) => label).join(", ")}.`];
  // Sent again with a remedy, it would reach these twice.
  const hasReachedAny = results.some(({ delivery }) => isAccepted(delivery));
  const why = (reason: string): string => hasReachedAny ? reason.replace(/; pass --.*/, "") : plain(reason);
  return results.flatMap(({ label, delivery, reason, interrupted }): Cell[] => {
    if (interrupted !== undefined) return [interrupted ? `Stopped ${label}.` : `${label} was not in a turn.`];
    if (!delivery || !label || !Object.hasOwn(DELIVERIES, delivery)) return [];
    const text = `${DELIVERIES[delivery].replace("NAME", () => label)}${reason ? `: ${why(reason)}` : ""}.`;
    return [{ text, tone: DELIVERY_TONES[delivery] }];
  });
}

export function forPage({ operation }: Command, { result, exit_code, view }: Shown<Outcome>): PageAnswer {
  const remedies = new Map<string, Remedy>();
  const plain = (text: string): string => withoutFlags(text, operation, remedies);
  const { error, warning } = result;
  const failure: View = error
    ? [
      // A message can quote the user, so only the hint offers a remedy.
      { text: withoutFlags(error.message, operation), tone: "bad" },
      ...error.hint.endsWith("--help") ? [] : [{ text: plain(error.hint), tone: "quiet" } as const],
    ]
    : [];
  const receipts = receiptsOf(result, plain);
  const shown = receipts.length > 0
    ? [...receipts, ...warning ? [{ text: warning, tone: "attention" } as const] : []]
    : view;
  return { result, exit_code, view: [...failure, ...shown], remedies: exit_code === 0 ? [] : [...remedies.values()] };
}

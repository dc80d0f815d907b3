// Puts an operation's outcome in the page's terms: sentences for tables, and controls for flags.
import * as z from "zod/mini";
import type { Task } from "../../board/items.ts";
import { isCommandLineOnly, type Operation } from "../../platform/operation.ts";
import type { Cell, Tone, View } from "../../platform/view.ts";
import { isAccepted } from "../../terminal/delivery/accepted.ts";
import { DELIVERY_TONES, type DeliveryResult } from "../../terminal/delivery/results.ts";
import type { Agent } from "../../terminal/status/describe.ts";
import { BADGES, type Status } from "../../terminal/status/statuses.ts";
import type { Command, Shown } from "./api.ts";
import { type Link, withoutCommands } from "./hints.ts";
import type { PageAnswer, Remedy } from "./protocol.ts";

/** A whole command, which a message can quote and which stays as it is, or else a flag with the verb before it. */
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

const STATUS_WORDS: Readonly<Record<Status, string>> = {
  "starting": "is starting",
  "idle": "is idle",
  "running": "is working",
  "needs-input": "needs you",
  "done": "is done",
  "failed": "has failed",
  "killed": "was ended",
  "unknown": "gives no sign of what it does",
};

const TASK_WORDS: Readonly<Record<Task["state"], string>> = {
  todo: "is to do",
  doing: "is under way",
  review: "is in review",
  blocked: "is blocked",
  done: "is done",
};

interface Line {
  text: string;
}

interface Outcome {
  action?: string;
  results?: (Partial<DeliveryResult> & { interrupted?: boolean })[];
  panes?: Agent[];
  task?: Task;
  killed?: { label: string }[];
  warning?: string;
  /** Of a run. */
  log?: Line[];
  sections?: { items?: Line[] }[];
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

function hasTable(view: View): boolean {
  return view.some((block) => typeof block === "object" && "columns" in block);
}

/** For a result that the command line shows as a table. */
function sentencesOf({ action, panes = [], task }: Outcome, view: View): Cell[] {
  if (task && hasTable(view)) return [`${task.id} ${TASK_WORDS[task.state]}.`];
  if (action !== "list") return [];
  return panes.map(({ label, agent, status, reason }) => (
    { text: `${label} (${agent}) ${STATUS_WORDS[status]}${reason ? `: ${reason}` : ""}.`, tone: BADGES[status].tone }
  ));
}

/** The page shows these parts of a result as they are. */
function withPlainTexts<Result extends Outcome>(result: Result): Result {
  const { warning, log, sections } = result;
  const plain = (lines: Line[] | undefined): Line[] | undefined =>
    lines?.map((line) => ({ ...line, text: withoutCommands(line.text) }));
  return {
    ...result,
    warning: warning && withoutCommands(warning),
    ...sections && { log: plain(log), sections: sections.map((one) => ({ ...one, items: plain(one.items) })) },
  };
}

export function forPage({ operation }: Command, { result, exit_code, view }: Shown<Outcome>): PageAnswer {
  const remedies = new Map<string, Remedy>();
  const links = new Map<string, Link>();
  const plain = (text: string): string => withoutFlags(withoutCommands(text, links), operation, remedies);
  const line = (text: string, tone: Tone): Cell[] => text ? [{ text, tone }] : [];
  const { error, warning = "", action, panes = [] } = result;
  // A message can quote the user, so only the hint offers a remedy.
  const failure = error
    ? [...line(withoutFlags(error.message, operation), "bad"), ...line(plain(error.hint), "quiet")]
    : [];
  const receipts = [...receiptsOf(result, plain), ...sentencesOf(result, view)];
  const shown = receipts.length > 0
    ? [...receipts, ...line(withoutCommands(warning, links), "attention")]
    : view.flatMap((block): View => {
      if (typeof block === "string") return [withoutCommands(block, links)];
      return "text" in block ? line(withoutCommands(block.text, links), block.tone) : [block];
    });
  const asking = action === "list" ? panes.filter(({ status }) => status === "needs-input") : [];
  return {
    result: withPlainTexts(result),
    exit_code,
    view: [...failure, ...shown],
    remedies: exit_code === 0 ? [] : [...remedies.values()],
    links: [
      ...links.values(),
      ...asking.map(({ id, label }) => ({ label: `Answer ${label}`, address: `#/agent/${id}` })),
    ],
  };
}

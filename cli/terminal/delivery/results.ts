import type { Context } from "../../platform/context.ts";
import { AgentgridError, asAgentgridError, type ErrorReport, EXIT } from "../../platform/errors.ts";
import { FileEvents } from "../../platform/file_events.ts";
import type { Tone, View } from "../../platform/view.ts";
import { listPanes } from "../panes/listing.ts";
import { describe } from "../status/describe.ts";
import { observeAgents } from "../status/observe.ts";
import { BADGES, type Status } from "../status/statuses.ts";
import { ensureWatcher, isWatcherPresent } from "../status/watcher_start.ts";
import { FLASH_MS, isHeldForPerson, needsPerson } from "./obstacles.ts";
import { type Delivery, endOrphans, isDue, isPending, openPrompts, type Prompt, reread } from "./prompts.ts";
import { waitForAgents, worstCode } from "./waiting.ts";

/** A watcher that has been summoned and has not come in this long cannot start. */
const WATCHER_DUE_MS = 15_000;

export interface DeliveryResult {
  pane: string;
  label: string;
  prompt_id: string;
  delivery: Delivery;
  reason: string | null;
  status?: Status | null;
  reply?: string | null;
  /** Only where all hosts were asked. */
  host?: string;
}

export interface DeliveryReport {
  results: DeliveryResult[];
  exit_code: number;
  error?: ErrorReport;
}

export function resultOf({ pane, label, id, state, reason }: Prompt): DeliveryResult {
  // The watcher will see a prompt through from the middle too, so to its sender it is still queued.
  const isGoingIn = state === "pasted" || state === "entered";
  const delivery = isGoingIn ? "queued" : state;
  return { pane, label, prompt_id: id, delivery, reason: reason ?? (isGoingIn ? "it is going in now" : null) };
}

function isInOrHeld(prompt: Prompt): boolean {
  return !isPending(prompt) || (prompt.hold !== null && prompt.hold !== "starting");
}

function isOverOrAsking(prompt: Prompt): boolean {
  return prompt.status !== null || prompt.state === "unconfirmed" || isHeldForPerson(prompt);
}

/** Reads prompts until each has an answer, or the caller's time is up. */
async function awaitAnswers(
  context: Context,
  filed: Prompt[],
  isAnswered: (prompt: Prompt) => boolean,
): Promise<Prompt[]> {
  if (filed.every(isAnswered)) return filed;
  using events = new FileEvents();
  events.watch([context.state.changeFolder]);
  let watcherSeenAt = Date.now();
  try {
    while (true) {
      const prompts = reread(context.store, filed);
      const awaited = prompts.filter((prompt) => !isAnswered(prompt));
      if (awaited.length === 0) return prompts;
      context.progress(`Waiting for ${awaited.map(({ label }) => label).join(", ")}`);
      await events.next(FLASH_MS, context.signal);
      // Missions that wait for other panes need no watcher until one of those moves.
      if (isWatcherPresent(context) || !awaited.some(isDue)) watcherSeenAt = Date.now();
      else await recallWatcher(context, Date.now() - watcherSeenAt);
    }
  } catch (error) {
    if (context.signal.aborted) return reread(context.store, filed);
    throw error;
  }
}

async function recallWatcher(context: Context, absentMs: number): Promise<void> {
  if (absentMs < FLASH_MS) return;
  if (absentMs > WATCHER_DUE_MS) {
    throw new AgentgridError(
      "no_watcher",
      "The process that delivers prompts does not start; the prompt stays queued",
      {
        hint: `See ${context.state.watcherLog}, and run \`agentgrid doctor\`.`,
      },
    );
  }
  // It leaves when the tmux server does, and then nobody else would end the prompts.
  if (endOrphans(context, openPrompts(context), await listPanes(context)).length > 0) await ensureWatcher(context);
}

function deliveryCode({ delivery }: DeliveryResult): number {
  return ["unconfirmed", "refused", "failed"].includes(delivery) ? EXIT.failed : EXIT.ok;
}

function report(context: Context, results: DeliveryResult[], codes: (number | null)[]): DeliveryReport {
  if (codes.includes(null) && context.signal.aborted) {
    const error = asAgentgridError(context.signal.reason);
    return { results, exit_code: error.exitCode, error: error.toJSON() };
  }
  const isNothingSent = results.length > 0 && results.every(({ delivery }) => delivery === "skipped");
  return { results, exit_code: isNothingSent ? EXIT.failed : worstCode(codes.map((code) => code ?? EXIT.failed)) };
}

/** Waits until each prompt is in, queued for a stated reason, or turned away. */
export async function awaitDelivery(context: Context, filed: Prompt[]): Promise<DeliveryReport> {
  const prompts = await awaitAnswers(context, filed, isInOrHeld);
  const codes = prompts.map((prompt) => isInOrHeld(prompt) ? deliveryCode(resultOf(prompt)) : null);
  return report(context, prompts.map(resultOf), codes);
}

/** Waits further, for each prompt's own turn to end. A plain program has no turns, so it is awaited as by `wait`. */
export async function awaitReplies(context: Context, filed: Prompt[]): Promise<DeliveryReport> {
  const prompts = await awaitAnswers(context, filed, isOverOrAsking);
  const agents = context.signal.aborted
    ? []
    : describe(await observeAgents(context, prompts.map((prompt) => prompt.agent_id)));
  const typed = agents.filter(({ id }) => prompts.some(({ agent_id, state }) => agent_id === id && state === "typed"));
  const waits = typed.length > 0 ? (await waitForAgents(context, typed, {})).results : [];

  const outcomes = prompts.map((prompt) => {
    const result = resultOf(prompt);
    const waited = waits.find(({ agent }) => agent.id === prompt.agent_id);
    const current = (waited?.agent ?? agents.find(({ id }) => id === prompt.agent_id))?.status;
    const turnStatus = prompt.status === "none" ? null : prompt.status;
    const status = turnStatus ?? current ?? (prompt.state === "confirmed" ? "running" : null);
    const code = prompt.state === "typed"
      ? waited?.code ?? null
      : !isOverOrAsking(prompt)
      ? null
      : needsPerson(prompt.hold)
      ? EXIT.needsPerson
      : turnStatus && turnStatus !== "done"
      ? EXIT.failed
      : deliveryCode(result);
    return { result: { ...result, status, reply: prompt.reply }, code };
  });
  return report(context, outcomes.map(({ result }) => result), outcomes.map(({ code }) => code));
}

/** Waits until the watcher has recorded that each prompt's turn is over, needs a person, or is held up by a limit. */
export async function awaitRecords(context: Context, filed: Prompt[]): Promise<void> {
  await awaitAnswers(context, filed, (prompt) => Boolean(prompt.fault) || isOverOrAsking(prompt));
}

export const DELIVERY_TONES: Readonly<Record<Delivery, Tone>> = {
  confirmed: "good",
  typed: "good",
  queued: "attention",
  skipped: "quiet",
  unconfirmed: "bad",
  refused: "bad",
  failed: "bad",
};

export function presentResults(results: readonly DeliveryResult[]): View {
  // One reply by itself is what a pipe wants.
  if (results.length === 1 && results[0]?.reply) return [results[0].reply];
  const hasStatus = results.some((result) => result.status !== undefined);
  const table = {
    columns: ["Host", "Label", "Delivery", ...(hasStatus ? ["Status"] : []), "Prompt id", "Reason"],
    rows: results.map(({ host, label, delivery, status, prompt_id, reason }) => [
      host ?? "",
      label,
      { text: delivery, tone: DELIVERY_TONES[delivery] },
      ...(hasStatus ? [status ? BADGES[status] : ""] : []),
      prompt_id,
      reason ?? "",
    ]),
  };
  const replies = results.flatMap(({ label, host, reply }) =>
    reply ? [{ text: `── ${label}${host ? ` on ${host}` : ""} ──`, tone: "busy" as const }, reply, ""] : []
  );
  return [...replies, table];
}

// Turns what a job's agent has done into reports, each with only what is new.
import type { HistoryEvent, Usage } from "../agents/history.ts";
import { historyFor } from "../agents/copied_history.ts";
import type { Context } from "../platform/context.ts";
import { messageOf } from "../platform/errors.ts";
import { withoutEscapes } from "../platform/escapes.ts";
import { readRange, statOf, unlessUnreadable } from "../platform/files.ts";
import { MASK } from "../platform/secrets.ts";
import type { Environment } from "../platform/state_folder.ts";
import type { Worktree } from "../platform/worktree_records.ts";
import { type JobResult, MAX_REPORT_BYTES, type Report, type Work } from "../pools/protocol.ts";
import { backgroundConversations } from "../sessions/conversations.ts";
import { takeSnapshot } from "../worktrees/snapshot.ts";
import { isRebasing, leftOutOf } from "../worktrees/unfinished.ts";
import { sendableWork } from "./sendable.ts";

/** Of a tool's output, or of a text in its input. */
const LONGEST_TEXT = 16_000;
const OUTPUT_BYTES = 64_000;
/** Past this, only usage, work and the result are reported. A character takes up to three bytes. */
const CONVERSATION_LENGTH = MAX_REPORT_BYTES / 4;
const SECRET_NAME = /KEY|TOKEN|SECRET|PASSW|CREDENTIAL/i;
const SHORTEST_SECRET = 8;
const SHORTEST_PART = 16;

/** A text that was cut may hold only the start or the end of a secret. */
function masked(text: string, secret: string): string {
  text = text.replaceAll(secret, MASK);
  const hasPart = (): boolean =>
    text.includes(secret.slice(0, SHORTEST_PART)) || text.includes(secret.slice(-SHORTEST_PART));
  for (let length = secret.length - 1; length >= SHORTEST_PART && hasPart(); length--) {
    text = text.replaceAll(secret.slice(0, length), MASK).replaceAll(secret.slice(-length), MASK);
  }
  return text;
}

/** An agent may print this machine's keys, and a report can pass through a git remote. */
export function withoutOwnSecrets<T>(value: T, env: Environment): T {
  const isPath = (text: string): boolean => text.startsWith("/") && Boolean(unlessUnreadable(() => statOf(text)));
  // The longest comes first, since it may have another in it.
  const secrets = Object.entries(env).flatMap(([name, secret = ""]) =>
    SECRET_NAME.test(name) && secret.length >= SHORTEST_SECRET && !isPath(secret) ? secret : []
  ).sort((a, b) => b.length - a.length);
  return JSON.parse(JSON.stringify(value, (_, one) => typeof one === "string" ? secrets.reduce(masked, one) : one));
}

function shortened(event: HistoryEvent): string {
  const half = LONGEST_TEXT / 2;
  const isLong = (value: unknown): value is string =>
    "id" in event && typeof value === "string" && value.length > LONGEST_TEXT;
  return JSON.stringify(
    event,
    (_, value) => isLong(value) ? `${value.slice(0, half)}\n…\n${value.slice(-half)}`.toWellFormed() : value,
  );
}

/** Vendors rewrite entries in place, so a list is sent again from the first item that differs. */
function changeOf<Item>(sent: readonly string[], now: readonly string[]): { kept: number; added: Item[] } | undefined {
  const differs = now.findIndex((item, at) => item !== sent[at]);
  return differs < 0 ? undefined : { kept: differs, added: now.slice(differs).map((item) => JSON.parse(item)) };
}

export class Reporter {
  readonly #context: Context;
  readonly #worktree: Worktree;
  readonly #send: (work: Work, report: Report) => Promise<void>;
  #sent = { events: [] as string[], calls: [] as string[], outputBytes: 0, work: "", length: 0 };

  constructor(context: Context, worktree: Worktree, work: Work, send: (work: Work, report: Report) => Promise<void>) {
    this.#context = context;
    this.#worktree = worktree;
    this.#send = send;
    this.#sent.work = JSON.stringify(work);
  }

  /** Returns whether there was anything new. */
  async report(): Promise<boolean> {
    const snapshot = await takeSnapshot(this.#context, this.#worktree);
    return await this.#report((await sendableWork(this.#context, snapshot)).work);
  }

  /** Work that cannot be sent whole is the agent's failure, and not the pool's. */
  async finish(result: JobResult | undefined): Promise<void> {
    const context = this.#context;
    let work: Work = JSON.parse(this.#sent.work);
    let fault: string | undefined;
    try {
      const snapshot = await takeSnapshot(context, this.#worktree);
      const sendable = await sendableWork(context, snapshot);
      work = sendable.work;
      fault = sendable.fault ?? (await leftOutOf(context, snapshot))?.detail ??
        (isRebasing(this.#worktree.path) ? "a rebase is under way" : undefined);
    } catch (error) {
      fault = messageOf(error);
    }
    const failure = { kind: "failed", error: `its work is unfinished: ${fault}` } as const;
    await this.#report(work, { result: fault && result?.kind === "done" ? failure : result });
  }

  async #report({ tree, parents }: Work, last?: { result: JobResult | undefined }): Promise<boolean> {
    const sent = this.#sent;
    const work = JSON.stringify({ tree, parents });
    const { events, usage: { calls, ...totals } } = await this.#conversation();
    const log = this.#context.state.outputLog(this.#worktree.id);
    const outputBytes = statOf(log)?.size ?? 0;
    // The log starts afresh when it has grown large.
    const from = Math.max(outputBytes < sent.outputBytes ? 0 : sent.outputBytes, outputBytes - OUTPUT_BYTES);
    const output = from < outputBytes ? new TextDecoder().decode(readRange(log, from, outputBytes)) : "";
    const now = {
      events: withoutOwnSecrets(events, this.#context.env).map(shortened),
      calls: calls.map((call) => JSON.stringify(call)),
    };
    const said = { events: changeOf(sent.events, now.events), output: withoutEscapes(output) || undefined };
    const counted = changeOf(sent.calls, now.calls);
    if (!last && !said.events && !output && !counted && work === sent.work) return false;

    const length = sent.length + JSON.stringify(said).length;
    const report = { ...length <= CONVERSATION_LENGTH && said, calls: counted, ...totals, ...last } as Report;
    await this.#send({ tree, parents }, report);
    this.#sent = { ...now, outputBytes, work, length };
    return true;
  }

  /** A transcript that cannot be read must not keep the work from coming back. */
  async #conversation(): Promise<{ events: HistoryEvent[]; usage: Usage }> {
    const none = { events: [], usage: { calls: [], isMetered: false } };
    const [conversation] = backgroundConversations(this.#context, this.#worktree.id);
    const history = conversation && await historyFor(conversation);
    if (!conversation || !history) return none;
    const { id, place } = conversation;
    try {
      if (!history.find(place, id)) return none;
      return { events: history.events(place, id, { withTools: true }), usage: history.usage(place, id) };
    } catch {
      return none;
    }
  }
}

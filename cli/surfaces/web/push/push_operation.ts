// Sends the queued alerts once the user is away, and exits when none is left.
import * as z from "zod/mini";
import type { Context } from "../../../platform/context.ts";
import { runIfElected } from "../../../platform/election.ts";
import { statOf } from "../../../platform/files.ts";
import { defineOperation } from "../../../platform/operation.ts";
import { delay } from "../../../platform/time.ts";
import {
  PUSH_LIFE_MS,
  type QueuedPush,
  queuedPushes,
  removePush,
  senderLocks,
  wantsPush,
} from "../../../terminal/alerts/push_queue.ts";
import { type Recipient, recipientsOf } from "../../../terminal/alerts/recipients.ts";
import { messagesFor } from "./message.ts";
import { lastActiveAt } from "./presence.ts";
import { isAnswered, isNews } from "./relevance.ts";
import { sendPush } from "./send.ts";

/** With no key or touch for this long, the user is away. */
const AWAY_MS = 60_000;
/** A user who is still there this long after some news has had it from the screen or the sound. */
const NEWS_SEEN_MS = 120_000;
const POLL_MS = 1000;
const LONGEST_RETRY_MS = 300_000;

class Sender {
  readonly #context: Context;
  /** The devices that are done with each push, by its name. */
  readonly #reached = new Map<string, Set<string>>();
  readonly #retries = new Map<string, { at: number; waitMs: number }>();

  constructor(context: Context) {
    this.#context = context;
  }

  async run(): Promise<void> {
    while (await this.#step()) await delay(POLL_MS);
  }

  /** False once the queue is empty. */
  async #step(): Promise<boolean> {
    const context = this.#context;
    const queued = queuedPushes(context);
    const activeAt = await lastActiveAt(context, [context.tmux.socket, ...queued.map(({ socket }) => socket)]);
    const isAway = Math.abs(Date.now() - activeAt) > AWAY_MS;
    const devices = recipientsOf(context);
    const due: QueuedPush[] = [];
    for (const push of queued) {
      const owed = devices.filter((device) => this.#isOwed(device, push));
      const isFirstLook = !this.#reached.has(push.name);
      if (isFirstLook) this.#reached.set(push.name, new Set());
      const isStale = Date.now() - push.at > PUSH_LIFE_MS || (isNews(push.alert) && activeAt - push.at > NEWS_SEEN_MS);
      if (owed.length === 0 || isStale || (push.mayBeUsersOwn && isFirstLook && !isAway)) this.#drop(push);
      else if (!isAway || !owed.some((device) => this.#isReady(device))) continue;
      // One push too many is better than a question that nobody hears of.
      else if (await isAnswered(context, push).catch(() => false)) this.#drop(push);
      else due.push(push);
    }
    await Promise.all(devices.filter((device) => this.#isReady(device)).map((device) => this.#send(device, due)));
    for (const push of due) if (!devices.some((device) => this.#isOwed(device, push))) this.#drop(push);
    return queuedPushes(context).length > 0;
  }

  async #send(device: Recipient, due: readonly QueuedPush[]): Promise<void> {
    const { id } = device;
    const owed = due.filter((one) => this.#isOwed(device, one));
    if (owed.length === 0) return;
    for (const message of messagesFor(owed.map(({ alert }) => alert), device)) {
      const failure = await sendPush(this.#context, device, message);
      if (failure?.kind === "gone") break;
      if (failure?.kind !== "unavailable") continue;
      const doubled = 2 * (this.#retries.get(id)?.waitMs ?? POLL_MS / 2);
      const waitMs = Math.min(Math.max(doubled, failure.retryAfterMs ?? 0), LONGEST_RETRY_MS);
      return void this.#retries.set(id, { at: Date.now() + waitMs, waitMs });
    }
    this.#retries.delete(id);
    for (const { name } of owed) this.#reached.set(name, new Set(this.#reached.get(name)).add(id));
  }

  #isOwed(device: Recipient, { name, alert }: QueuedPush): boolean {
    return wantsPush(device, alert) && !this.#reached.get(name)?.has(device.id);
  }

  #isReady({ id }: Recipient): boolean {
    return (this.#retries.get(id)?.at ?? 0) <= Date.now();
  }

  #drop(push: QueuedPush): void {
    removePush(this.#context, push);
    this.#reached.delete(push.name);
  }
}

export default defineOperation({
  effect: "write",
  input: z.object({}),
  async run(context): Promise<object> {
    if (!statOf(context.state.root)) return {};
    const sender = new Sender(context);
    await runIfElected(senderLocks(context), {
      work: () => sender.run(),
      hasMoreWork: () => queuedPushes(context).length > 0,
    });
    return {};
  },
  present: () => [],
});

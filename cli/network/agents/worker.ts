import { Buffer } from "node:buffer";
import { asAgentgridError, messageOf } from "../../platform/errors.ts";
import { Notifications } from "../../platform/notifications.ts";
import { abortable, pause } from "../../platform/time.ts";
import type { Assignment } from "../hub/work.ts";
import { MAX_BODY_BYTES, MAX_TEXT_LENGTH } from "../protocol.ts";
import { audienceOf } from "./audience.ts";
import type { Answer, Attempt } from "./journal.ts";
import { learn } from "./lessons.ts";
import { answerTask } from "./turn.ts";
import type { WorkerContext } from "./worker_context.ts";

const MAX_CRASHES = 5;
/** How often the hub is polled while its event stream is down. */
const POLL_MS = 1000;
/** How often it is polled while the stream is up, in case a proxy buffers the stream. */
const SAFETY_POLL_MS = 10_000;
const DISK_RETRY_MS = 600_000;

const CANCELED = new Error("The task was cancelled");

/** Takes an agent's tasks from the hub, and sees that each gets its one answer. */
export class Worker {
  readonly #worker: WorkerContext;
  readonly #signal: AbortSignal;
  readonly #notifications = new Notifications();
  readonly #running = new Map<string, { thread: string; stopping: AbortController; done: Promise<void> }>();
  #hasStream = false;
  /** The hub has, or may have, work that waits for a running task to end. */
  #isBehind = false;

  constructor(worker: WorkerContext) {
    this.#worker = worker;
    this.#signal = worker.context.signal;
  }

  /** Works until the context's signal aborts, or the hub will not have it. */
  async run(): Promise<void> {
    const ending = new AbortController();
    const signal = AbortSignal.any([this.#signal, ending.signal]);
    const helpers = [this.#listen(signal), this.#shutDownIdle(signal)];
    try {
      await Promise.race([this.#takeWork(signal), ...helpers]);
    } finally {
      ending.abort();
      for (const { stopping } of this.#running.values()) stopping.abort();
      await Promise.allSettled([...helpers, ...this.#running.values().map(({ done }) => done)]);
    }
  }

  async #listen(signal: AbortSignal): Promise<void> {
    const hub = this.#worker.hub.with({ signal });
    while (!signal.aborted) {
      // Errors are ignored here, since the next poll hits the same one and reports it.
      await hub.listen(() => {
        this.#hasStream = true;
        this.#notifications.notify("work");
      }).catch(() => {});
      if (this.#hasStream) this.#notifications.notify("work");
      this.#hasStream = false;
      await pause(POLL_MS * (0.5 + Math.random()), signal);
    }
  }

  async #takeWork(signal: AbortSignal): Promise<void> {
    const { agent, emit } = this.#worker;
    let isDisconnected = false;
    function onRetry({ message }: Error): void {
      if (!isDisconnected) emit({ type: "warning", text: `${message}. It goes on trying.` });
      isDisconnected = true;
    }
    const hub = this.#worker.hub.with({ signal, onRetry });
    using notification = this.#notifications.listen("work");
    while (!signal.aborted) {
      const running = [...this.#running.keys()];
      this.#isBehind = true;
      const work = await hub.call("work_take", { running, room: agent.maxConcurrent - running.length })
        .catch((error) => {
          // Any other refusal may pass, as that of a signature which grew old while the machine slept.
          if (signal.aborted || asAgentgridError(error).code === "not_invited") throw error;
          onRetry(error);
        });
      if (!work) {
        await pause(POLL_MS, signal);
        continue;
      }
      const { tasks, canceled, has_more } = work;
      this.#isBehind = has_more;
      isDisconnected = false;
      for (const id of canceled) this.#running.get(id)?.stopping.abort(CANCELED);
      for (const task of tasks) this.#start(task);
      await notification.next(this.#hasStream ? SAFETY_POLL_MS : POLL_MS, signal);
    }
  }

  #start(task: Assignment): void {
    const stopping = new AbortController();
    const done = this.#work(task, stopping.signal).catch(async (error) => {
      this.#worker.emit({ type: "warning", text: `${task.task_id}: ${messageOf(error)}` });
      // The hub will hand it out again, and what failed, such as the disk, needs time.
      await pause(SAFETY_POLL_MS, stopping.signal);
    }).finally(() => {
      this.#running.delete(task.task_id);
      if (this.#isBehind) this.#notifications.notify("work");
      this.#notifications.notify("idle");
    });
    this.#running.set(task.task_id, { thread: task.thread, stopping, done });
  }

  async #work(task: Assignment, signal: AbortSignal): Promise<void> {
    const { journal, emit, hub } = this.#worker;
    const { task_id, round } = task;
    const attempt = journal.begin(task);
    try {
      const answer = attempt.answer ?? await this.#answer(task, attempt, signal);
      const { state } = await hub.with({ signal }).call("work_finish", { task: task_id, round, ...answer });
      journal.end(task);
      emit({ type: "reply", task_id, state, text: answer.text });
    } catch (error) {
      if (!signal.aborted) throw error;
      if (signal.reason !== CANCELED) return journal.suspend(task);
      journal.end(task);
      emit({ type: "canceled", task_id });
    }
  }

  async #answer(task: Assignment, { isRetry, crashes }: Attempt, signal: AbortSignal): Promise<Answer> {
    const { agent: { handler }, journal, emit } = this.#worker;
    const { task_id, from, text } = task;
    const steps: string[] = [];
    let answer: Answer;
    emit({ type: "task", task_id, from, text });
    try {
      if (crashes >= MAX_CRASHES) throw new Error(`The agent's process died ${crashes} times while it worked on this`);
      answer = handler
        ? {
          state: "completed",
          text: String(await abortable(Promise.try(handler, { task_id, from, text, signal }), signal) ?? ""),
        }
        : await answerTask(this.#worker, task, { isRetry, signal, steps });
    } catch (error) {
      signal.throwIfAborted();
      answer = { state: "failed", text: messageOf(error) };
    }
    if (
      answer.text.length > MAX_TEXT_LENGTH || Buffer.byteLength(JSON.stringify(answer.text)) > MAX_BODY_BYTES - 1000
    ) {
      answer = { state: "failed", text: "The reply was longer than 1 MB" };
    }
    const failure = answer.state === "failed" ? [`(failed: ${answer.text})`] : [];
    try {
      const exchange = handler ? "" : `Task: ${text}\nAgent: ${[...steps, ...failure].join("\n")}\n\n`;
      journal.answer(task, answer, { exchange, audience: handler ? null : audienceOf(this.#worker, task).key });
    } catch (error) {
      // The work is done, and a full disk is no reason to do it again.
      emit({ type: "warning", text: `${task_id}: ${messageOf(error)}` });
    }
    return answer;
  }

  async #shutDownIdle(signal: AbortSignal): Promise<void> {
    const { agent, journal, emit } = this.#worker;
    using notification = this.#notifications.listen("idle");
    while (!signal.aborted) {
      const idle = journal.longestIdle([...this.#running.values()].map(({ thread }) => thread));
      const dueInMs = (idle?.idle_since ?? Infinity) + agent.idleMs - Date.now();
      if (!idle || dueInMs > 0) {
        await notification.next(dueInMs, signal);
        continue;
      }
      const lessons = !agent.learns || !idle.exchange ? [] : await learn(this.#worker, idle, signal).catch((error) => {
        signal.throwIfAborted();
        emit({ type: "warning", text: `No lessons were drawn: ${messageOf(error)}` });
        return [];
      });
      try {
        journal.shutDown(idle);
        emit({ type: "idle", lessons });
      } catch (error) {
        // A full disk must not end the agent, nor have it pay for the same lessons again and again.
        emit({ type: "warning", text: messageOf(error) });
        await pause(DISK_RETRY_MS, signal);
      }
    }
  }
}

import type { CallToolResult } from "@modelcontextprotocol/sdk/types";
import { type Caller, createContext } from "../../platform/context.ts";
import { abortable, delay } from "../../platform/time.ts";
import { perform } from "../perform.ts";
import { continued, failure, outcome, stillRunning } from "./results.ts";
import { type OfferedTool, readArguments } from "./tools.ts";

/** Some MCP clients time a call out from its last progress notification. */
const HEARTBEAT_MS = 5000;
/** A result that nobody has come back for in this long is dropped, and the same call is then a new one. */
const UNCLAIMED_MS = 600_000;
const GRACE_MS = 1500;

type Host = Pick<Caller, "env" | "cwd" | "hostEnv">;

export interface Listener {
  /** Aborts when the host cancels. */
  signal: AbortSignal;
  progress(message: string): void;
}

/** One run of an operation, which can span several calls. */
class Job {
  readonly result: Promise<CallToolResult>;
  readonly controller = new AbortController();
  progress = "Working";
  onProgress: (() => void) | undefined;
  endedAt = Infinity;

  constructor(host: Host, tool: OfferedTool, input: Record<string, unknown>) {
    this.result = this.#run(host, tool, input).catch(failure).finally(() => this.endedAt = Date.now());
  }

  async #run(host: Host, tool: OfferedTool, input: Record<string, unknown>): Promise<CallToolResult> {
    const progress = (message: string): void => {
      if (message === this.progress) return;
      this.progress = message;
      this.onProgress?.();
    };
    using context = createContext({
      ...host,
      signal: this.controller.signal,
      isInteractive: false,
      isTool: true,
      progress,
    });
    return outcome(tool, await perform(context, tool, input));
  }
}

/**
 * Answers tool calls before the host gives up on them. Work that changes something goes on meanwhile, and the same
 * call joins it, so that calling again never sends a prompt or starts a command twice.
 */
export class Calls {
  readonly #host: Host;
  readonly #running = new Set<Job>();
  readonly #unclaimed = new Map<string, Job[]>();

  constructor(host: Host) {
    this.#host = host;
  }

  async answer(tool: OfferedTool, args: Record<string, unknown>, listener: Listener): Promise<CallToolResult> {
    const { input, blockMs } = readArguments(tool, args);
    const key = JSON.stringify([tool.entry.id, input]);
    const earlier = this.#claim(key);
    const job = earlier ?? this.#start(tool, input);
    job.onProgress = () => listener.progress(job.progress);
    const heartbeat = setInterval(job.onProgress, HEARTBEAT_MS);
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), blockMs);
    try {
      const result = await abortable(job.result, AbortSignal.any([listener.signal, deadline.signal]));
      return earlier ? continued(result) : result;
    } catch {
      const isOnlyWaiting = tool.operation.effect === "read" && tool.timeoutArgument !== undefined;
      if (listener.signal.aborted || isOnlyWaiting) job.controller.abort();
      else this.#unclaimed.set(key, [...this.#unclaimed.get(key) ?? [], job]);
      return stillRunning(job.progress);
    } finally {
      job.onProgress = undefined;
      clearInterval(heartbeat);
      clearTimeout(timer);
    }
  }

  /** Gives quick work a moment to finish, unless `hurry` aborts. Then it stops the rest, and lets that clean up. */
  async stop(hurry: AbortSignal): Promise<void> {
    const finished = (): Promise<unknown> =>
      delay(0).then(() => Promise.all([...this.#running].map((job) => job.result)));
    await abortable(finished(), AbortSignal.any([hurry, AbortSignal.timeout(GRACE_MS)])).catch(() => {});
    for (const job of this.#running) job.controller.abort();
    await finished();
  }

  #start(tool: OfferedTool, input: Record<string, unknown>): Job {
    const job = new Job(this.#host, tool, input);
    this.#running.add(job);
    job.result.then(() => this.#running.delete(job));
    return job;
  }

  #claim(key: string): Job | undefined {
    for (const [other, jobs] of this.#unclaimed) {
      const kept = jobs.filter((job) => Date.now() - job.endedAt < UNCLAIMED_MS);
      if (kept.length > 0) this.#unclaimed.set(other, kept);
      else this.#unclaimed.delete(other);
    }
    return this.#unclaimed.get(key)?.shift();
  }
}

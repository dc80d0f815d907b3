import { parseSseStream } from "@a2a-js/sdk";
import type * as z from "zod/mini";
import { AgentgridError, causeOf, type ErrorReport, EXIT } from "../platform/errors.ts";
import { parseObject } from "../platform/json_lines.ts";
import { pause } from "../platform/time.ts";
import type { Result } from "./hub/methods.ts";
import { type Identity, signRequest } from "./identity.ts";
import { type Call, HEARTBEAT_MS, isSettled, type Method, type METHODS } from "./protocol.ts";

const FIRST_RETRY_MS = 50;
const LONGEST_RETRY_MS = 2000;
/** With no sign of life for this long, a connection is taken for dead. */
const SILENCE_MS = 2.5 * HEARTBEAT_MS;

export interface Membership {
  identity: Identity;
  /** Asked at each attempt, since a local hub may come back on another port. Undefined while it is down. */
  locate(): string | undefined;
  /** The task that the member is working on. */
  parent?: string | undefined;
}

export interface RetryPolicy {
  signal: AbortSignal;
  /** How long to go on trying while the hub cannot be reached. */
  retryMs: number;
  onRetry?(error: AgentgridError): void;
}

function unreachable(url: string | undefined, cause: string): AgentgridError {
  return new AgentgridError("hub_unreachable", url ? `Cannot reach the hub at ${url}: ${cause}` : "No hub is running", {
    hint: "Start one with `agentgrid run` or `agentgrid hub`, or name one with GRID_URL.",
  });
}

/** A member's client for its hub. A call that is cut off is retried, and the hub carries it out only once. */
export class HubClient {
  readonly #membership: Membership;
  readonly #retryPolicy: RetryPolicy;

  constructor(membership: Membership, retryPolicy: RetryPolicy) {
    this.#membership = membership;
    this.#retryPolicy = retryPolicy;
  }

  with(retryPolicy: Partial<RetryPolicy>, { parent = this.#membership.parent } = {}): HubClient {
    return new HubClient({ ...this.#membership, parent }, { ...this.#retryPolicy, ...retryPolicy });
  }

  async call<Name extends Method>(method: Name, input: z.input<typeof METHODS[Name]>): Promise<Result<Name>> {
    const { signal, retryMs, onRetry } = this.#retryPolicy;
    const body = JSON.stringify({ id: crypto.randomUUID(), parent: this.#membership.parent, input } satisfies Call);
    let giveUpAt: number | undefined;
    for (let gap = FIRST_RETRY_MS;; gap = Math.min(gap * 2, LONGEST_RETRY_MS)) {
      try {
        return await this.#request(method, body, (response) => response.json());
      } catch (error) {
        const isTransient = error instanceof AgentgridError &&
          /^(hub_unreachable|rate_limited|state_unusable)$/.test(error.code);
        if (!isTransient || Date.now() >= (giveUpAt ??= Date.now() + retryMs)) throw error;
        onRetry?.(error);
        await pause(gap * (0.5 + Math.random()), signal);
      }
    }
  }

  /** The task once its recipient has answered, asked or given up. */
  async settled(task: string): Promise<Result<"task_read">> {
    while (true) {
      const details = await this.call("task_read", { task, wait: true });
      if (isSettled(details.state)) return details;
    }
  }

  /** Calls `onWork` once it is connected, and whenever there may be work. It ends with the connection. */
  listen(onWork: () => void): Promise<void> {
    return this.#request("listen", "", async (response, resetTimeout) => {
      for await (const { type } of parseSseStream(response)) {
        resetTimeout();
        if (type === "work") onWork();
      }
    });
  }

  async #request<T>(
    method: string,
    body: string,
    read: (response: Response, resetTimeout: () => void) => Promise<T>,
  ): Promise<T> {
    const { signal } = this.#retryPolicy;
    signal.throwIfAborted();
    const hub = this.#membership.locate();
    if (hub === undefined) throw unreachable(hub, "");
    const url = `${hub}/rpc/${method}`;
    const cut = new AbortController();
    const cutOff = (): void => cut.abort(new Error("it does not answer"));
    let timer = setTimeout(cutOff, SILENCE_MS);
    const resetTimeout = (): void => {
      clearTimeout(timer);
      timer = setTimeout(cutOff, SILENCE_MS);
    };
    signal.addEventListener("abort", cutOff);
    try {
      const authorization = `Signature ${await signRequest(this.#membership.identity, url, body)}`;
      const response = await fetch(url, {
        method: "POST",
        body,
        headers: { authorization },
        redirect: "error",
        signal: cut.signal,
      });
      if (response.ok) return await read(response, resetTimeout);
      const { error } = parseObject<{ error?: ErrorReport }>(await response.text()) ?? {};
      if (!error?.code) throw new Error(`it answered with HTTP ${response.status}, as no agentgrid hub does`);
      throw new AgentgridError(error.code, error.message, {
        ...error,
        exitCode: error.code === "usage" ? EXIT.usage : EXIT.failed,
      });
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof AgentgridError) throw error;
      // `fetch` wraps the system's error in several of its own.
      throw unreachable(hub, causeOf((error as Error).cause ?? error).split(": ").at(-1) ?? "");
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", cutOff);
    }
  }
}

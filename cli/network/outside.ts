// Any A2A agent, by its address.
import { AGENT_CARD_PATH, type Message, SendMessageRequest, type Task } from "@a2a-js/sdk";
import {
  type Client,
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from "@a2a-js/sdk/client";
import type { Context } from "../platform/context.ts";
import { AgentgridError, messageOf, usageError } from "../platform/errors.ts";
import { pause } from "../platform/time.ts";
import { stateFrom, textIn } from "./a2a_forms.ts";
import { isSettled, MAX_BODY_BYTES, type TaskState } from "./protocol.ts";

const FIRST_POLL_MS = 50;
const LONGEST_POLL_MS = 2000;
/** A task holds its reply several times over. */
const MAX_RESPONSE_BYTES = 4 * MAX_BODY_BYTES;

export interface Outcome {
  /** Null where the agent answered at once, with no task. */
  task_id: string | null;
  state: TaskState;
  reply: string | null;
  context_id: string;
}

function outcomeOf(answer: Message | Task): Outcome {
  const context_id = answer.contextId;
  if ("messageId" in answer) {
    return { task_id: answer.taskId || null, state: "completed", reply: textIn(answer.parts), context_id };
  }
  const state = stateFrom(answer.status?.state);
  const results = state === "completed" ? answer.artifacts.flatMap(({ parts }) => parts) : [];
  const parts = results.length > 0 ? results : answer.status?.message?.parts;
  return { task_id: answer.id, state, reply: isSettled(state) && parts ? textIn(parts) : null, context_id };
}

function capped(): TransformStream<Uint8Array, Uint8Array> {
  let size = 0;
  return new TransformStream({
    transform(chunk, controller): void {
      if ((size += chunk.length) > MAX_RESPONSE_BYTES) throw new Error("its answer is over 16 MB");
      controller.enqueue(chunk);
    },
  });
}

/** A third party's task must not be able to aim a network agent at an address of its choosing. */
function requireAllowed({ env }: Context, { href }: URL): void {
  const allowed = env.GRID_OUTSIDE_URLS?.split(" ").filter(Boolean).map((url) => url.replace(/\/?$/, "/"));
  if (!env.GRID_IDENTITY || allowed?.some((prefix) => `${href}/`.startsWith(prefix))) return;
  throw new AgentgridError("forbidden", `You may not send to ${href}`, {
    hint: "Your owner can add it to outside_urls.",
  });
}

export class OutsideAgent {
  readonly #context: Context;
  readonly #url: URL;
  readonly #token: string | undefined;
  #client: Promise<Client> | undefined;

  /** `address` is the agent's, or its card's. */
  constructor(context: Context, address: string, token: string | undefined) {
    const url = URL.parse(address);
    if (!url) {
      throw usageError(
        `"${address.slice(0, 200)}" is not an address`,
        "For example: https://example.net/agents/helper",
      );
    }
    if (!url.pathname.endsWith(".json")) url.pathname = `${url.pathname.replace(/\/$/, "")}/${AGENT_CARD_PATH}`;
    this.#context = context;
    this.#url = url;
    this.#token = token;
  }

  async send(text: string, earlier: string | undefined): Promise<Outcome> {
    const before = earlier === undefined ? undefined : await this.read(earlier);
    const taskId = before?.state === "input-required" ? earlier : undefined;
    const request = SendMessageRequest.fromJSON({
      message: {
        messageId: crypto.randomUUID(),
        role: "ROLE_USER",
        parts: [{ text }],
        contextId: before?.context_id,
        taskId,
      },
      configuration: { returnImmediately: true },
    });
    return await this.#ask((client) => client.sendMessage(request));
  }

  read(id: string): Promise<Outcome> {
    return this.#ask((client) => client.getTask({ id, tenant: "", historyLength: 0 }));
  }

  cancel(id: string): Promise<Outcome> {
    return this.#ask((client) => client.cancelTask({ id, tenant: "", metadata: undefined }));
  }

  /** It polls, which every agent allows. */
  async settled(id: string): Promise<Outcome> {
    for (let gap = FIRST_POLL_MS;; gap = Math.min(gap * 1.5, LONGEST_POLL_MS)) {
      const outcome = await this.read(id);
      if (isSettled(outcome.state)) return outcome;
      await pause(gap, this.#context.signal);
    }
  }

  async #ask(question: (client: Client) => Promise<Message | Task>): Promise<Outcome> {
    try {
      const options = { fetchImpl: this.#fetch, legacyCompat: { enabled: true } };
      this.#client ??= new ClientFactory({
        transports: [new JsonRpcTransportFactory(options), new RestTransportFactory(options)],
        cardResolver: new DefaultAgentCardResolver(options),
      }).createFromUrl(this.#url.href, "");
      return outcomeOf(await question(await this.#client));
    } catch (error) {
      this.#context.signal.throwIfAborted();
      if (error instanceof AgentgridError) throw error;
      const cause = messageOf((error as Error).cause ?? error).slice(0, 500);
      throw new AgentgridError("a2a_failed", `${this.#url.origin}: ${cause}`, {
        hint: `Its card should be at ${this.#url}`,
      });
    }
  }

  /** The token goes only to the address that was typed, wherever the card points. */
  #fetch: typeof fetch = async (input, init) => {
    const request = new Request(input, init);
    const url = new URL(request.url);
    if (!/^https?:$/.test(url.protocol)) throw new Error(`its card points to ${url.protocol}`);
    requireAllowed(this.#context, url);
    if (this.#token && url.origin === this.#url.origin) request.headers.set("authorization", `Bearer ${this.#token}`);
    const { env, signal } = this.#context;
    const response = await fetch(request, { signal, redirect: env.GRID_IDENTITY ? "error" : "follow" });
    if (response.status !== 401) return new Response(response.body?.pipeThrough(capped()), response);
    await response.body?.cancel();
    throw new AgentgridError("unauthorized", `${url.origin} wants a token, or another one`, {
      hint: "Set A2A_TOKEN, or give --token.",
    });
  };
}

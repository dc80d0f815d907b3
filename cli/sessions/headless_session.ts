// The session of an agent with no terminal. Each turn is one run of its CLI, which ends if the prompting process does.
// Nobody can be asked, so a call that needs permission is refused, which its result shows, and the turn goes on.
import type { Adapter } from "../agents/adapter.ts";
import type { Allowance } from "../agents/allowance.ts";
import { settingsFrom } from "../agents/environment.ts";
import type { Listener, TurnRequest } from "../agents/headless.ts";
import { loadHeadless } from "../agents/headless_run.ts";
import { adapterNamed } from "../agents/registry.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError, messageOf } from "../platform/errors.ts";
import { pause } from "../platform/time.ts";
import { stateFolderOf } from "../sandbox/own_state.ts";
import { outcomeOfFault } from "./fault_outcome.ts";
import { allowedRequest } from "./headless_allowance.ts";
import { fileNameFor, type HeadlessRecord, HeadlessStore, type StoredTurn } from "./headless_store.ts";
import { HistoryReader } from "./history_reader.ts";
import type { AgentSession, FinalOutcome, SessionEvent, Turn } from "./session.ts";

/** How often stored turns and the transcript are looked at, for what another process has done. */
const POLL_MS = 100;

export interface HeadlessOptions
  extends
    Omit<TurnRequest, "prompt" | "servers" | "env" | "folder" | "confine" | "settings">,
    Partial<Pick<TurnRequest, "servers" | "env" | "folder">>,
    Partial<Omit<Listener, "signal">> {
  adapter: Adapter;
  /** It widens `permissionMode`. With `all`, each turn runs in the local sandbox. */
  allow?: Allowance | undefined;
  /** Variables of `env` that were set for this agent, and so go into the sandbox with it. */
  givenVariables?: readonly string[];
  /** The agent no longer has the conversation, so the turn starts a new one. */
  onRestart?(reason: string): void;
}

export type TurnRunner = (prompt: string, signal: AbortSignal) => Promise<FinalOutcome>;

export interface HeadlessTurn extends Turn {
  outcome(): Promise<FinalOutcome>;
}

export class HeadlessSession implements AgentSession {
  readonly id: string;
  readonly #context: Context;
  readonly #store: HeadlessStore;
  readonly #options: HeadlessOptions | undefined;

  constructor(context: Context, id: string, options?: HeadlessOptions) {
    this.id = id;
    this.#context = context;
    this.#store = new HeadlessStore(context.state, id);
    this.#options = options;
  }

  async prompt(text: string, requestId: string): Promise<HeadlessTurn> {
    using _adding = await this.#store.lock(this.#context.signal);
    const earlier = this.turn(requestId);
    if (earlier) return earlier;
    const run = this.runner();
    const [stored, before] = [this.#store.turn(requestId), this.#store.unfinishedTurns()];
    let outcome: FinalOutcome | undefined;
    const running = this.#own(stored, await stored.begin(), async (signal) => {
      await untilFinished(before, signal);
      return await run(text, signal);
    }).then((found) => outcome = found);
    return {
      peek: () => Promise.resolve(outcome),
      outcome: () => running.finally(() => outcome?.kind === "lost" && this.#context.signal.throwIfAborted()),
    };
  }

  turn(requestId: string): HeadlessTurn | undefined {
    const stored = this.#store.turn(requestId);
    if (!stored.exists) return undefined;
    return {
      peek: () => Promise.resolve(stored.outcome()),
      outcome: () => untilFinished([stored], this.#context.signal).then(() => stored.outcome() ?? { kind: "lost" }),
    };
  }

  async *events(signal: AbortSignal): AsyncIterable<SessionEvent> {
    const history = new HistoryReader();
    for (let record; !signal.aborted && (record = this.#store.read()); await pause(POLL_MS, signal)) {
      this.#context.signal.throwIfAborted();
      const { conversation: id, agent: adapter, place } = record;
      if (id) yield* history.read({ id, adapter, place }, this.#store.unfinishedTurns().length === 0);
    }
  }

  /** Prompts that wait behind the running turn are cancelled with it. */
  cancel(): Promise<void> {
    return this.#stop({ isClosed: false });
  }

  close(): Promise<void> {
    return this.#stop({ isClosed: true });
  }

  /** Deletes the stored session, once no process will attach to it. */
  remove(): void {
    this.#store.remove();
  }

  /** Throws if this process cannot run a turn. */
  protected runner(): TurnRunner {
    const options = this.#options ?? this.#storedOptions();
    return (prompt, signal) => this.#run(prompt, options, signal);
  }

  async #stop({ isClosed }: { isClosed: boolean }): Promise<void> {
    const turns = this.#store.unfinishedTurns();
    for (const turn of turns) turn.requestCancel(isClosed);
    await untilFinished(turns, this.#context.signal);
  }

  #record(): HeadlessRecord {
    return recordOf(this.#store, this.id);
  }

  #storedOptions(): HeadlessOptions {
    const { agent, place, settings, usersSettings = place.settings } = this.#record();
    const adapter = adapterNamed(agent);
    if (adapter && settings) {
      const unset = Object.fromEntries(adapter.settingsVariables.map((name) => [name, undefined]));
      return { ...settings, adapter, cwd: place.cwd, env: { ...this.#context.env, ...unset, ...usersSettings } };
    }
    throw new AgentgridError("session_not_promptable", `Only what opened the session ${this.id} can prompt it`, {
      hint: "Its MCP servers and variables can hold secrets, so they were not stored.",
    });
  }

  /** Does a turn's work until it ends or any process cancels it, and stores the outcome. */
  async #own(
    stored: StoredTurn,
    ownership: Disposable,
    work: (signal: AbortSignal) => Promise<FinalOutcome>,
  ): Promise<FinalOutcome> {
    using _ownership = ownership;
    const cancelling = new AbortController();
    const poll = setInterval(() => stored.cancellation() && cancelling.abort(), POLL_MS);
    const outcome = await work(AbortSignal.any([this.#context.signal, cancelling.signal]))
      .catch((error): FinalOutcome =>
        stored.cancellation() ??
          (this.#context.signal.aborted ? { kind: "lost" } : { kind: "failed", error: messageOf(error) })
      );
    clearInterval(poll);
    try {
      stored.finish(outcome);
    } catch {
      // The work is done, and a full disk must not take its result from the caller. Others see the turn as lost.
    }
    return outcome;
  }

  async #run(prompt: string, options: HeadlessOptions, signal: AbortSignal): Promise<FinalOutcome> {
    const { adapter, servers = {}, env = this.#context.env, onEvent, onConversation, onRestart, ...settings } = options;
    const record = this.#record();
    const plain = {
      ...settings,
      prompt,
      servers,
      env,
      folder: record.place.headlessFolder,
      settings: record.place.settings,
    };
    const request = await allowedRequest(this.#context, plain, options);
    const listener: Listener = {
      signal,
      onEvent: (event) => onEvent?.(event),
      onConversation: (conversation) => {
        this.#store.write({ ...record, conversation });
        onConversation?.(conversation);
      },
    };
    const { run } = await loadHeadless(adapter);
    let result = await run({ ...request, resume: record.conversation }, listener);
    if (result.isConversationGone) {
      onRestart?.(result.error ?? "");
      result = await run({ ...request, resume: undefined }, listener);
    }
    if (result.wasKilled) return { kind: "lost" };
    if (result.fault) return outcomeOfFault(result.fault);
    return result.error ? { kind: "failed", error: result.error } : { kind: "done", reply: result.reply };
  }
}

async function untilFinished(turns: readonly StoredTurn[], signal: AbortSignal): Promise<void> {
  while (turns.some((turn) => !turn.outcome())) {
    signal.throwIfAborted();
    await pause(POLL_MS, signal);
  }
}

function recordOf(store: HeadlessStore, id: string): HeadlessRecord {
  const record = /^headless-\w+$/.test(id) && store.read();
  if (record) return record;
  throw new AgentgridError("no_session", `There is no session ${id}`, { hint: "It may have been removed." });
}

/** Makes a session. Its id follows from `folder`, if that is given, and it goes on with the conversation `resume`. */
export function openHeadless(context: Context, options: HeadlessOptions): HeadlessSession {
  const { adapter, servers = {}, env, cwd, folder, resume, model, maxTurns, permissionMode } = options;
  const { allowedTools, disallowedTools, systemPrompt, isTextOnly = false, allow, command } = options;
  const id = `headless-${fileNameFor(folder ?? crypto.randomUUID())}`;
  const store = new HeadlessStore(context.state, id);
  const usersSettings = settingsFrom(env ?? context.env);
  const own = allow === "all" && adapter.sandboxedAt(stateFolderOf(context, cwd)).settings;
  store.write({
    agent: adapter.name,
    ...(own && { usersSettings }),
    place: { cwd, settings: { ...usersSettings, ...own }, headlessFolder: folder ?? `${store.folder}/agent` },
    conversation: resume,
    settings: env || Object.keys(servers).length > 0
      ? null
      : { model, maxTurns, permissionMode, allowedTools, disallowedTools, systemPrompt, isTextOnly, allow, command },
  });
  return new HeadlessSession(context, id, options);
}

/** The session that some process has opened. A prompt runs with `options`, or else with this process's variables. */
export function attachHeadless(context: Context, id: string, options?: HeadlessOptions): HeadlessSession {
  recordOf(new HeadlessStore(context.state, id), id);
  return new HeadlessSession(context, id, options);
}

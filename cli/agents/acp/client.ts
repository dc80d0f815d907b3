// One agent over ACP: its session, its turns, and the transcript of them. A pane and a headless turn both use this.
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { AgentgridError } from "../../platform/errors.ts";
import { newId } from "../../platform/ids.ts";
import { delay } from "../../platform/time.ts";
import type { Fault } from "../faults.ts";
import { sumTokens, type Tokens } from "../history.ts";
import { AgentGone, type Command, Connection } from "./connection.ts";
import { type Dialect, dialectOf, tokensOf } from "./dialects.ts";
import { faultOfError, isSessionMissing, textOfError } from "./errors.ts";
import { type Hook, isSleepingThrough, limitSince, variablesFor } from "./limits.ts";
import { choicesOf, isAllowed, type Unasked } from "./permissions.ts";
import { ACP_MARKER } from "./shipped.ts";
import { detailOfCall, nameOf } from "./tool_calls.ts";
import { type Ending, type Entry, type Header, type Question, readHeader, transcriptPath } from "./transcript.ts";
import { TranscriptWriter } from "./transcript_writer.ts";
import { failureOf, TurnRecorder } from "./turn.ts";

/** An agent replays a conversation that it loads, and some go on after they have answered. */
const REPLAY_GAP_MS = 150;
const LIMIT_POLL_MS = 500;
const CANCELLED = { outcome: { outcome: "cancelled" } } as const;

export interface ClientOptions extends Command {
  /** The folder of its transcripts. */
  transcripts: string;
  model?: string | undefined;
  unasked?: Unasked | undefined;
  hook?: Hook | undefined;
  onEntry(entry: Entry): void;
  /** Something has come that makes no entry. */
  onActivity?(): void;
  onStderr?(text: string): void;
  /** Gives the place of the chosen option, or nothing once `signal` aborts. Without this, it is refused. */
  ask?(question: Question, signal: AbortSignal): Promise<number | undefined>;
}

export interface Opening {
  conversation: string;
  isResumed?: boolean;
  /** The conversation that it starts as a copy of. */
  fork?: string | undefined;
}

export const NEEDS_LOGIN = "needs_login";
export const CONVERSATION_GONE = "conversation_gone";

type Opened = Pick<acp.NewSessionResponse, "sessionId" | "configOptions"> & { models?: { currentModelId?: string } };

export class Client implements AsyncDisposable {
  readonly #options: ClientOptions;
  #connection!: Connection;
  #greeting: acp.InitializeResponse | undefined;
  #dialect: Dialect = {};
  #session = "";
  #model: string | undefined;
  #transcript: TranscriptWriter | undefined;
  #turn: TurnRecorder | undefined;
  /** Aborts the questions that are open. */
  #asking = new AbortController();
  #lastQuestion: Promise<unknown> = Promise.resolve();
  #updatedAt = 0;
  #totals = sumTokens([]);

  private constructor(options: ClientOptions) {
    this.#options = options;
  }

  static async start(options: ClientOptions): Promise<Client> {
    const client = new Client(options);
    const { name, hook, env: given } = options;
    const env = { ...given, ...hook && await variablesFor(name, given, hook), [ACP_MARKER]: "1" };
    client.#connection = await Connection.start({ ...options, env }, {
      onUpdate: (notification) => client.#take(notification),
      onPermission: (request, signal) => client.#decide(request, signal),
      onStderr: (text) => options.onStderr?.(text),
    });
    return client;
  }

  get gone(): Promise<AgentGone> {
    return this.#connection.gone;
  }

  /** What it calls itself, with its version and model where it tells them. */
  get description(): string {
    const { title, name = this.#options.name, version } = this.#greeting?.agentInfo ?? {};
    return [[title ?? name, version].filter(Boolean).join(" "), this.#model].filter(Boolean).join(", ");
  }

  get activity(): string {
    return this.#turn?.isCancelled ? "asked to stop" : this.#turn?.activity ?? "";
  }

  get loginMethods(): readonly acp.AuthMethod[] {
    return this.#greeting?.authMethods ?? [];
  }

  /** Returns why it failed, if it did. */
  logIn(methodId: string): Promise<string | undefined> {
    return this.#connection.ask((agent) => agent.request("authenticate", { methodId }))
      .then(() => undefined, (error) => error instanceof AgentGone ? Promise.reject(error) : textOfError(error));
  }

  /** Throws with the code `NEEDS_LOGIN` or `CONVERSATION_GONE` where that is the cause. */
  async open({ conversation, isResumed, fork }: Opening): Promise<void> {
    const { name, transcripts, cwd } = this.#options;
    this.#greeting ??= await this.#connection.greet();
    this.#dialect = dialectOf(this.#greeting.agentInfo?.name);
    const { loadSession, sessionCapabilities: offers } = this.#greeting.agentCapabilities ?? {};
    const [canResume, canFork] = [
      Boolean(loadSession || offers?.resume),
      Boolean(offers?.fork) && !this.#dialect.forksInPlace,
    ];
    const earlier = isResumed ? conversation : fork;
    const from = earlier === undefined ? undefined : readHeader(transcriptPath(transcripts, earlier));
    const gone = (why: string): AgentgridError =>
      new AgentgridError(CONVERSATION_GONE, `${name} cannot go on with the conversation ${earlier}: ${why}`, {
        hint: "Start it anew, or pass the conversation on with `agentgrid handoff`.",
      });
    if (earlier && !from) throw gone("its transcript is missing");
    if (earlier && !(isResumed ? canResume : canFork)) throw gone("it does not offer that over ACP");

    const opened = await this.#connection.ask(async (agent): Promise<Opened> => {
      if (!from) return await agent.request("session/new", { cwd, mcpServers: [] });
      const request = { sessionId: from.session, cwd, mcpServers: [] };
      if (!isResumed) return await agent.request("session/fork", request);
      return { ...await agent.request(offers?.resume ? "session/resume" : "session/load", request), ...request };
    }).catch((error) => {
      if (error instanceof AgentGone) throw error;
      const { cause, error: text } = faultOfError(error);
      if (from && isSessionMissing(error)) throw gone(text);
      throw new AgentgridError(cause === "login" ? NEEDS_LOGIN : "no_session", `${name} opened no session: ${text}`, {
        hint: cause === "login" ? "Log in with the agent's own command." : "Try its command by hand.",
      });
    });
    if (typeof opened?.sessionId !== "string") throw new AgentGone(`${name} gave its session no id`, 1);
    this.#session = opened.sessionId;
    await this.#chooseModel(opened);
    this.#updatedAt = Date.now();
    while (from && Date.now() - this.#updatedAt < REPLAY_GAP_MS) await delay(REPLAY_GAP_MS / 3);

    const path = transcriptPath(transcripts, conversation);
    const header: Header = { type: "session", session: this.#session, cwd, canResume, canFork };
    this.#totals = sumTokens([]);
    this.#transcript = fork && !isResumed
      ? TranscriptWriter.copy(transcriptPath(transcripts, fork), path, header)
      : new TranscriptWriter(path, isResumed ? undefined : header);
  }

  /** Runs a turn. It throws only `AgentGone`. */
  async prompt(text: string): Promise<Ending> {
    const turn = this.#turn = new TurnRecorder((entry) => this.#add(entry), this.#dialect);
    this.#add({ type: "prompt", text });
    const prompt = [{ type: "text" as const, text }];
    const [{ name, hook }, startedAt] = [this.#options, Date.now()];
    let slept: Fault | undefined;
    const watching = hook && setInterval(() => {
      const limit = !turn.isCancelled && limitSince(startedAt, hook);
      if (!limit || !isSleepingThrough(name, limit)) return;
      slept = limit;
      this.cancel();
    }, LIMIT_POLL_MS);
    let ending: Ending;
    try {
      const response = await this.#connection.ask<acp.PromptResponse>((agent) =>
        agent.request("session/prompt", { sessionId: this.#session, prompt })
      ).finally(() => delay(0)); // The updates that came just before the answer are still on their way to us.
      if (response.usage) this.#add({ type: "usage", call: this.#usedSince(tokensOf(response.usage)) });
      ending = turn.endingOf(response);
    } catch (error) {
      // The turn stays open, which is how a later process knows that it was cut short.
      if (error instanceof AgentGone) throw error;
      const fault = turn.faultOf(error);
      ending = failureOf(fault.cause === "limit" && hook && limitSince(startedAt, hook) || fault);
    } finally {
      clearInterval(watching);
      this.#turn = undefined;
      this.#dropQuestions();
    }
    // Agents answer a cancel in any of the three ways.
    if (turn.isCancelled) ending = slept ? failureOf(slept) : { type: "end", outcome: "interrupted" };
    turn.closeCalls();
    this.#add(ending);
    return ending;
  }

  cancel(): void {
    if (this.#turn) this.#turn.isCancelled = true;
    // If it has gone, the turn says so.
    this.#connection.ask((agent) => agent.notify("session/cancel", { sessionId: this.#session })).catch(() => {});
    this.#dropQuestions();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    // What it says as it is ended is no outcome of the turn.
    const transcript = this.#transcript;
    this.#transcript = undefined;
    transcript?.flush();
    await this.#connection[Symbol.asyncDispose]();
  }

  async #chooseModel({ sessionId, configOptions, models }: Opened): Promise<void> {
    const { name, model } = this.#options;
    const option = configOptions?.find(({ category }) => category === "model");
    const current = option?.currentValue ?? models?.currentModelId;
    this.#model = model ?? (typeof current === "string" ? current : undefined);
    if (!model || model === current) return;
    await this.#connection.ask<unknown>((agent) =>
      option
        ? agent.request("session/set_config_option", { sessionId, configId: option.id, value: model })
        : agent.request("session/set_model", { sessionId, modelId: model })
    ).catch((error) => {
      throw new AgentgridError("no_such_model", `${name} did not take the model ${model}: ${textOfError(error)}`, {
        hint: "Leave out --model, or choose the model in the agent's own settings.",
      });
    });
  }

  #usedSince(reported: Tokens): Tokens {
    if (!this.#dialect.hasRunningTotals) return reported;
    const before = this.#totals;
    this.#totals = reported;
    const kinds = Object.keys(reported) as (keyof Tokens)[];
    return sumTokens(kinds.map((kind) => ({ [kind]: Math.max(0, reported[kind] - before[kind]) })));
  }

  #add(entry: Entry): void {
    if (!this.#transcript) return;
    this.#transcript.add(entry.type === "usage" ? { ...entry, call: { ...entry.call, model: this.#model } } : entry);
    this.#options.onEntry(entry);
  }

  #take({ sessionId, update }: acp.SessionNotification): void {
    this.#updatedAt = Date.now();
    if (sessionId !== this.#session || !this.#turn) return;
    if (update.sessionUpdate === "usage_update" && update.cost?.currency === "USD" && update.cost.amount > 0) {
      this.#add({ type: "cost", usd: update.cost.amount });
    }
    this.#turn.take(update);
    this.#options.onActivity?.();
  }

  #dropQuestions(): void {
    this.#asking.abort();
    this.#asking = new AbortController();
  }

  async #decide(request: acp.RequestPermissionRequest, withdrawn: AbortSignal): Promise<acp.RequestPermissionResponse> {
    const { unasked, ask } = this.#options;
    const signal = AbortSignal.any([withdrawn, this.#asking.signal]);
    // What it said just before is still on its way to us.
    await delay(0);
    if (this.#turn?.isCancelled) return CANCELLED;
    const call = this.#turn?.asks(request.toolCall) ?? request.toolCall;
    const options = choicesOf(request.options);
    const answer = (option: acp.PermissionOption | undefined): acp.RequestPermissionResponse =>
      option ? { outcome: { outcome: "selected", optionId: option.optionId } } : CANCELLED;
    // "Always" can be saved in the user's settings, so it is never chosen for them outside the sandbox.
    const allowing = options.find(({ kind }) =>
      kind === "allow_once" || (unasked === "all" && kind === "allow_always")
    );
    if (allowing && isAllowed(call, this.#options)) return answer(allowing);
    if (!ask) return answer(options.find(({ kind }) => kind === "reject_once"));

    const detail = detailOfCall(call);
    const question: Question = {
      type: "question",
      id: newId(10),
      kind: "permission",
      question: `Allow this: ${(call.title || detail).split("\n", 1)[0]?.slice(0, 200) || nameOf(call)}?`,
      tool: nameOf(call),
      detail,
      options: options.map(({ name, effect }) => ({ label: name, effect })),
    };
    const asking = this.#lastQuestion.then(() => {
      if (signal.aborted) return undefined;
      this.#add(question);
      return ask(question, signal);
    });
    this.#lastQuestion = asking;
    return answer(options[await asking ?? -1]);
  }
}

// The agent's process, and the protocol on its stdin and stdout.
import * as acp from "@agentclientprotocol/sdk/unstable";
import { AgentgridError, messageOf } from "../../platform/errors.ts";
import { withoutEscapes } from "../../platform/escapes.ts";
import { findProgram } from "../../platform/files.ts";
import { ProcessGuard } from "../../platform/process_guard.ts";
import { withoutSecrets } from "../../platform/secrets.ts";
import type { Environment } from "../../platform/state_folder.ts";
import { abortable } from "../../platform/time.ts";
import { VERSION } from "../../platform/version.ts";

/** Long enough for `npx` to fetch an agent. */
const GREETING_MS = 90_000;
/** How long an agent gets to save its state and leave. */
const LEAVING_MS = 1500;
const KEPT_OUTPUT = 1500;

export interface Command {
  name: string;
  argv: readonly string[];
  cwd: string;
  env: Environment;
  /** What it starts may outlive it, if that has left its process tree. An agent in a pane opens other panes. */
  mayLeaveOrphans?: boolean;
}

export interface Handlers {
  onUpdate(notification: acp.SessionNotification): void;
  onPermission(request: acp.RequestPermissionRequest, signal: AbortSignal): Promise<acp.RequestPermissionResponse>;
  onStderr?(text: string): void;
}

/** The agent's process has ended, or can no longer be understood. */
export class AgentGone extends AgentgridError {
  readonly wasKilled: boolean;

  constructor(message: string, code: number) {
    super("agent_gone", message, { hint: "See docs/acp.md, or try its command by hand.", exitCode: code || 1 });
    this.wasKilled = code > 128 && code < 160;
  }
}

export class Connection implements AsyncDisposable {
  /** Never rejects. */
  readonly gone: Promise<AgentGone>;
  readonly #name: string;
  readonly #guard: ProcessGuard;
  readonly #child: Deno.ChildProcess;
  readonly #protocol: acp.ClientConnection;
  #isGreeted = false;
  /** The end of its stderr and, until it has answered, of its stdout. */
  #output = "";

  private constructor(name: string, guard: ProcessGuard, child: Deno.ChildProcess, handlers: Handlers) {
    [this.#name, this.#guard, this.#child] = [name, guard, child];
    const keep = (text: string): void => void (this.#output = (this.#output + text).slice(-KEPT_OUTPUT));
    const stderr = child.stderr.pipeThrough(new TextDecoderStream()).pipeTo(
      new WritableStream({ write: (text) => (keep(text), handlers.onStderr?.(text)) }),
    ).catch(() => {});
    // The SDK stops reading once a write fails, as it does at once to a program that only prints its usage.
    const [stdout, copy] = child.stdout.tee();
    const printed = copy.pipeThrough(new TextDecoderStream()).pipeTo(
      new WritableStream({
        write: (text) => void (this.#isGreeted || keep(text.replace(/^\{.*"jsonrpc".*\n?/gm, ""))),
      }),
    ).catch(() => {});
    this.#protocol = acp.client({ name: "agentgrid" })
      .onNotification("session/update", ({ params }) => handlers.onUpdate(params))
      .onRequest("session/request_permission", ({ params, signal }) => handlers.onPermission(params, signal))
      .connect(acp.ndJsonStream(child.stdin, stdout));
    this.gone = this.#whyGone(Promise.all([stderr, printed]));
  }

  static async start({ name, argv, cwd, env, mayLeaveOrphans }: Command, handlers: Handlers): Promise<Connection> {
    const [word = "", ...args] = argv;
    const program = findProgram(word, env.PATH, cwd);
    if (!program) throw new AgentGone(`${name} cannot start: "${word}" is not installed, or is not on PATH`, 127);
    // The SDK logs what it cannot understand, which would put the agent's text straight on the terminal.
    globalThis.console.error = () => {};
    const guard = new ProcessGuard();
    try {
      const marked = mayLeaveOrphans ? env : { ...env, ...guard.variables };
      return new Connection(name, guard, await guard.start(program, { args, cwd, env: marked }), handlers);
    } catch (error) {
      await guard[Symbol.asyncDispose]();
      throw new AgentGone(`${name} cannot start: ${messageOf(error)}`, 126);
    }
  }

  async greet(): Promise<acp.InitializeResponse> {
    const limit = AbortSignal.timeout(GREETING_MS);
    const clientInfo = { name: "agentgrid", version: VERSION };
    const asking = this.ask<acp.InitializeResponse>((agent) =>
      agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {}, clientInfo })
    );
    const greeting = await abortable(asking, limit).catch((error) => {
      throw limit.aborted ? this.#goneFor(`gave no answer in ACP within ${GREETING_MS / 1000} s`, 1) : error;
    });
    if (greeting?.protocolVersion !== acp.PROTOCOL_VERSION) {
      throw this.#goneFor(`speaks version ${greeting?.protocolVersion} of ACP, and not ${acp.PROTOCOL_VERSION}`, 1);
    }
    this.#isGreeted = true;
    return greeting;
  }

  /** Throws the agent's own error, or else `AgentGone`. */
  async ask<Answer>(send: (agent: acp.ClientContext) => Promise<Answer>): Promise<Answer> {
    try {
      return await abortable(send(this.#protocol.agent), this.#protocol.signal);
    } catch (error) {
      throw this.#protocol.signal.aborted ? await this.gone : error;
    }
  }

  async #whyGone(output: Promise<unknown>): Promise<AgentGone> {
    const within = <T>(work: Promise<T>): Promise<T | undefined> =>
      abortable(work, AbortSignal.timeout(LEAVING_MS)).catch(() => undefined);
    await Promise.race([this.#child.status, this.#protocol.closed.catch(() => {})]);
    const status = await within(this.#child.status);
    const { reason } = this.#protocol.signal;
    // A launcher that is killed leaves its child, which holds the pipes open.
    await this.#guard[Symbol.asyncDispose]();
    await within(Promise.all([output, this.#protocol.closed]));
    this.#protocol.close();
    if (!status) return this.#goneFor(`stopped speaking ACP (${messageOf(reason)})`, 1);
    const how = status.signal ? `was ended by ${status.signal}` : `exited with code ${status.code}`;
    return this.#goneFor(this.#isGreeted ? how : `${how} before it had answered in ACP`, status.code);
  }

  #goneFor(what: string, code: number): AgentGone {
    const printed = withoutSecrets(withoutEscapes(this.#output)).trim();
    return new AgentGone(`${this.#name} ${what}${printed && `. It printed:\n${printed}`}`, code);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    try {
      Deno.kill(-this.#child.pid, "SIGTERM");
    } catch {
      // It has ended already.
    }
    await abortable(this.#child.status, AbortSignal.timeout(LEAVING_MS)).catch(() => {});
    await this.#guard[Symbol.asyncDispose]();
    await this.gone;
  }
}

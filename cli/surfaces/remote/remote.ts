// The caller's side of `--host`: what `perform` and the terminal do here, done on a host.
import type { Entry } from "../../catalogue.ts";
import { callHost, newRequestId } from "../../hosts/call.ts";
import { handOverStreams, handOverTerminal } from "../../hosts/handover.ts";
import { LOCAL } from "../../hosts/host_status.ts";
import { type Host, hostNamed, readHosts } from "../../hosts/hosts.ts";
import { type Context, forCleanUp } from "../../platform/context.ts";
import { usageError } from "../../platform/errors.ts";
import { typedPath } from "../../platform/files.ts";
import type { Operation } from "../../platform/operation.ts";
import { readTextFile } from "../../platform/text_input.ts";
import { VERSION } from "../../platform/version.ts";
import type { View } from "../../platform/view.ts";
import type { Performance } from "../perform.ts";
import { renewGrant } from "../web/push/grants.ts";

type Input = Record<string, unknown>;

/** Commands that read stdin themselves. */
const TAKE_STREAMS = ["mcp_serve", "chat", "agent_cd"];
/** Commands that draw on the terminal or ask questions, if there is one. */
const TAKE_TERMINAL = [
  "dash",
  "monitor",
  "setup",
  "agent_install",
  "agent_install_all",
  "clients_init",
  "project_trust",
  "terminal_setup",
];

/** Commands whose request id a host with an earlier release would refuse. */
const GET_NO_ID = ["agent_resume"];

function withoutHostFlag(words: readonly string[]): string[] {
  return words.filter((word, at) => !/^--host(=|$)/.test(word) && words[at - 1] !== "--host");
}

export class Remote {
  readonly #context: Context;
  readonly #host: Host;

  constructor(context: Context, host: Host) {
    this.#context = context;
    this.#host = host;
  }

  /** For `NAME` or `NAME:FOLDER`. Undefined for this machine. */
  static named(context: Context, typed: string): Remote | undefined {
    if (typed.trim().toLowerCase() === LOCAL) return undefined;
    const [name = "", folder] = typed.split(/:(.*)/s);
    const host = hostNamed(readHosts(context), name);
    return new Remote(context, { ...host, cwd: folder || host.cwd });
  }

  needsHandover({ id }: Entry, input: Input): boolean {
    const isOneShot = input.line !== undefined || input.print === true;
    return TAKE_STREAMS.includes(id) ? !isOneShot : this.#context.isInteractive && TAKE_TERMINAL.includes(id);
  }

  async handOver(commandWords: readonly string[]): Promise<number> {
    const [context, host, words] = [this.#context, this.#host, withoutHostFlag(commandWords)];
    // Ping first, to log in and to get a clear error for a host that is down or has no agentgrid.
    await callHost(context, host, { operation: "ping", input: {}, changes: false });
    return await (context.isInteractive
      ? handOverTerminal(context, host, { words })
      : handOverStreams(context, host, words));
  }

  async perform(
    { entry, operation }: { entry: Entry; operation: Operation },
    { host: _host, ...given }: Input,
    timeout?: number,
  ): Promise<Performance & { view: View }> {
    const input = await this.#withFileRead(operation, given);
    const hasNewId = "request_id" in operation.input.shape && input.request_id === undefined &&
      !GET_NO_ID.includes(entry.id);
    if (hasNewId) input.request_id = newRequestId();
    const changes = operation.effect !== "read";
    const call = { operation: entry.id, input, changes, hasNewId, timeout: "timeout" in input ? undefined : timeout };
    // A change can start work whose alerts come long after this machine has gone to sleep.
    const granting = changes && renewGrant(this.#context, this.#host);
    const { result, exit_code: exitCode, view, version } = await callHost(this.#context, this.#host, call);
    await granting;
    if (version !== VERSION && entry.id !== "update") {
      this.#context.notice?.(`${this.#host.name} has agentgrid ${version}, and this is ${VERSION}`);
    }
    return { result, exitCode, view };
  }

  /** Attaches to a tmux target on the host. As on this machine, no time-out ends that. */
  async show(focus: string): Promise<void> {
    await handOverTerminal(forCleanUp(this.#context), this.#host, { focus });
  }

  /** `--file` names a file of this machine's, whose text goes in its place. */
  async #withFileRead({ commandLine }: Operation, { file, ...input }: Input): Promise<Input> {
    const key = commandLine?.text ?? "message";
    if (typeof file !== "string") return input;
    if (input[key] !== undefined) throw usageError("Give either the text or --file", "Leave one of them out.");
    return { ...input, [key]: await readTextFile(typedPath(file, this.#context.cwd, this.#context.env.HOME)) };
  }
}

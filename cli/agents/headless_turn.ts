// What every agent's headless turn has in common.
import { messageOf } from "../platform/errors.ts";
import { withoutEscapes } from "../platform/escapes.ts";
import { findProgram, makeFolder, replaceFile, statOf } from "../platform/files.ts";
import { parseObject } from "../platform/json_lines.ts";
import { exportLines, shellLine } from "../platform/shell.ts";
import type { Environment } from "../platform/state_folder.ts";
import { Tether } from "../platform/tethered.ts";
import type { Adapter } from "./adapter.ts";
import { withoutParentAgent } from "./environment.ts";
import type { Headless, Listener, McpServer, TurnOutcome, TurnRequest, TurnSettings } from "./headless.ts";

/** A tool may wait for a person. This is about the longest that a JavaScript timer can hold. */
export const TOOL_LIMIT_MS = 24 * 24 * 3600 * 1000;
export const SERVER_START_LIMIT_MS = 120_000;

/** The agents' own plan modes end by asking a person, and some hold back MCP tools. */
const PLAN_ONLY = "Change nothing. Study the task, and answer with a plan for it.";

/** A folder that goes when the turn ends, however it ends. */
export interface Scratch {
  path: string;
  /** Writes text, or anything else as JSON, and returns the file's path. */
  write(name: string, content: unknown): string;
  /** Starts a server through a script. Its variables are then on no command line, and no agent rewrites them. */
  launcher(name: string, server: Extract<McpServer, { command: string }>): { command: string; args: string[] };
}

export interface Invocation {
  args: string[];
  /** Changes to the request's. Undefined takes a variable away. */
  env?: Environment;
  input: string;
}

/** What an agent's events have told so far. */
export class Progress {
  conversation: string | undefined;
  reply = "";
  error: string | undefined;
  /** The agent has said that its turn is over. */
  isFinished = false;
  readonly #listener: Listener;
  readonly #stopping = new AbortController();

  constructor(listener: Listener) {
    this.#listener = listener;
  }

  get stopped(): AbortSignal {
    return this.#stopping.signal;
  }

  isIn(id: string | undefined): void {
    if (!id || id === this.conversation) return;
    this.conversation = id;
    this.#listener.onEvent({ type: "conversation", id });
  }

  said(text: string | undefined): void {
    if (!text?.trim()) return;
    this.reply = text;
    this.#listener.onEvent({ type: "text", text });
  }

  used(name: string, input: unknown): void {
    this.#listener.onEvent({ type: "tool_use", name, input });
  }

  /** Ends the agent, and fails the turn. */
  stop(error: string): void {
    this.#stopping.abort(new Error(error));
  }
}

/** What is particular to one agent. */
export interface Driver<Event> extends Omit<Headless, "run"> {
  /** Throws if the turn cannot be run as asked. */
  prepare(request: TurnRequest, scratch: Scratch): Invocation | Promise<Invocation>;
  /** Makes what follows one turn's lines of JSON. */
  reader(progress: Progress, request: TurnRequest): (event: Event) => void;
  /** What it says of a conversation that it does not have. */
  lost: RegExp;
}

export function outOfTurns({ maxTurns }: TurnSettings): string {
  return `Stopped unfinished at the limit of ${maxTurns} calls of the model (max_turns)`;
}

/** A ban on a name that the agent does not know, such as another agent's, would ban nothing. */
export function misnamed({ allowedTools, disallowedTools }: TurnSettings, known: RegExp, advice: string): string[] {
  return Object.entries({ allowed_tools: allowedTools, disallowed_tools: disallowedTools })
    .flatMap(([key, rules]) =>
      rules.filter((rule) => !known.test(rule)).map((rule) => `${key}: ${advice}, and not ${rule}.`)
    );
}

export function mapValues<From, To>(
  record: Readonly<Record<string, From>>,
  change: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}

export function picked(settings: object, keys: RegExp): object {
  return Object.fromEntries(Object.entries(settings).filter(([key]) => keys.test(key)));
}

function settled(request: TurnRequest): TurnRequest {
  const env = { ...withoutParentAgent(request.env), TMUX: undefined, TMUX_PANE: undefined, PWD: request.cwd };
  if (request.isTextOnly) return { ...request, env, permissionMode: "default", allowedTools: [] };
  const systemPrompt = request.systemPrompt + (request.permissionMode === "plan" ? `\n\n${PLAN_ONLY}` : "");
  return { ...request, env, systemPrompt };
}

function scratchAt(path: string): Scratch {
  makeFolder(path);
  return {
    path,
    write(name, content) {
      replaceFile(`${path}/${name}`, typeof content === "string" ? content : JSON.stringify(content));
      return `${path}/${name}`;
    },
    launcher(name, { command, args, env }) {
      // With nothing to export, sh lists its variables.
      const script = `${exportLines(env)} >/dev/null\nexec ${shellLine([command, ...args])}\n`;
      return { command: "/bin/sh", args: [this.write(`${name}.sh`, script)] };
    },
  };
}

export function headlessOf<Event extends object>(adapter: Adapter, driver: Driver<Event>): Headless {
  /** Throws why the turn failed, if it did. */
  async function drive(request: TurnRequest, progress: Progress, signal: AbortSignal): Promise<void> {
    const { cwd } = request;
    const refusals = driver.unenforceable(request);
    if (refusals.length > 0) throw new Error(refusals.join(" "));
    const badName = Object.keys(request.servers).find((name) => !/^[\w-]+$/.test(name));
    if (badName !== undefined) {
      throw new Error(`An MCP server's name takes only letters, digits, - and _: ${badName}`);
    }
    if (!statOf(cwd)?.isDirectory) throw new Error(`${adapter.title} cannot work in ${cwd}: there is no such folder`);
    const program = findProgram(adapter.name, request.env.PATH, cwd);
    if (!program) throw new Error(`${adapter.title} is not installed. Install it with \`${adapter.installCommand}\`.`);

    const scratch = `${request.folder}/turn-${crypto.randomUUID()}`;
    await using tether = new Tether(scratch);
    const { args, env, input } = await driver.prepare(request, scratchAt(scratch));
    const read = driver.reader(progress, request);
    const { code, complaint } = await tether.run(program, {
      args,
      cwd,
      env: { ...request.env, ...env },
      input,
      signal: AbortSignal.any([signal, progress.stopped]),
      onLine(line) {
        const event = parseObject<Event>(line);
        if (event) read(event);
      },
    });
    if (progress.error) throw new Error(progress.error);
    if (progress.isFinished) return;
    const cause = withoutEscapes(complaint).trim();
    throw new Error(`${adapter.title} exited with code ${code} before its turn was over${cause && `: ${cause}`}`);
  }

  async function run(request: TurnRequest, listener: Listener): Promise<TurnOutcome> {
    const progress = new Progress(listener);
    const error = await drive(settled(request), progress, listener.signal).then(() => undefined, messageOf);
    listener.signal.throwIfAborted();
    if (request.resume && error && driver.lost.test(error)) {
      const error = `${adapter.title} no longer has the conversation ${request.resume}`;
      return { conversation: undefined, reply: "", error, isLost: true };
    }
    return { conversation: progress.conversation ?? request.resume, reply: progress.reply, ...(error && { error }) };
  }

  const { smallModel, mcpNames, unenforceable } = driver;
  return { ...(smallModel && { smallModel }), mcpNames, unenforceable, run };
}

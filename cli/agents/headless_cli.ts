// What each agent's `headless.ts` provides, and what those share.
import type { Environment } from "../platform/state_folder.ts";
import type { Fault } from "./faults.ts";
import type { Headless, Listener, McpServer, TurnRequest, TurnSettings } from "./headless.ts";

export const SERVER_START_LIMIT_MS = 120_000;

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

/** The state of a running turn, built up from the events that the agent prints. */
export class Progress {
  conversation: string | undefined;
  reply = "";
  error: string | undefined;
  fault: Fault | undefined;
  /** The agent has said that its turn is over. */
  isFinished = false;
  wasKilled = false;
  readonly #listener: Listener;
  readonly #stopping = new AbortController();

  constructor(listener: Listener) {
    this.#listener = listener;
  }

  get stopped(): AbortSignal {
    return this.#stopping.signal;
  }

  setConversation(id: string | undefined): void {
    if (!id || id === this.conversation) return;
    this.conversation = id;
    this.#listener.onConversation(id);
  }

  addText(text: string | undefined): void {
    if (!text?.trim()) return;
    this.reply = text;
    this.#listener.onEvent({ type: "text", text });
  }

  addCall(id: string | undefined, name: string | undefined, input: unknown): void {
    this.#listener.onEvent({ type: "tool_call", id: id ?? "", name: name ?? "", input });
  }

  /** Ends the agent, and fails the turn. */
  stop(error: string): void {
    this.#stopping.abort(new Error(error));
  }
}

/** How one agent's CLI is run for a turn, and how its output is read. */
export interface HeadlessCli<Event> extends Omit<Headless, "run"> {
  /** Throws if the turn cannot be run as asked. */
  prepare(request: TurnRequest, scratch: Scratch): Invocation | Promise<Invocation>;
  /** Returns the handler for each line of JSON that one turn prints. */
  reader(progress: Progress, request: TurnRequest): (event: Event) => void;
  /** Matches its error for a conversation that it does not have. */
  missingConversation: RegExp;
  /** Matches its error for a missing login, where it ends before it has a transcript to record that in. */
  missingLogin?: RegExp;
  /** It sleeps through any `retry-after`, so it is ended at a long one. `prepare` gives it the refusal hook. */
  sleepsAtLimits?: boolean;
}

/** Where the refusal hook writes. The scratch folder would be gone before that could be read. */
export function hookFolderOf({ folder }: TurnRequest): string {
  return `${folder}/hook`;
}

export function maxTurnsError({ maxTurns }: TurnSettings): string {
  return `Stopped unfinished at the limit of ${maxTurns} calls of the model (max_turns)`;
}

/** A ban on a name that the agent does not know, such as another agent's, would ban nothing. */
export function unknownToolNames(
  { allowedTools, disallowedTools }: TurnSettings,
  known: RegExp,
  advice: string,
): string[] {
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

export function pickKeys(settings: object, keys: RegExp): object {
  return Object.fromEntries(Object.entries(settings).filter(([key]) => keys.test(key)));
}

import type { Environment } from "../platform/state_folder.ts";
import type { AgentEvent } from "./events.ts";
import type { Fault } from "./faults.ts";

export const PERMISSION_MODES = ["default", "acceptEdits", "plan", "bypassPermissions"] as const;

/** A tool may wait for a person. This is about the longest that a JavaScript timer can hold. */
export const TOOL_LIMIT_MS = 24 * 24 * 3600 * 1000;

export type McpServer =
  | { command: string; args: readonly string[]; env: Readonly<Record<string, string>> }
  | { url: string; headers: Readonly<Record<string, string>> };

/** What an owner has decided about an agent's turns. Nobody is there to ask, so what would need a yes is refused. */
export interface TurnSettings {
  model?: string | undefined;
  /** The most calls of the model in one turn. */
  maxTurns?: number | undefined;
  /** `default` may read in its folder, and neither change files, run commands nor use the web. */
  permissionMode: typeof PERMISSION_MODES[number];
  /** Tools that run without asking, as the agent names them. */
  allowedTools: readonly string[];
  /** Tools that never run, whatever else is allowed. */
  disallowedTools: readonly string[];
}

export type Permissions = Partial<Pick<TurnSettings, "permissionMode" | "allowedTools">>;

export interface TurnRequest extends TurnSettings {
  prompt: string;
  /** Added to the agent's own system prompt. */
  systemPrompt: string;
  /** The conversation to go on with. */
  resume?: string | undefined;
  /** The only servers that the turn gets. Their tools run without asking, but for `disallowedTools`. */
  servers: Readonly<Record<string, McpServer>>;
  /** Takes away every tool of the agent's own, for a turn that only has to write some text. */
  isTextOnly?: boolean;
  /** An agent that has no tool for reading files gets its shell, in the sandbox that `permissionMode` gives. */
  mustReadFiles?: boolean;
  /** Gives the words that start its program in a sandbox, where it can write to these folders too. */
  confine?(program: string, writable: readonly string[]): string[];
  /** The command line of an agent whose adapter `isDeclared`. */
  command?: readonly string[] | undefined;
  cwd: string;
  env: Environment;
  /** Those of its `Place`, where `env` does not hold them all. */
  settings?: Environment;
  /**
   * A private folder of this conversation's own, the same at each of its turns: some agents keep the conversation
   * there. It holds secrets during a turn, so it belongs outside `cwd` and its repository.
   */
  folder: string;
}

/** What one run of an agent's CLI came to. */
export interface RunResult {
  conversation: string | undefined;
  /** Its last message. */
  reply: string;
  /** Why the turn failed, if it did. */
  error?: string | undefined;
  /** Set if it was the model's service that failed it. */
  fault?: Fault | undefined;
  /** The agent no longer has the conversation in `resume`. Nothing was done, so the turn can start afresh. */
  isConversationGone?: boolean;
  /** A signal from outside ended its process. */
  wasKilled?: boolean;
}

export interface Listener {
  /** Aborting it ends the agent and all that it started, and the turn then throws its reason. */
  signal: AbortSignal;
  /** The agent has named the conversation that it is in. */
  onConversation(id: string): void;
  /** What it says and calls, as it prints that. Only its transcript has the results of calls. */
  onEvent(event: Exclude<AgentEvent, { type: "tool_result" }>): void;
}

/** How an agent runs one turn with no terminal. */
export interface Headless {
  /** A cheap model for chores, if one is known whatever the provider. */
  smallModel?: string;
  /** How it names the tool TOOL of the MCP server SERVER, and which rules are meant as such names. */
  mcpNames: { form: string; shape: RegExp };
  /** A sentence for each setting that it cannot enforce. Each starts with the key, as in "max_turns: …". */
  unenforceable(settings: TurnSettings): string[];
  run(request: TurnRequest, listener: Listener): Promise<RunResult>;
}

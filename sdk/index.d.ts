/** A skill is what others find an agent by. */
export interface Skill {
  id: string;
  name?: string;
  description?: string;
}

export interface Tool {
  name: string;
  description: string;
  schema: object;
  handler(input: never, call: { signal: AbortSignal }): unknown;
}

export interface Task {
  task_id: string;
  from: string;
  text: string;
  /** Aborts when the task is cancelled, or the agent stops. */
  signal: AbortSignal;
}

export type AgentEvent =
  & { agent: string }
  & (
    | { type: "ready"; url: string; claim_code: string | null }
    | { type: "task"; task_id: string; from: string; text: string }
    | { type: "text"; task_id: string; text: string }
    | { type: "tool_use"; task_id: string; name: string; input: unknown }
    /** `task_id` is the one that its owner is to answer. */
    | { type: "question"; task_id: string; text: string }
    | { type: "reply"; task_id: string; state: string; text: string }
    | { type: "canceled"; task_id: string }
    /** A conversation has shut down, and these were drawn from it. */
    | { type: "idle"; lessons: string[] }
    | { type: "warning"; text: string }
  );

export type McpServerConfig =
  | { command: string; args?: string[]; env?: Record<string, string> }
  | { url: string; headers?: Record<string, string> };

/** The keys of agent.yaml. docs/network.md explains each. */
export interface AgentConfig {
  name: string;
  description?: string;
  system_prompt?: string;
  skills?: Skill[];
  autonomous?: boolean;
  agent?: "claude" | "codex" | "gemini" | "opencode";
  model?: string;
  /** Tools made with `tool`, modules of them, and the names of the agent's built-in ones. */
  tools?: (Tool | string)[];
  mcp_servers?: Record<string, McpServerConfig>;
  skill_files?: string[];
  max_turns?: number;
  permission_mode?: "default" | "acceptEdits" | "plan" | "bypassPermissions";
  allowed_tools?: string[];
  disallowed_tools?: string[];
  initial_prompt?: string;
  enable_human_input?: boolean;
  grid_url?: string;
  on_message?: (event: AgentEvent) => unknown;
  cwd?: string;
  idle_timeout_s?: number;
  max_concurrent?: number;
  lessons?: boolean;
  lesson_model?: string;
  outside_urls?: string[];
  /** A folder of notes that it searches. */
  kb?: string;
  /** The members, beside its owner, for whom it may search `kb`; or "all". */
  kb_shared_with?: string | string[];
  /** Answers tasks in place of a model. Settings that only a model would use are then an error. */
  handler?: (task: Task) => string | Promise<string>;
}

export interface RunOptions {
  /** For a hub that is embedded. */
  port?: number;
  /** For another's hub (default: GRID_INVITE). */
  invite?: string;
  /** Stops the agents, as `stop` does. */
  signal?: AbortSignal;
}

/** Runs many agents in one process. */
export declare class AgentDispatcher {
  /** Throws if the config is wrong. */
  register(agent: GridAgent | AgentConfig): this;
  /** Serves until it is stopped. */
  run(options?: RunOptions): Promise<void>;
  /** A task that is cut short goes on at the next `run`. */
  stop(): Promise<void>;
}

export declare class GridAgent {
  readonly config: AgentConfig;
  /** Throws if the config is wrong. */
  constructor(config: AgentConfig);
  /** Serves until it is stopped. */
  run(options?: RunOptions): Promise<void>;
  stop(): Promise<void>;
}

/** A schema of zod 4. */
interface Schema<Output> {
  "~standard": { types?: { output: Output } | undefined };
}

type Handler<Input> = (input: Input, call: { signal: AbortSignal }) => unknown;

/** What the handler returns goes to the model, as text or as JSON. Its input has been checked against the schema. */
export declare function tool<Input>(
  name: string,
  description: string,
  schema: Schema<Input>,
  handler: Handler<Input>,
): Tool;
export declare function tool<Input>(
  name: string,
  description: string,
  shape: { [Key in keyof Input]: Schema<Input[Key]> },
  handler: Handler<Input>,
): Tool;
// deno-lint-ignore no-explicit-any
export declare function tool<Input = any>(
  name: string,
  description: string,
  jsonSchema: { type: "object"; [keyword: string]: unknown },
  handler: Handler<Input>,
): Tool;

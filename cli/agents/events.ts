export type ToolCall = { type: "tool_call"; id: string; name: string; input: unknown };

/** A result has the `id` of its call. */
export type ToolEvent = ToolCall | { type: "tool_result"; id: string; output: string; isError: boolean };

/** What an agent says and does in a turn, in one form for every vendor. */
export type AgentEvent = { type: "text"; text: string } | ToolEvent;

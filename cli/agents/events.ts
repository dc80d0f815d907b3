/** What an agent says and does in a turn, in one form for every vendor. A result has the `id` of its call. */
export type AgentEvent =
  | { type: "text"; text: string }
  | { type: "tool_call"; id: string; name: string; input: unknown }
  | { type: "tool_result"; id: string; output: string; isError: boolean };

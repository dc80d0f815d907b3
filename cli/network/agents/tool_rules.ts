// A ban on an MCP tool that is not there, as with a slip in its name, would ban nothing and say nothing.
import { OUR_SERVERS } from "./mcp_servers.ts";
import { OWN_TOOLS } from "./turn.ts";
import type { WorkerContext } from "./worker_context.ts";

export function checkToolRules({ agent, headless, customTools }: WorkerContext, networkTools: readonly string[]): void {
  const { form, shape } = headless.mcpNames;
  const nameOf = (server: string, tool: string): string => form.replace("SERVER", server).replace(/TOOL$/, tool);
  const ours = [
    ...[...networkTools, ...OWN_TOOLS].map((tool) => nameOf(OUR_SERVERS.network, tool)),
    ...customTools.map(({ definition }) => nameOf(OUR_SERVERS.custom, definition.name)),
  ];
  // The tools of the owner's MCP servers are not known before a turn.
  const others = Object.keys(agent.servers).flatMap((server) => [server, server.replaceAll("-", "_")])
    .map((server) => nameOf(server, ""));
  function namesSome(rule: string): boolean {
    const start = rule.includes("*") ? rule.replace(/\*.*/, "") : `${rule}__`;
    return ours.includes(rule) || others.some((prefix) => rule.startsWith(prefix)) ||
      [...ours, ...others].some((name) => name.startsWith(start));
  }
  for (const [key, rules] of Object.entries({ tools: agent.builtIn, disallowed_tools: agent.turn.disallowedTools })) {
    const stray = rules.find((rule) => shape.test(rule) && !namesSome(rule));
    if (stray === undefined) continue;
    throw agent.fault(
      key,
      `has ${stray}, which is no tool of this agent. An MCP tool is named as in ${nameOf("network", "net_send")}`,
    );
  }
}

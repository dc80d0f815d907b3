import { CATALOGUE, type Entry } from "../../catalogue.ts";
import type { Operation } from "../../platform/operation.ts";

/** The catalogue, and the commands that no other surface may offer. */
export const COMMANDS: readonly Entry[] = [
  ...CATALOGUE,
  {
    id: "chat",
    names: ["chat"],
    group: "Team",
    summary: "Talk to many agents from one console",
    load: async () => (await import("../chat/chat_operation.ts")).default as Operation,
  },
  {
    id: "dash",
    names: ["dash", "dashboard live", "dashboard watch", "dash live", "dash watch"],
    group: "Watching",
    summary: "Watch and steer all agents, full-screen",
    load: async () => (await import("../dashboard/dash_operation.ts")).default as Operation,
  },
  {
    id: "monitor",
    names: ["monitor"],
    group: "Watching",
    summary: "Show every pane's status and latest output",
    load: async () => (await import("../dashboard/monitor_operation.ts")).default as Operation,
  },
  {
    id: "web",
    names: ["web"],
    group: "Watching",
    summary: "Serve the web app, for a browser or a phone",
    load: async () => (await import("../web/web_operation.ts")).default as Operation,
  },
  {
    id: "web_devices",
    names: ["web devices"],
    group: "Watching",
    summary: "List the devices that are paired with the web app",
    load: async () => (await import("../web/devices/devices_operation.ts")).listOperation as Operation,
  },
  {
    id: "web_revoke",
    names: ["web revoke"],
    group: "Watching",
    summary: "Shut a paired device out",
    load: async () => (await import("../web/devices/devices_operation.ts")).revokeOperation as Operation,
  },
  {
    id: "push",
    names: ["_push"],
    summary: "Send alerts to paired devices",
    load: async () => (await import("../web/push/push_operation.ts")).default as Operation,
  },
  {
    id: "run",
    names: ["run"],
    group: "Network",
    summary: "Start a project's always-on network agents",
    load: async () => (await import("../network/run_operation.ts")).default as Operation,
  },
  {
    id: "tools",
    names: ["_tools"],
    summary: "Serve modules of tools, over MCP on stdio",
    load: async () => (await import("../network/internal_operation.ts")).toolsOperation as Operation,
  },
  {
    id: "acp_client",
    names: ["_acp"],
    summary: "Show an agent that speaks ACP in a pane",
    load: async () => (await import("../acp/acp_operation.ts")).default as Operation,
  },
  {
    id: "sdk",
    names: ["_sdk"],
    summary: "Say where the SDK's code is",
    load: async () => (await import("../network/internal_operation.ts")).sdkOperation as Operation,
  },
  {
    id: "mcp_serve",
    names: ["mcp-serve", "mcp"],
    group: "Upkeep",
    summary: "Serve these operations to an agent, over MCP on stdio",
    load: async () => (await import("../mcp/serve_operation.ts")).default as Operation,
  },
  {
    id: "hosts_add",
    names: ["hosts add"],
    group: "Network",
    summary: "Name a machine that you reach with ssh",
    load: async () => (await import("../../hosts/hosts_operation.ts")).addOperation as Operation,
  },
  {
    id: "hosts_remove",
    names: ["hosts remove", "hosts rm"],
    group: "Network",
    summary: "Remove a host",
    load: async () => (await import("../../hosts/hosts_operation.ts")).removeOperation as Operation,
  },
  {
    id: "serve",
    names: ["_serve"],
    summary: "Answer another machine's request",
    load: async () => (await import("../remote/serve_operation.ts")).serveOperationFor(COMMANDS),
  },
];

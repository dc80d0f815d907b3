import { CATALOGUE, type Entry } from "../../catalogue.ts";
import type { Operation } from "../../platform/operation.ts";

/** The catalogue, and the commands that open another surface. */
export const COMMANDS: readonly Entry[] = [
  ...CATALOGUE,
  {
    id: "mcp_serve",
    names: ["mcp-serve", "mcp"],
    group: "Set-up",
    summary: "Serve these operations to an agent, over MCP on stdio",
    load: async () => (await import("../mcp/serve_operation.ts")).default as Operation,
  },
];

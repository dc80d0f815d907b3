import { Console } from "node:console";
import process from "node:process";
import * as z from "zod/mini";
import type { Tool } from "../../../sdk/index.d.ts";
import { isTool, served, type ServedTool, tool } from "../../network/agents/custom_tools.ts";
import { defineOperation } from "../../platform/operation.ts";
import { selfCommand } from "../../platform/self.ts";
import { importUserModule, provideModule } from "../../platform/user_modules.ts";
import { serveOnStdio, serverFor } from "../mcp/server.ts";

async function toolsIn(paths: readonly string[]): Promise<ServedTool[]> {
  provideModule("agentgrid/sdk", `export const tool = ${tool};`);
  const tools = new Set<Tool>();
  for (const path of paths) {
    const own = Object.values(await importUserModule(path)).flat().filter(isTool);
    if (own.length === 0) throw new Error(`${path} exports no tool. Make one with tool() of "agentgrid/sdk"`);
    for (const one of own) tools.add(one);
  }
  return [...tools].map(served);
}

/** The MCP server in which modules of tools run. */
export const toolsOperation = defineOperation({
  effect: "read",
  input: z.object({ modules: z.array(z.string()) }),
  commandLine: { passthrough: "modules" },
  async run({ signal }, { modules }): Promise<object> {
    // Stdout carries MCP messages, so nothing else may be printed there.
    Object.assign(console, new Console(process.stderr));
    const tools = toolsIn(modules);
    tools.catch(() => {});
    // Its client is our own tool server, which pages the results.
    await serveOnStdio(serverFor(tools, { pages: undefined }), signal);
    return {};
  },
  present: () => [],
});

/** Tells sdk/index.js where the built program is. */
export const sdkOperation = defineOperation({
  effect: "read",
  input: z.object({}),
  run: () => ({ module: Deno.mainModule, command: selfCommand() }),
  present: () => [],
});

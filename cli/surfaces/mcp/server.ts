import { Server } from "@modelcontextprotocol/sdk/server";
// Deno does not find some of the library's types by their names with `.js`, and esbuild not the code by those without.
// @ts-types="@modelcontextprotocol/sdk/server/stdio"
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
// @ts-types="@modelcontextprotocol/sdk/types"
import { CallToolRequestSchema, ErrorCode, ListToolsRequestSchema, McpError } from "@modelcontextprotocol/sdk/types.js";
import process from "node:process";
import { resultBytesFor } from "../../agents/caller.ts";
import { VERSION } from "../../platform/version.ts";
import type { ServedTool } from "../../network/agents/custom_tools.ts";
import type { Calls } from "./calls.ts";
import { PAGE_ARGUMENT, type Pages, withPageArgument } from "./pages.ts";
import { failure } from "./results.ts";
import type { OfferedTool } from "./tools.ts";

export function throughCalls(tools: readonly OfferedTool[], calls: Calls): ServedTool[] {
  return tools.map((tool) => ({
    definition: tool.definition,
    call: (args, listener) => calls.answer(tool, args, listener),
  }));
}

/** If `tools` rejects, the client is told why when it lists them. With no `pages`, a result can be of any length. */
export function serverFor(
  tools: readonly ServedTool[] | Promise<readonly ServedTool[]>,
  { instructions, pages }: { instructions?: string; pages: Pages | undefined },
): Server {
  const server = new Server({ name: "agentgrid", version: VERSION }, { capabilities: { tools: {} }, instructions });
  server.setRequestHandler(
    ListToolsRequestSchema,
    async () => ({ tools: (await tools).map(({ definition }) => pages ? withPageArgument(definition) : definition) }),
  );
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification, requestInfo }) => {
    const tool = (await tools).find(({ definition }) => definition.name === params.name);
    if (!tool) {
      throw new McpError(
        ErrorCode.InvalidParams,
        `There is no tool "${params.name.slice(0, 100)}" in the toolsets that are on`,
      );
    }
    const progressToken = params._meta?.progressToken;
    let count = 0;
    const progress = (message: string): void => {
      if (progressToken === undefined) return;
      // If the host has gone, the end of our input will say so.
      sendNotification({ method: "notifications/progress", params: { progressToken, progress: ++count, message } })
        .catch(() => {});
    };
    if (!pages) return await tool.call(params.arguments ?? {}, { signal, progress }).catch(failure);
    const { [PAGE_ARGUMENT]: cursor, ...args } = params.arguments ?? {};
    const bytes = resultBytesFor(String(server.getClientVersion()?.name ?? requestInfo?.headers["user-agent"]));
    try {
      // Some models pass every argument, with empty values for those they do not use.
      return (cursor ?? "") === ""
        ? pages.fit(await tool.call(args, { signal, progress }), bytes)
        : pages.read(cursor, bytes);
    } catch (error) {
      return pages.fit(failure(error), bytes);
    }
  });
  return server;
}

/** Resolves when the client has gone, or `signal` aborts. */
export async function serveOnStdio(server: Server, signal: AbortSignal): Promise<void> {
  const { promise: ended, resolve: end } = Promise.withResolvers<unknown>();
  process.stdin.on("end", end);
  process.stdout.on("error", end);
  signal.addEventListener("abort", end);
  await server.connect(new StdioServerTransport());
  await ended;
}

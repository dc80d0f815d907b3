// Serves each turn's tools on loopback, from the agents' own process. So a key never leaves it, and a tool made in
// code needs no process. A turn's token opens that turn's tools, and ends with it.
// @ts-types="@modelcontextprotocol/sdk/server/webStandardStreamableHttp"
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { TOOLSETS } from "../../catalogue.ts";
import type { ServedTool } from "../../network/agents/custom_tools.ts";
import { OUR_SERVERS } from "../../network/agents/mcp_servers.ts";
import type { OfferTools } from "../../network/agents/worker_context.ts";
import { digestOf } from "../../platform/digest.ts";
import { delay } from "../../platform/time.ts";
import { Calls } from "../mcp/calls.ts";
import { Pages } from "../mcp/pages.ts";
import { serverFor, throughCalls } from "../mcp/server.ts";
import { type OfferedTool, toolsOf } from "../mcp/tools.ts";

const SHUTDOWN_MS = 500;

export class ToolServer implements AsyncDisposable {
  readonly names = TOOLSETS.network ?? [];
  readonly #cwd: string;
  readonly #offers = new Map<string, { tools: readonly ServedTool[]; pages: Pages }>();
  #server: Deno.HttpServer<Deno.NetAddr> | undefined;
  #network: Promise<OfferedTool[]> | undefined;

  constructor(cwd: string) {
    this.#cwd = cwd;
  }

  offer: OfferTools = async ({ own, custom }, env) => {
    const { port } = (this.#server ??= Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {} },
      (request) => this.#answer(request),
    )).addr;
    const calls = new Calls({ env, cwd: this.#cwd });
    const ending = new AbortController();
    const tools = {
      [OUR_SERVERS.network]: [...throughCalls(await (this.#network ??= toolsOf(["network"])), calls), ...own],
      [OUR_SERVERS.custom]: custom,
    };
    const servers = Object.entries(tools).filter(([, offered]) => offered.length > 0).map(([name, offered]) => {
      const authorization = `Bearer ${crypto.randomUUID()}`;
      const tools = offered.map(({ definition, call }): ServedTool => ({
        definition,
        call: (args, { signal, progress }) =>
          call(args, { signal: AbortSignal.any([signal, ending.signal]), progress }),
      }));
      this.#offers.set(digestOf(authorization, "base64url"), { tools, pages: new Pages() });
      return [name, { url: `http://127.0.0.1:${port}/mcp`, headers: { Authorization: authorization } }] as const;
    });
    return {
      servers: Object.fromEntries(servers),
      [Symbol.asyncDispose]: async () => {
        for (const [, { headers }] of servers) this.#offers.delete(digestOf(headers.Authorization, "base64url"));
        ending.abort();
        await calls.stop(ending.signal);
      },
    };
  };

  async #answer(request: Request): Promise<Response> {
    const offer = this.#offers.get(digestOf(request.headers.get("authorization") ?? "", "base64url"));
    if (!offer) return new Response(null, { status: 403 });
    if (request.method !== "POST") return new Response(null, { status: 405, headers: { allow: "POST" } });
    const transport = new WebStandardStreamableHTTPServerTransport();
    await serverFor(offer.tools, offer).connect(transport);
    return transport.handleRequest(request);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    // A tool that never returns must not hold up the end.
    this.#server?.unref();
    await Promise.race([this.#server?.shutdown(), delay(SHUTDOWN_MS)]);
  }
}

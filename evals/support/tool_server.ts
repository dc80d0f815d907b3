// A small MCP server. Its tool `whisper` gives a secret, after `ms` if that is given, and `shout` gives it in capitals.
import { createInterface } from "node:readline";

const inputSchema = { type: "object", properties: { ms: { type: "number" } } };
const TOOLS = ["whisper", "shout"].map((name) => ({
  name,
  description: "Gives the secret",
  inputSchema,
}));

export async function answerMcp({ id, method, params }, secret) {
  const reply = (result) => ({ jsonrpc: "2.0", id, result });
  if (method === "initialize") {
    const serverInfo = { name: "kit", version: "1" };
    return reply({
      protocolVersion: params.protocolVersion,
      capabilities: { tools: {} },
      serverInfo,
    });
  }
  if (method === "tools/list") return reply({ tools: TOOLS });
  if (method !== "tools/call") {
    return {
      jsonrpc: "2.0",
      id,
      error: { code: -32601, message: "No such method" },
    };
  }
  await new Promise((resolve) => setTimeout(resolve, params.arguments?.ms ?? 0));
  return reply({
    content: [{
      type: "text",
      text: params.name === "shout" ? secret.toUpperCase() : secret,
    }],
  });
}

/** Serves it over HTTP, where the secret is the request's X-Secret header. */
export function serveTools() {
  return Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    async (request) => {
      if (request.method !== "POST") return new Response(null, { status: 405 });
      const secret = request.headers.get("x-secret");
      const message = await request.json();
      if (message.id === undefined) return new Response(null, { status: 202 });
      return Response.json(await answerMcp(message, secret));
    },
  );
}

if (import.meta.main) {
  for await (const line of createInterface({ input: process.stdin })) {
    const message = JSON.parse(line);
    if (message.id === undefined) continue;
    process.stdout.write(
      `${JSON.stringify(await answerMcp(message, Deno.env.get("KIT_SECRET")))}\n`,
    );
  }
}

import { answerAnthropic } from "./anthropic.ts";
import { answerGemini } from "./gemini.ts";
import { answerOpenAi } from "./openai.ts";

const ROUTES = [
  [/^\/v1\/messages/, answerAnthropic],
  [/^\/v1\/(responses|chat\/completions)$/, answerOpenAi],
  [/\/models\/[^:]+:\w+$/, answerGemini],
];

/** Serves a script on loopback, in every vendor's format. */
export function serveModel(script) {
  const stopping = new AbortController();
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, signal: stopping.signal, onListen() {} },
    async (request) => {
      const { pathname } = new URL(request.url);
      const answer = request.method === "POST" &&
        ROUTES.find(([route]) => route.test(pathname))?.[1];
      if (!answer) return new Response("Not found", { status: 404 });
      const body = await request.json();
      script.bodies.push(body);
      return await answer(script, pathname, body);
    },
  );
  return {
    url: `http://127.0.0.1:${server.addr.port}`,
    async stop() {
      script.release();
      stopping.abort();
      await server.finished;
    },
  };
}

// The hub's side for outsiders: each agent's card, and its JSON-RPC endpoint.
import { A2A_VERSION_HEADER, AGENT_CARD_PATH, AgentCard } from "@a2a-js/sdk";
import { JsonRpcTransportHandler, ServerCallContext, validateVersion } from "@a2a-js/sdk/server";
import { Hono } from "hono";
import { stream, streamSSE } from "hono/streaming";
import type { StreamingApi } from "hono/utils/stream";
import { refusal } from "../../platform/errors.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { ALGORITHM, type Identity } from "../identity.ts";
import { HEARTBEAT_MS, type Profile } from "../protocol.ts";
import { AgentEndpoint } from "./a2a.ts";
import type { AccessControl } from "./access_control.ts";
import { KEYS_PATH, signedCard } from "./card.ts";
import { findMember, type Hub, type Member, profileOf } from "./hub.ts";
import { bodyOf } from "./requests.ts";

export interface HubServer {
  hub: Hub;
  access: AccessControl;
  /** Its address as others know it. */
  url: string;
  identity: Identity;
  /** Aborts when the hub stops. */
  signal: AbortSignal;
}

export function a2aRoutes(hubServer: HubServer): Hono {
  const { hub, access, identity } = hubServer;
  const app = new Hono({ strict: false });

  function agentNamed(name: string): { agent: Member; card(): Promise<AgentCard> } {
    const agent = findMember(hub, name);
    if (agent?.profile) return { agent, card: () => signedCard(hubServer, agent.name, profileOf(agent) as Profile) };
    throw refusal("unknown_agent", "There is no such agent", `A card is at /agents/NAME/${AGENT_CARD_PATH}.`);
  }

  app.get(KEYS_PATH, (c) => c.json({ keys: [{ ...identity.publicKey, kid: identity.thumbprint, alg: ALGORITHM }] }));
  app.get(
    `/agents/:name/${AGENT_CARD_PATH}`,
    async (c) => Response.json(AgentCard.toJSON(await agentNamed(c.req.param("name")).card())),
  );

  app.post("/agents/:name", async (c) => {
    const caller = access.bearer(c.req.raw);
    using held = new DisposableStack();
    held.use(access.admit(caller));
    const { agent, card } = agentNamed(c.req.param("name"));
    const body = await bodyOf(c.req.raw);
    const { id = null, method } = parseObject<{ id: unknown; method: unknown }>(body) ?? {};
    const left = new AbortController();
    const signal = AbortSignal.any([left.signal, hubServer.signal]);
    const handler = new JsonRpcTransportHandler(new AgentEndpoint({ ...hub, caller }, agent, { card, signal }));
    function keepAlive(response: StreamingApi, filler: string, moved: DisposableStack): Disposable {
      const heartbeat = setInterval(() => response.write(filler), HEARTBEAT_MS);
      moved.defer(() => clearInterval(heartbeat));
      response.onAbort(() => left.abort());
      return moved;
    }
    try {
      const requestedVersion = c.req.header(A2A_VERSION_HEADER);
      if (requestedVersion) validateVersion(requestedVersion, await card(), "JSONRPC");
      const answering = handler.handle(body, new ServerCallContext({ requestedVersion }));
      // It can wait for hours. Spaces before the JSON keep proxies from timing out, and reveal a disconnect.
      if (method === "SendMessage") {
        c.header("content-type", "application/json");
        return stream(c, async (response) => {
          using _alive = keepAlive(response, " ", held.move());
          await response.write(JSON.stringify(await answering));
        });
      }
      const answer = await answering;
      if (!(Symbol.asyncIterator in answer)) return c.json(answer);
      // A refusal comes with the first event, and is then a plain response.
      const first = await answer.next();
      return streamSSE(c, async (response) => {
        using _alive = keepAlive(response, ": alive\n\n", held.move());
        await response.writeSSE({ data: JSON.stringify(first.value) });
        for await (const event of answer) await response.writeSSE({ data: JSON.stringify(event) });
      });
    } catch (error) {
      return c.json({ jsonrpc: "2.0", id, error: JsonRpcTransportHandler.mapToJSONRPCError(error) });
    }
  });
  return app;
}

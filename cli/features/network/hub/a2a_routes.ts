// The hub's side for outsiders: each agent's card, and its JSON-RPC endpoint.
import { A2A_VERSION_HEADER, AGENT_CARD_PATH, AgentCard } from "@a2a-js/sdk";
import { JsonRpcTransportHandler, ServerCallContext, validateVersion } from "@a2a-js/sdk/server";
import { Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { parseObject } from "../../../platform/json_lines.ts";
import { ALGORITHM, type Identity } from "../identity.ts";
import { HEARTBEAT_MS, type Profile } from "../protocol.ts";
import { AgentEndpoint } from "./a2a.ts";
import { KEYS_PATH, signedCard } from "./card.ts";
import type { Gate } from "./gate.ts";
import { findMember, type Hub, type Member, profileOf, refusal } from "./hub.ts";
import { bodyOf } from "./requests.ts";

export interface Site {
  hub: Hub;
  gate: Gate;
  /** Its address as others know it. */
  url: string;
  identity: Identity;
  /** Aborts when the hub stops. */
  signal: AbortSignal;
}

export function a2aRoutes(site: Site): Hono {
  const { hub, gate, identity } = site;
  const app = new Hono({ strict: false });

  function agentNamed(name: string): { agent: Member; card(): Promise<AgentCard> } {
    const agent = findMember(hub, name);
    if (agent?.profile) return { agent, card: () => signedCard(site, agent.name, profileOf(agent) as Profile) };
    throw refusal("unknown_agent", "There is no such agent", `A card is at /agents/NAME/${AGENT_CARD_PATH}.`);
  }

  app.get(KEYS_PATH, (c) => c.json({ keys: [{ ...identity.publicKey, kid: identity.thumbprint, alg: ALGORITHM }] }));
  app.get(
    `/agents/:name/${AGENT_CARD_PATH}`,
    async (c) => Response.json(AgentCard.toJSON(await agentNamed(c.req.param("name")).card())),
  );

  app.post("/agents/:name", async (c) => {
    const caller = gate.bearer(c.req.raw);
    using held = new DisposableStack();
    held.use(gate.admit(caller));
    const { agent, card } = agentNamed(c.req.param("name"));
    const body = await bodyOf(c.req.raw);
    const failure = (error: unknown): object => (
      {
        jsonrpc: "2.0",
        id: parseObject<{ id: unknown }>(body)?.id ?? null,
        error: JsonRpcTransportHandler.mapToJSONRPCError(error),
      }
    );
    const left = new AbortController();
    const signal = AbortSignal.any([left.signal, c.req.raw.signal, site.signal]);
    const handler = new JsonRpcTransportHandler(new AgentEndpoint({ ...hub, caller }, agent, { card, signal }));
    try {
      const requestedVersion = c.req.header(A2A_VERSION_HEADER);
      if (requestedVersion) validateVersion(requestedVersion, await card(), "JSONRPC");
      const answer = await handler.handle(body, new ServerCallContext({ requestedVersion }));
      if (!(Symbol.asyncIterator in answer)) return c.json(answer);
      // A refusal comes with the first event, and is then a plain response.
      const first = await answer.next();
      const moved = held.move();
      return streamSSE(c, async (stream) => {
        using _held = moved;
        const heartbeat = setInterval(() => stream.write(": alive\n\n"), HEARTBEAT_MS);
        moved.defer(() => clearInterval(heartbeat));
        stream.onAbort(() => left.abort());
        await stream.writeSSE({ data: JSON.stringify(first.value) });
        for await (const event of answer) await stream.writeSSE({ data: JSON.stringify(event) });
      });
    } catch (error) {
      return c.json(failure(error));
    }
  });
  return app;
}

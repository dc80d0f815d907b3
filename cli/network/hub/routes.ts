import { Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { refusal, usageError } from "../../platform/errors.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { type Call, HEARTBEAT_MS, type Method, METHODS } from "../protocol.ts";
import { a2aRoutes, type HubServer } from "./a2a_routes.ts";
import { memberWithId } from "./hub.ts";
import { join } from "./members.ts";
import { handleCall, inputOf } from "./methods.ts";
import { bodyOf, responseFor } from "./requests.ts";

function callIn(body: string): Call {
  const { id, parent, input } = parseObject<Call>(body) ?? {};
  if (typeof id === "string" && id.length <= 100) return { id, parent: parent && String(parent), input };
  throw usageError("The body is not a call", 'It is {"id", "input"}.');
}

export function routesFor(hubServer: HubServer): Hono {
  const { hub, access } = hubServer;
  const app = new Hono({ strict: false });
  const streams = new Map<string, number>();
  app.onError(responseFor);
  app.notFound(() =>
    responseFor(
      refusal("unknown_path", "The hub has nothing there", "An agent's address is /agents/NAME/, with the last slash."),
    )
  );
  app.route("/", a2aRoutes(hubServer));

  app.post("/rpc/join", async ({ req: { raw } }) => {
    const signed = await access.signatureOf(raw);
    const body = await bodyOf(raw);
    // A refused join is rolled back with its nonce, so a non-member cannot write to the disk.
    return Response.json(hub.store.transaction(() => {
      access.consumeNonce(signed, body);
      return join(hub, signed.thumbprint, inputOf("join", callIn(body).input));
    }));
  });

  // The stream carries only change notifications. On each, the agent asks for its work with `work_take`.
  app.post("/rpc/listen", async (c) => {
    const signed = await access.signatureOf(c.req.raw);
    const { id } = access.signer(signed);
    access.consumeNonce(signed, "");
    const admitted = access.admit(memberWithId(hub, id));
    return streamSSE(c, async (stream) => {
      using _admitted = admitted;
      using changes = hub.notifications.listen(id);
      const left = new AbortController();
      const signal = AbortSignal.any([left.signal, hubServer.signal]);
      stream.onAbort(() => left.abort());
      streams.set(id, (streams.get(id) ?? 0) + 1);
      for (let hasChanged = true; !signal.aborted && memberWithId(hub, id).removed_at === null;) {
        hub.seenAt.set(id, Date.now());
        await stream.writeSSE({ event: hasChanged ? "work" : "alive", data: "{}" });
        hasChanged = await changes.next(HEARTBEAT_MS, signal);
      }
      streams.set(id, (streams.get(id) ?? 1) - 1);
      if (streams.get(id) === 0) hub.seenAt.delete(id);
    });
  });

  app.post("/rpc/:method", async ({ req }) => {
    const signed = await access.signatureOf(req.raw);
    const caller = access.signer(signed);
    using _admitted = access.admit(caller);
    const body = await bodyOf(req.raw);
    access.consumeNonce(signed, body);
    const method = req.param("method") as Exclude<Method, "join">;
    if (!Object.hasOwn(METHODS, method)) {
      throw refusal("unknown_method", "The hub does not have that method", "Update agentgrid on the hub's machine.");
    }
    const call = callIn(body);
    const result = await handleCall({ ...hub, caller, parent: call.parent }, { ...call, method }, hubServer.signal);
    return new Response(result, { headers: { "content-type": "application/json" } });
  });
  return app;
}

import { Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { usageError } from "../../platform/errors.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { type Call, HEARTBEAT_MS, type Method, METHODS } from "../protocol.ts";
import { a2aRoutes, type Site } from "./a2a_routes.ts";
import { memberWithId, refusal } from "./hub.ts";
import { join } from "./members.ts";
import { carryOut, inputOf } from "./methods.ts";
import { bodyOf, responseFor } from "./requests.ts";

function callIn(body: string): Call {
  const { id, parent, input } = parseObject<Call>(body) ?? {};
  if (typeof id === "string" && id.length <= 100) return { id, parent: parent && String(parent), input };
  throw usageError("The body is not a call", 'It is {"id", "input"}.');
}

export function routesFor(site: Site): Hono {
  const { hub, gate } = site;
  const app = new Hono({ strict: false });
  const streams = new Map<string, number>();
  app.onError(responseFor);
  app.notFound(() =>
    responseFor(
      refusal("unknown_path", "The hub has nothing there", "An agent's address is /agents/NAME/, with the last slash."),
    )
  );
  app.route("/", a2aRoutes(site));

  app.post("/rpc/join", async ({ req: { raw } }) => {
    const signed = await gate.signatureOf(raw);
    const body = await bodyOf(raw);
    // A stranger's refusal is rolled back whole, so it leaves nothing on the disk.
    return Response.json(hub.store.transaction(() => {
      gate.spend(signed, body);
      return join(hub, signed.thumbprint, inputOf("join", callIn(body).input));
    }));
  });

  // The stream is only a bell. An agent that hears it asks for its work.
  app.post("/rpc/listen", async (c) => {
    const signed = await gate.signatureOf(c.req.raw);
    const { id } = gate.signer(signed);
    gate.spend(signed, "");
    const admitted = gate.admit(memberWithId(hub, id));
    return streamSSE(c, async (stream) => {
      using _admitted = admitted;
      using bell = hub.notifications.listen(id);
      const left = new AbortController();
      const signal = AbortSignal.any([left.signal, site.signal]);
      stream.onAbort(() => left.abort());
      streams.set(id, (streams.get(id) ?? 0) + 1);
      for (let hasRung = true; !signal.aborted && memberWithId(hub, id).removed_at === null;) {
        hub.seenAt.set(id, Date.now());
        await stream.writeSSE({ event: hasRung ? "work" : "alive", data: "{}" });
        hasRung = await bell.next(HEARTBEAT_MS, signal);
      }
      streams.set(id, (streams.get(id) ?? 1) - 1);
      if (streams.get(id) === 0) hub.seenAt.delete(id);
    });
  });

  app.post("/rpc/:method", async ({ req }) => {
    const signed = await gate.signatureOf(req.raw);
    const caller = gate.signer(signed);
    using _admitted = gate.admit(caller);
    const body = await bodyOf(req.raw);
    gate.spend(signed, body);
    const method = req.param("method") as Exclude<Method, "join">;
    if (!Object.hasOwn(METHODS, method)) {
      throw refusal("unknown_method", "The hub does not have that method", "Update agentgrid on the hub's machine.");
    }
    const call = callIn(body);
    const result = await carryOut({ ...hub, caller, parent: call.parent }, { ...call, method }, site.signal);
    return new Response(result, { headers: { "content-type": "application/json" } });
  });
  return app;
}

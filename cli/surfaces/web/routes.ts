import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { Context } from "../../platform/context.ts";
import { AgentgridError, asAgentgridError, type ErrorReport, EXIT, usageError } from "../../platform/errors.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { callOperation, commandNamed, type Shown } from "./api.ts";
import { assetRoutes } from "./assets.ts";
import { deviceRoutes, pairingRoute } from "./devices/routes.ts";
import { Feed } from "./feed.ts";
import { handleSocket } from "./socket.ts";
import { bearerOf, type Token } from "./token.ts";
import { forPage } from "./wording.ts";

const MAX_BODY_BYTES = 2 * 1024 * 1024;
const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"];

const HEADERS = {
  // xterm.js sets its colours and sizes through style elements of its own.
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self'; " +
    "manifest-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
};

export interface Access {
  token: Token;
  /** Names besides loopback's, in lower case and with no port. */
  hosts: readonly string[];
  /** The origin by which other devices come, if the server was told of one. */
  tunnel: string | undefined;
}

function refusal(status: number, error: ErrorReport): Response {
  return Response.json({ error }, { status });
}

/**
 * Refuses a foreign Host or Origin. Host is matched without its port, as a forwarded port can be any; Origin must match
 * both.
 */
function refuseForeign({ headers }: Request, { hosts }: Access): Response | undefined {
  const [host, origin] = [headers.get("host")?.toLowerCase() ?? "", headers.get("origin")];
  if (![...LOOPBACK, ...hosts].includes(host.replace(/:\d+$/, ""))) {
    return refusal(403, {
      code: "foreign_host",
      message: "The server does not go by this name",
      hint: "Start it with --allow-host NAME.",
    });
  }
  if (origin === null || URL.parse(origin)?.host === host) return undefined;
  return refusal(403, {
    code: "foreign_origin",
    message: "The request comes from another site",
    hint: "A tunnel has to pass the Host header on as it is.",
  });
}

function shownFailure(thrown: unknown): Shown {
  const error = asAgentgridError(thrown);
  return { result: { error: error.toJSON() }, exit_code: error.exitCode, view: [] };
}

export function routesFor(context: Context, access: Access): Hono {
  const feed = new Feed(context);
  /** The calls under way, by the name that the page gave each. */
  const stoppable = new Map<string, AbortController>();
  const app = new Hono();
  app.use(async (call, next) => {
    await next();
    if (call.res.status === 101) return;
    for (const [name, value] of Object.entries(HEADERS)) call.res.headers.set(name, value);
    if (!call.res.headers.has("cache-control")) call.res.headers.set("cache-control", "no-store");
  });
  app.use(async ({ req }, next) => refuseForeign(req.raw, access) ?? await next());
  app.route("/", assetRoutes());
  app.get("/socket", async ({ req }, next) => {
    if (req.header("upgrade")?.toLowerCase() !== "websocket") return await next();
    const { socket, response } = Deno.upgradeWebSocket(req.raw);
    handleSocket(socket, context, { feed, token: access.token });
    return response;
  });

  const limitBody = bodyLimit({
    maxSize: MAX_BODY_BYTES,
    onError: () =>
      refusal(413, {
        code: "too_large",
        message: "The request is larger than 2 MB",
        hint: "Put the text in a file, and name that.",
      }),
  });
  app.use("/devices/pair", limitBody).route("/devices/pair", pairingRoute(context, access.token));
  app.use(async ({ req }, next) => {
    if (access.token.accepts(bearerOf(req.raw))) return await next();
    return refusal(401, {
      code: "unauthorized",
      message: "The token is missing or wrong",
      hint: "It ends the address that `agentgrid web` prints.",
    });
  });
  app.use(limitBody);
  app.route("/devices", deviceRoutes(context, access));
  app.post("/api/:id", async ({ req }) => {
    const input = parseObject<Record<string, unknown>>((await req.text()).trim() || "{}");
    if (!input || Array.isArray(input)) {
      throw usageError("The body is not a JSON object", 'For example: {"target":"1"}');
    }
    const { view, call = "", host, folder } = req.query();
    const stopping = new AbortController();
    stoppable.set(call, stopping);
    const caller = {
      env: context.env,
      cwd: context.cwd,
      signal: context.signal,
      abandoned: req.raw.signal,
      stopped: stopping.signal,
      place: view === undefined ? {} : { host, folder },
      isInteractive: false,
      progress: () => {},
    };
    const command = await commandNamed(req.param("id"));
    const called = callOperation(caller, command, input).finally(() => stoppable.delete(call));
    const shown = await (view === undefined ? called : called.catch(shownFailure));
    return Response.json(view === undefined ? shown.result : forPage(command, shown), {
      headers: { "x-exit-code": String(shown.exit_code) },
    });
  });
  app.post("/stop/:call", ({ req }) => {
    stoppable.get(req.param("call"))?.abort(new AgentgridError("interrupted", "You stopped it", { hint: "" }));
    return Response.json({});
  });
  app.notFound(() =>
    refusal(404, { code: "not_found", message: "There is nothing here", hint: "The API is POST /api/OPERATION." })
  );
  app.onError((thrown) => {
    const error = asAgentgridError(thrown);
    const status = error.code === "unknown_operation"
      ? 404
      : error.exitCode === EXIT.usage
      ? 400
      : error === thrown
      ? 409
      : 500;
    return refusal(status, error.toJSON());
  });
  return app;
}

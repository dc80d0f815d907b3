import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { Context } from "../../platform/context.ts";
import { AgentgridError, asAgentgridError, type ErrorReport, EXIT, usageError } from "../../platform/errors.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { callOperation, commandNamed, type Shown } from "./api.ts";
import { Feed } from "./feed.ts";
import { handleSocket } from "./socket.ts";
import type { Token } from "./token.ts";
import { forPage } from "./wording.ts";
// The build bundles these two for the browser.
import script from "./app/main.tsx" with { type: "text" };
import styles from "./app/styles/main.css" with { type: "text" };

const MAX_BODY_BYTES = 2 * 1024 * 1024;
const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"];

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content">
<title>agentgrid</title>
<link rel="icon" href="/icon.svg">
<link rel="stylesheet" href="/app.css">
<script type="module" src="/app.js"></script>
<body><noscript>This page needs JavaScript.</noscript></body>
</html>`;
const ICON =
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path fill="#6d7df7" d="M1 1h6v6H1zM9 1h6v6H9zM1 9h6v6H1z"/><path fill="#2fb67c" d="M9 9h6v6H9z"/></svg>`;

const WORKER = `onnotificationclick = (event) => {
  event.notification.close();
  event.waitUntil(clients.matchAll({ includeUncontrolled: true }).then(([page]) => page?.focus() ?? clients.openWindow("/")));
};`;

const ASSETS = {
  "/worker.js": ["text/javascript", WORKER],
  "/": ["text/html", PAGE],
  "/app.js": ["text/javascript", script],
  "/app.css": ["text/css", styles],
  "/icon.svg": ["image/svg+xml", ICON],
} as const;

const HEADERS = {
  // xterm.js sets its colours and sizes through style elements of its own.
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self'; " +
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "cache-control": "no-store",
};

export interface Access {
  token: Token;
  /** Names besides loopback's, in lower case and with no port. */
  hosts: readonly string[];
}

function refusal(status: number, error: ErrorReport): Response {
  return Response.json({ error }, { status, headers: HEADERS });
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
  app.use(async ({ req }, next) => refuseForeign(req.raw, access) ?? await next());
  for (const [path, [type, body]] of Object.entries(ASSETS)) {
    app.get(path, () => new Response(body, { headers: { ...HEADERS, "content-type": `${type}; charset=utf-8` } }));
  }
  app.get("/socket", async ({ req }, next) => {
    if (req.header("upgrade")?.toLowerCase() !== "websocket") return await next();
    const { socket, response } = Deno.upgradeWebSocket(req.raw);
    handleSocket(socket, context, { feed, token: access.token });
    return response;
  });

  app.use(async ({ req }, next) => {
    if (access.token.accepts(/^bearer +(.*)$/i.exec(req.header("authorization") ?? "")?.[1])) return await next();
    return refusal(401, {
      code: "unauthorized",
      message: "The token is missing or wrong",
      hint: "It ends the address that `agentgrid web` prints.",
    });
  });
  app.use(bodyLimit({
    maxSize: MAX_BODY_BYTES,
    onError: () =>
      refusal(413, {
        code: "too_large",
        message: "The request is larger than 2 MB",
        hint: "Put the text in a file, and name that.",
      }),
  }));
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
      headers: { ...HEADERS, "x-exit-code": String(shown.exit_code) },
    });
  });
  app.post("/stop/:call", ({ req }) => {
    stoppable.get(req.param("call"))?.abort(new AgentgridError("interrupted", "You stopped it", { hint: "" }));
    return Response.json({}, { headers: HEADERS });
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

import * as z from "zod/mini";
import type { Context } from "../../platform/context.ts";
import { AgentgridError, messageOf } from "../../platform/errors.ts";
import { described } from "../../platform/operation.ts";
import type { StateFolder } from "../../platform/state_folder.ts";
import { identityIn } from "../identity.ts";
import { lastHubAddress, lockHub, saveHubAddress } from "../local_hub.ts";
import { AccessControl } from "./access_control.ts";
import { indexAgents } from "./directory.ts";
import { openHub } from "./hub.ts";
import { ensureOwner } from "./members.ts";
import { hubFolder } from "./migrations.ts";
import { routesFor } from "./routes.ts";
import { runScheduler } from "./schedules.ts";

const DEFAULT_PORT = 7430;
const LOOPBACK_NAMES = ["127.0.0.1", "localhost", "[::1]"];
const TIDY_MS = 60_000;

export const PORT = described(
  z.optional(z.int().check(z.minimum(0), z.maximum(65_535))),
  `The hub's port (default: its last one, at first ${DEFAULT_PORT})`,
);

export interface HubOptions {
  port?: number | undefined;
  address?: string | undefined;
  /** Its address as others know it, where that is not the one that it listens on. */
  url?: string | undefined;
  isEmbedded?: boolean;
  tls?: { cert: string; key: string } | undefined;
}

export interface RunningHub extends AsyncDisposable {
  url: string;
}

/** With no port asked for: the last one, so that members find it again, or else any. */
function listen(state: StateFolder, options: HubOptions, handler: Deno.ServeHandler): Deno.HttpServer<Deno.NetAddr> {
  const { address: hostname = "127.0.0.1", port = lastHubAddress(state)?.port ?? DEFAULT_PORT, tls } = options;
  try {
    return Deno.serve({ hostname, port, ...tls, onListen: () => {} }, handler);
  } catch (error) {
    if (options.port === undefined && !options.url) return listen(state, { ...options, port: 0 }, handler);
    throw new AgentgridError("port_unusable", `Cannot listen on ${hostname}, port ${port}: ${messageOf(error)}`, {
      hint: tls ? "Check the port, the certificate and its key." : "Give another --port.",
    });
  }
}

/** Starts the hub of a state folder. Undefined if another process runs it. */
export async function startHub(
  { state, notice = () => {} }: Pick<Context, "state" | "notice">,
  options: HubOptions,
): Promise<RunningHub | undefined> {
  const [identity, owner] = [await identityIn(hubFolder(state)), await identityIn(state.network)];
  await using stack = new AsyncDisposableStack();
  if (!stack.use(lockHub(state))) return undefined;
  const hub = stack.use(openHub(state));
  ensureOwner(hub, owner.thumbprint);
  indexAgents(hub);

  const server = stack.use(listen(state, options, (request) => app.fetch(request)));
  const { port } = server.addr;
  const originOf = (host: string): string => new URL(`${options.tls ? "https" : "http"}://${host}:${port}`).origin;
  const { address = "127.0.0.1" } = options;
  const url = options.url ?? originOf(address.includes(":") ? `[${address}]` : address);
  const access = new AccessControl(hub, new Set([url, ...LOOPBACK_NAMES.map(originOf)]));
  const stopping = new AbortController();
  const app = routesFor({ hub, access, url, identity, signal: stopping.signal });
  const schedules = runScheduler(hub, stopping.signal, notice);
  const tidying = setInterval(
    () => Promise.try(() => access.forgetOld()).catch((error) => notice(messageOf(error))),
    TIDY_MS,
  );
  stack.defer(() => {
    stopping.abort();
    clearInterval(tidying);
    return schedules;
  });
  saveHubAddress(state, { url, port, isEmbedded: options.isEmbedded ?? false });
  const running = stack.move();
  return { url, [Symbol.asyncDispose]: () => running.disposeAsync() };
}

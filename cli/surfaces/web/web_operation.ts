import { renderUnicodeCompact } from "uqr";
import * as z from "zod/mini";
import { withoutParentAgent } from "../../agents/environment.ts";
import { announce } from "../../platform/announce.ts";
import { keptGrantWarning } from "../../hosts/push_grants.ts";
import { type Context, derive } from "../../platform/context.ts";
import { AgentgridError, messageOf, usageError } from "../../platform/errors.ts";
import { replaceFile } from "../../platform/files.ts";
import { defineOperation, described, toggle } from "../../platform/operation.ts";
import { startScript } from "../../platform/programs.ts";
import { abortable } from "../../platform/time.ts";
import type { View } from "../../platform/view.ts";
import { CODE_MINUTES, newPairing, type Pairing, revokeDevices } from "./devices/pairing.ts";
import { renewGrants } from "./push/grants.ts";
import { routesFor } from "./routes.ts";
import { Token } from "./token.ts";

const DEFAULT_PORT = 7420;
const OPENER_MS = 86_400_000;

function addressOf(typed: string): URL {
  const url = URL.parse(typed.includes("://") ? typed : `https://${typed}`);
  if (url?.hostname && !url.hostname.includes("*")) return url;
  throw usageError(`"${typed.slice(0, 50)}" is not a host's name`, "For example: --allow-host laptop.example.net");
}

/** With no port asked for, any will do if the usual one is taken. */
function listen(port: number | undefined, handler: Deno.ServeHandler): Deno.HttpServer<Deno.NetAddr> {
  try {
    return Deno.serve({ hostname: "127.0.0.1", port: port ?? DEFAULT_PORT, onListen: () => {} }, handler);
  } catch (error) {
    if (port === undefined) return listen(0, handler);
    throw new AgentgridError("port_unusable", `Cannot listen on port ${port}: ${messageOf(error)}`, {
      hint: "Give another --port.",
    });
  }
}

/** Anyone can list a process's arguments, so the browser is given a private file that leads to the address. */
function openBrowser({ state, env }: Context, url: string): void {
  const path = `${state.root}/web.html`;
  replaceFile(
    path,
    `<!doctype html><meta http-equiv="refresh" content="0;url=${url}"><a href="${url}">agentgrid</a>\n`,
    0o600,
  );
  startScript(`${Deno.build.os === "darwin" ? "open" : "xdg-open"} "$1" >/dev/null 2>&1`, [path], {
    env,
    limitMs: OPENER_MS,
  });
}

function presentPairing({ code, url }: Pairing, hasTunnel: boolean): View {
  const advice = "A phone reaches that address only through a forwarded port. With a tunnel, give --allow-host NAME.";
  return [
    "",
    ...renderUnicodeCompact(url, { border: 2 }).split("\n"),
    `Scan this, or open ${new URL(url).origin} on the device and type:`,
    `  ${code}`,
    { text: `It works once, for ${CODE_MINUTES} minutes.`, tone: "quiet" },
    ...hasTunnel ? [] : [{ text: advice, tone: "attention" } as const],
  ];
}

export default defineOperation({
  effect: "write",
  details:
    "It listens on this machine only, until it is stopped. Whoever has the address that it prints can type into your panes.",
  input: z.object({
    port: described(
      z.optional(z.int().check(z.minimum(0), z.maximum(65_535))),
      `Default ${DEFAULT_PORT}, or a free one`,
    ),
    no_open: toggle("Do not open a browser"),
    allow_host: described(z.optional(z.array(z.string())), "The name of a private tunnel that leads here; repeatable"),
    new_token: toggle("Replace the token and revoke every device, so that earlier addresses stop working"),
    qr: toggle("Show a one-time code that pairs a phone, for the first --allow-host"),
  }),
  needsCleanUp: true,
  commandLine: { examples: ["web --qr --allow-host laptop.example.net"] },

  async run(caller, input): Promise<never> {
    const tunnels = (input.allow_host ?? []).flatMap((list) => list.split(",")).map((name) => addressOf(name.trim()));
    const [hosts, tunnel] = [tunnels.map(({ hostname }) => hostname), tunnels[0]?.origin];
    const token = new Token(caller, { isRenewed: input.new_token ?? false });
    if (input.new_token) {
      // Whoever had the old token could have paired a device.
      await revokeDevices(caller, (devices) => devices);
      const missed = await renewGrants(caller);
      if (missed.length > 0) caller.notice?.(keptGrantWarning(missed));
    }
    // The person at the page is neither in the pane that the server runs in, nor the agent that started it.
    const { TMUX_PANE: _pane, AGENTGRID_AGENT_ID: _agent, ...env } = withoutParentAgent(caller.env);
    const app = routesFor(derive(caller, { env }), { token, hosts, tunnel });
    await using server = listen(input.port, (request) => app.fetch(request));
    const origin = `http://127.0.0.1:${server.addr.port}`;
    const url = `${origin}/#token=${token.current}`;
    const pairing = input.qr ? await newPairing(caller, tunnel ?? origin) : undefined;
    await announce(caller, { url, pairing }, [url, ...pairing ? presentPairing(pairing, Boolean(tunnel)) : []]);
    if (!input.no_open) openBrowser(caller, url);
    return await abortable(new Promise<never>(() => {}), caller.signal);
  },
  present: () => [],
});

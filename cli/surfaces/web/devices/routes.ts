// What the page asks about devices. These are no operations, since they depend on whose token came with the request.
import { Hono, type HonoRequest } from "hono";
import { encode } from "uqr";
import * as z from "zod/mini";
import type { Context } from "../../../platform/context.ts";
import { refusal, usageError } from "../../../platform/errors.ts";
import { parseObject } from "../../../platform/json_lines.ts";
import { changeDevice, changeDeviceFile, type Device, readDeviceFile } from "../../../terminal/alerts/devices.ts";
import { presenceRelay, renewGrants } from "../push/grants.ts";
import { notePresence } from "../push/presence.ts";
import { bearerOf, type Token } from "../token.ts";
import { describeDevice, type DeviceSummary } from "./devices_operation.ts";
import { addDevice, newPairing, type Pairing, revokeDevices, useCode } from "./pairing.ts";

const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])$/;

export interface DeviceList {
  devices: DeviceSummary[];
  /** The id of the one that asks, unless it has the server's own token. */
  own: string | null;
}

export interface ShownPairing extends Pairing {
  /** The QR code's rows. True is dark. */
  modules: boolean[][];
}

function isPushService(endpoint: string): boolean {
  const url = URL.parse(endpoint);
  return url?.protocol === "https:" || (url?.protocol === "http:" && LOOPBACK.test(url.hostname));
}

const NAME = z.string().check(z.trim(), z.regex(/^\P{Cc}{1,60}$/u));
const PUSH = z.object({
  subscription: z.object({
    endpoint: z.string().check(z.maxLength(2048), z.refine(isPushService)),
    keys: z.object({
      p256dh: z.string().check(z.regex(/^[\w-]{87}$/)),
      auth: z.string().check(z.regex(/^[\w-]{22}$/)),
    }),
  }),
  details: z.boolean(),
  turns: z.boolean(),
});

async function bodyOf<Shape extends z.core.$ZodShape>(
  req: HonoRequest,
  shape: Shape,
): Promise<z.output<z.ZodMiniObject<Shape>>> {
  const parsed = z.object(shape).safeParse(parseObject(await req.text()));
  if (parsed.success) return parsed.data;
  const key = parsed.error.issues[0]?.path.join(".") || "body";
  throw usageError(`The ${key} is not valid`, key === "name" ? "Give one line of up to 60 characters." : "");
}

/** The one route that needs no token. A browser that pairs again gives up the token that it had. */
export function pairingRoute(context: Context, token: Token): Hono {
  return new Hono().post("/", async ({ req }) => {
    const { code, name } = await bodyOf(req, { code: z.string(), name: NAME });
    const earlier = token.deviceOf(bearerOf(req.raw));
    const issued = await changeDeviceFile(context, (file) => {
      useCode(file, code);
      file.devices = file.devices.filter(({ id }) => id !== earlier?.id);
      return addDevice(file, name);
    });
    renewGrants(context);
    return Response.json({ token: issued });
  });
}

/** `tunnel` is the origin at which other devices reach the server, if it was told of one. */
export function deviceRoutes(context: Context, { token, tunnel }: { token: Token; tunnel: string | undefined }): Hono {
  const deviceOf = (req: HonoRequest): Device | undefined => token.deviceOf(bearerOf(req.raw));
  const originOf = (req: HonoRequest): URL => new URL(req.header("origin") ?? req.url);
  const sending = (): Promise<typeof import("../push/send.ts")> => import("../push/send.ts");
  const tellHosts = presenceRelay(context);
  const answers: Record<string, (req: HonoRequest) => object | Promise<object>> = {
    list: (req): DeviceList => ({
      devices: readDeviceFile(context).devices.map(describeDevice),
      own: deviceOf(req)?.id ?? null,
    }),
    async code(req): Promise<ShownPairing> {
      const { origin, hostname } = originOf(req);
      const pairing = await newPairing(context, LOOPBACK.test(hostname) ? tunnel ?? origin : origin);
      return { ...pairing, modules: encode(pairing.url, { border: 4 }).data };
    },
    async revoke(req) {
      const { id } = await bodyOf(req, { id: z.string() });
      await revokeDevices(context, (devices) => devices.filter((device) => device.id === id));
      renewGrants(context);
      return {};
    },
    async presence(req) {
      const { here } = await bodyOf(req, { here: z.boolean() });
      notePresence(context, here);
      tellHosts(here);
      return {};
    },
    key: async () => ({ key: (await (await sending()).vapidKeys(context)).publicKey }),
    /** A browser that has the server's own token gets one for itself, so that revoking it means what it says. */
    async push(req) {
      const { name, push } = await bodyOf(req, { name: NAME, push: z.nullable(PUSH) });
      const issued = push && !deviceOf(req) ? await changeDeviceFile(context, (file) => addDevice(file, name)) : null;
      const { origin, protocol, hostname } = originOf(req);
      // Apple's service refuses a contact on localhost.
      const contact = protocol === "https:" && !LOOPBACK.test(hostname) ? origin : "mailto:agentgrid@example.com";
      await changeDevice(context, (token.deviceOf(issued) ?? deviceOf(req))?.id ?? "", (device) => {
        if (device.push?.subscription.endpoint !== push?.subscription.endpoint) device.push_error = null;
        device.push = push && { ...push, contact };
      });
      renewGrants(context);
      return { token: issued };
    },
    async test(req) {
      const { id, push } = deviceOf(req) ?? {};
      if (!id || !push) throw refusal("no_push", "This device gets no pushes", "Turn notifications off and on again.");
      const message = { title: "agentgrid", body: "Pushes reach this device.", address: "#/devices", tag: "test" };
      const failure = await (await sending()).sendPush(context, { id, push }, message);
      if (failure) throw refusal("push_failed", `The push was not sent: ${failure.reason}`, "");
      return {};
    },
  };
  const app = new Hono();
  for (const [name, answer] of Object.entries(answers)) {
    app.post(`/${name}`, async ({ req }) => Response.json(await answer(req)));
  }
  return app;
}

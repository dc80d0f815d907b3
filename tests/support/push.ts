// A stand-in for a browser maker's push service. It also holds each browser's keys, so it reads what it is sent.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createDecipheriv, createECDH, hkdfSync, randomBytes } from "node:crypto";
import { importJWK, jwtVerify } from "jose";
import { namesIn } from "../../cli/platform/files.ts";
import { isLocked } from "../../cli/platform/locks.ts";
import { until } from "./world.ts";

/** As RFC 8291 says, and with none of the sender's libraries. */
function decrypt(body, { curve, auth }) {
  const [salt, sender, sealed] = [body.subarray(0, 16), body.subarray(21, 86), body.subarray(86)];
  const derive = (...inputs) => Buffer.from(hkdfSync("sha256", ...inputs));
  const info = Buffer.concat([Buffer.from("WebPush: info\0"), curve.getPublicKey(), sender]);
  const secret = derive(curve.computeSecret(sender), auth, info, 32);
  const decipher = createDecipheriv(
    "aes-128-gcm",
    derive(secret, salt, "Content-Encoding: aes128gcm\0", 16),
    derive(secret, salt, "Content-Encoding: nonce\0", 12),
  ).setAuthTag(sealed.subarray(-16));
  const padded = Buffer.concat([decipher.update(sealed.subarray(0, -16)), decipher.final()]);
  return JSON.parse(padded.subarray(0, padded.lastIndexOf(2)).toString());
}

/** RFC 8292: the request is signed, for this service, by the key that the browser subscribed with. */
async function verify(request, key) {
  const [, token, given] = /^vapid t=(\S+), k=(\S+)$/.exec(request.headers.get("authorization"));
  assert.equal(given, key);
  const [x, y] = [1, 33].map((at) => Buffer.from(key, "base64url").subarray(at, at + 32).toString("base64url"));
  const { payload } = await jwtVerify(token, await importJWK({ kty: "EC", crv: "P-256", x, y }, "ES256"), {
    audience: new URL(request.url).origin,
    requiredClaims: ["sub", "exp"],
  });
  assert(payload.exp * 1000 <= Date.now() + 86_400_000, "it has at most 24 hours left");
}

export function pushService() {
  const browsers = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen: () => {} }, async (request) => {
    const browser = browsers[new URL(request.url).pathname.slice(1)];
    const body = Buffer.from(await request.arrayBuffer());
    await verify(request, browser.key);
    assert.equal(request.headers.get("content-encoding"), "aes128gcm");
    assert(Number(request.headers.get("ttl")) > 0);
    const status = await browser.answers.shift() ?? 201;
    if (status === 201) browser.got.push(decrypt(body, browser));
    return new Response(null, { status });
  });
  return {
    /** `got` has its pushes, and `answers` takes the statuses for its next requests. */
    subscribe(key) {
      const [curve, auth] = [createECDH("prime256v1"), randomBytes(16)];
      const keys = { p256dh: curve.generateKeys().toString("base64url"), auth: auth.toString("base64url") };
      const subscription = { endpoint: `http://127.0.0.1:${server.addr.port}/${browsers.length}`, keys };
      browsers.push({ key, curve, auth, subscription, got: [], answers: [] });
      return browsers.at(-1);
    },
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

export async function callDevices(server, name, body = {}, token = server.token) {
  const response = await fetch(`${server.origin}/devices/${name}`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify(body),
  });
  return { ...await response.json(), http: response.status };
}

/** A browser that has turned notifications on. */
export async function subscribe(server, service, name, choices = {}) {
  const browser = service.subscribe((await callDevices(server, "key")).key);
  const push = { subscription: browser.subscription, details: false, turns: false, ...choices };
  const { error, token } = await callDevices(server, "push", { name, push });
  assert.equal(error, undefined);
  return Object.assign(browser, { token });
}

export function untilAllSent(world) {
  return until(
    "the sender has nothing left, and has gone",
    () => namesIn(`${world.state}/run/pushes`).length === 0 && !isLocked(`${world.state}/run/push-presence.lock`),
  );
}

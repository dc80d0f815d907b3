// What shows a push service that a push comes from the sender that the browser subscribed to (RFC 8292).
import { importJWK, SignJWT } from "jose";
import type { DeviceFile, PushSettings } from "../../../terminal/alerts/devices.ts";
import type { Signature } from "../../../terminal/alerts/recipients.ts";

/** Services refuse a signature that has more than 24 hours left. */
export const SIGNATURE_MS = 12 * 3_600_000;

const BASE64URL = { alphabet: "base64url", omitPadding: true } as const;

export async function sign(
  { publicKey, privateKey }: NonNullable<DeviceFile["keys"]>,
  { subscription, contact }: PushSettings,
  expires_at: number,
): Promise<Signature> {
  const point = Uint8Array.fromBase64(publicKey, BASE64URL);
  const [x, y] = [point.subarray(1, 33).toBase64(BASE64URL), point.subarray(33).toBase64(BASE64URL)];
  const token = await new SignJWT({
    aud: new URL(subscription.endpoint).origin,
    sub: contact,
    exp: Math.floor(expires_at / 1000),
  })
    .setProtectedHeader({ typ: "JWT", alg: "ES256" })
    .sign(await importJWK({ kty: "EC", crv: "P-256", x, y, d: privateKey }, "ES256"));
  return { header: `vapid t=${token}, k=${publicKey}`, expires_at };
}

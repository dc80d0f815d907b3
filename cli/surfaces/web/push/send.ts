// @ts-types="./web_push.d.ts"
import { generateRequestDetails, generateVAPIDKeys } from "web-push";
import type { Context } from "../../../platform/context.ts";
import { digestOf } from "../../../platform/digest.ts";
import { messageOf } from "../../../platform/errors.ts";
import { changeDevice, changeDeviceFile, type DeviceFile } from "../../../terminal/alerts/devices.ts";
import { PUSH_LIFE_MS } from "../../../terminal/alerts/push_queue.ts";
import { currentSignature, type Recipient } from "../../../terminal/alerts/recipients.ts";
import type { PushMessage } from "./message.ts";
import { sign, SIGNATURE_MS } from "./signature.ts";

const REQUEST_LIMIT_MS = 15_000;

export interface PushFailure {
  /** `gone`: the subscription has ended. `unavailable`: a later try may work. */
  kind: "gone" | "unavailable" | "refused";
  reason: string;
  retryAfterMs?: number;
}

export function vapidKeys(context: Context): Promise<NonNullable<DeviceFile["keys"]>> {
  return changeDeviceFile(context, (file) => file.keys ??= generateVAPIDKeys());
}

async function post(context: Context, recipient: Recipient, message: PushMessage): Promise<PushFailure | undefined> {
  const { push, grant } = recipient;
  const signature = grant
    ? currentSignature(recipient)
    : await sign(await vapidKeys(context), push, Date.now() + SIGNATURE_MS);
  if (!signature) return { kind: "gone", reason: "its grant has expired" };
  const { endpoint } = push.subscription;
  const request = generateRequestDetails(push.subscription, JSON.stringify(message), {
    headers: { authorization: signature.header },
    TTL: PUSH_LIFE_MS / 1000,
    urgency: "high",
    // The service reads this header, and keeps only the last push of a topic for a device that is off.
    topic: digestOf(`${push.subscription.keys.auth} ${message.tag}`).slice(0, 32),
  });
  const { host } = new URL(endpoint);
  const signal = AbortSignal.any([context.signal, AbortSignal.timeout(REQUEST_LIMIT_MS)]);
  // fetch's own error would quote the endpoint, which is a secret.
  const response = await fetch(endpoint, { ...request, redirect: "manual", signal }).catch(() => undefined);
  if (!response) return { kind: "unavailable", reason: `${host} is out of reach` };
  await response.body?.cancel();
  const { ok, status, headers } = response;
  if (ok) return undefined;
  if (status === 404 || status === 410) return { kind: "gone", reason: "its subscription has ended" };
  const kind = status === 429 || status >= 500 ? "unavailable" : "refused";
  return { kind, reason: `${host} answered ${status}`, retryAfterMs: Number(headers.get("retry-after")) * 1000 || 0 };
}

/** Sends one push, and stores how that went. A subscription that has ended is dropped. */
export async function sendPush(
  context: Context,
  recipient: Recipient,
  message: PushMessage,
): Promise<PushFailure | undefined> {
  const { id, push, grant } = recipient;
  const failure = await post(context, recipient, message)
    .catch((error): PushFailure => ({ kind: "refused", reason: messageOf(error) }));
  if (grant) {
    if (failure) context.notice?.(`a push to another machine's device was not sent: ${failure.reason}`);
    return failure;
  }
  await changeDevice(context, id, (device) => {
    if (device.push?.subscription.endpoint !== push.subscription.endpoint) return;
    device.push_error = failure?.reason ?? null;
    if (failure?.kind === "gone") device.push = null;
  }).catch((error) => context.notice?.(`a push's outcome was not stored: ${messageOf(error)}`));
  return failure;
}

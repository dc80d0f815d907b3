// This browser's notifications: what the person has chosen, its push subscription, and the service worker.
import type { PushMessage } from "../../push/message.ts";
import { go } from "../address.ts";
import { switchToken, update } from "../connection.ts";
import { callDevices, nameOfBrowser } from "./calls.ts";

/** A browser that cannot reach its push service may never say so. */
const SUBSCRIBE_LIMIT_MS = 15_000;

export interface Choices {
  isOn: boolean;
  details: boolean;
  turns: boolean;
  /** The server has this browser's subscription. */
  isPushed: boolean;
}

/** Browsers keep these from a page that is on neither HTTPS nor loopback, and iOS from one that is not installed. */
export const CAN_NOTIFY = "serviceWorker" in navigator && "Notification" in globalThis;

export function choices(): Choices {
  const stored = JSON.parse(localStorage.getItem("notifications") ?? "{}");
  const isOn = CAN_NOTIFY && Notification.permission === "granted" && stored.isOn !== false;
  return { details: false, turns: false, isPushed: false, ...stored, isOn };
}

function store(change: Partial<Choices>): void {
  localStorage.setItem("notifications", JSON.stringify({ ...choices(), ...change }));
  update({});
}

async function subscribe(): Promise<PushSubscription | undefined> {
  const { key } = await callDevices<{ key: string }>("key");
  const { pushManager } = await navigator.serviceWorker.ready;
  const ask = (): Promise<PushSubscription> =>
    pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key });
  // A subscription that was made for another key stands in the way.
  const replace = async (): Promise<PushSubscription | undefined> =>
    await (await pushManager.getSubscription())?.unsubscribe() ? await ask() : undefined;
  const late = new Promise<undefined>((resolve) => setTimeout(resolve, SUBSCRIBE_LIMIT_MS));
  return pushManager && await Promise.race([ask().catch(replace).catch(() => undefined), late]);
}

/** Nothing is stored here until the server has it, so the page never shows a choice that pushes do not follow. */
export async function choose(change: Partial<Choices>): Promise<void> {
  if (change.isOn && await Notification.requestPermission() !== "granted") return update({});
  const { isOn, details, turns } = { ...choices(), ...change };
  const subscription = isOn ? await subscribe() : undefined;
  const push = subscription ? { subscription, details, turns } : null;
  const { token } = await callDevices<{ token: string | null }>("push", { name: nameOfBrowser(), push });
  if (token) switchToken(token);
  store({ isOn, details, turns, isPushed: push !== null });
}

let isRenewed = false;

/** A browser may replace its subscription at any time, so the server is told it once for each visit. */
export function renewSubscription(): void {
  if (isRenewed) return;
  isRenewed = true;
  const { isOn, isPushed, details, turns } = choices();
  if (!isOn || !isPushed) return;
  callDevices<{ own: string | null }>("list").then(async ({ own }) => {
    // One that was revoked, and has come back with the server's own token, is asked anew.
    if (!own) return store({ isOn: false, isPushed: false });
    const subscription = await subscribe();
    if (subscription) await callDevices("push", { name: nameOfBrowser(), push: { subscription, details, turns } });
  }).catch(() => {});
}

export async function showNotification(message: PushMessage): Promise<void> {
  (await navigator.serviceWorker.ready).active?.postMessage(message);
}

export function startWorker(): void {
  if (!("serviceWorker" in navigator)) return;
  navigator.serviceWorker.onmessage = ({ data }) => go(data);
  // The page works without it, as in a private window.
  navigator.serviceWorker.register("/worker.js").catch(() => {});
}

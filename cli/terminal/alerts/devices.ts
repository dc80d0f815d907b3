// The browsers that are paired with the web app, and where their pushes go.
import type { Context } from "../../platform/context.ts";
import { refusal } from "../../platform/errors.ts";
import { readText, rewriteFile } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { lock } from "../../platform/locks.ts";

export interface PushSettings {
  subscription: { endpoint: string; keys: { p256dh: string; auth: string } };
  /** Push services want an address for the sender. */
  contact: string;
  /** Labels, questions and commands may be shown. */
  details: boolean;
  /** The end of an agent's turn is pushed too. */
  turns: boolean;
}

export interface Device {
  id: string;
  name: string;
  token_digest: string;
  paired_at: number;
  seen_at: number;
  push: PushSettings | null;
  /** Why the last push did not go. */
  push_error: string | null;
}

export interface DeviceFile {
  devices: Device[];
  codes: { digest: string; expires_at: number }[];
  /** The VAPID pair that signs pushes. Each subscription is tied to it. */
  keys?: { publicKey: string; privateKey: string };
}

function pathOf({ state }: Context): string {
  return `${state.root}/web-devices.json`;
}

function parse(text: string | undefined): DeviceFile | undefined {
  const file = text === undefined ? { devices: [], codes: [] } : parseObject<DeviceFile>(text);
  return Array.isArray(file?.devices) && Array.isArray(file.codes) ? file : undefined;
}

/** A damaged file lets no device in, and gets none a push. */
export function pairedDevices(context: Context): Device[] {
  return parse(readText(pathOf(context)))?.devices ?? [];
}

export function readDeviceFile(context: Context): DeviceFile {
  const file = parse(readText(pathOf(context)));
  if (file) return file;
  throw refusal("devices_damaged", `${pathOf(context)} is damaged`, "Remove it, and pair your devices again.");
}

/** `change` edits the file's content in place. If it throws, nothing is stored. */
export async function changeDeviceFile<T>(context: Context, change: (file: DeviceFile) => T): Promise<T> {
  context.state.create();
  using _lock = await lock(context.state.lockFile("devices"), context.signal);
  const file = readDeviceFile(context);
  const before = JSON.stringify(file);
  const result = change(file);
  if (JSON.stringify(file) !== before) rewriteFile(pathOf(context), `${JSON.stringify(file, null, 2)}\n`);
  return result;
}

/** Does nothing if the device has been revoked meanwhile. */
export function changeDevice(context: Context, id: string, change: (device: Device) => void): Promise<void> {
  return changeDeviceFile(context, ({ devices }) => devices.filter((device) => device.id === id).forEach(change));
}

// One-time codes, and the tokens that they are exchanged for. Only digests of either are stored.
import type { Context } from "../../../platform/context.ts";
import { digestOf } from "../../../platform/digest.ts";
import { refusal } from "../../../platform/errors.ts";
import { newId } from "../../../platform/ids.ts";
import { changeDeviceFile, type Device, type DeviceFile } from "../../../terminal/alerts/devices.ts";
import { newToken } from "../token.ts";

export const CODE_MINUTES = 10;
/** 32 symbols, with none that looks like another. Twelve are 60 bits, which cannot be guessed in a code's life. */
const SYMBOLS = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ";
const CODE_LENGTH = 12;

export interface Pairing {
  code: string;
  url: string;
  expires_at: string;
}

/** A code may be typed in any letter case, and with or without its dashes. */
function digestOfCode(code: string): string {
  return digestOf(code.toUpperCase().replace(/[^A-Z\d]/g, ""));
}

export async function newPairing(context: Context, origin: string): Promise<Pairing> {
  const symbols = Array.from(crypto.getRandomValues(new Uint8Array(CODE_LENGTH)), (byte) => SYMBOLS[byte % 32]);
  const code = symbols.join("").replace(/.{4}(?!$)/g, "$&-");
  const expires_at = Date.now() + CODE_MINUTES * 60_000;
  await changeDeviceFile(context, (file) => {
    file.codes = [...file.codes.filter((one) => one.expires_at > Date.now()), {
      digest: digestOfCode(code),
      expires_at,
    }];
  });
  return { code, url: `${origin}/#pair=${code}`, expires_at: new Date(expires_at).toISOString() };
}

/** Returns the new device's token. */
export function addDevice(file: DeviceFile, name: string): string {
  const [token, now] = [newToken(), Date.now()];
  const known = { id: newId(6), name, token_digest: digestOf(token), paired_at: now, seen_at: now };
  file.devices.push({ ...known, push: null, push_error: null });
  return token;
}

export function useCode(file: DeviceFile, code: string): void {
  const digest = digestOfCode(code);
  const found = file.codes.find((one) => one.digest === digest && one.expires_at > Date.now());
  if (!found) {
    throw refusal("bad_code", "That code is wrong, used or too old", `A code works once, for ${CODE_MINUTES} minutes.`);
  }
  file.codes = file.codes.filter((one) => one !== found);
}

/** Unused codes end too, since a revoked device may have asked for one. */
export function revokeDevices(context: Context, choose: (devices: Device[]) => Device[]): Promise<Device[]> {
  return changeDeviceFile(context, (file) => {
    const revoked = choose(file.devices);
    file.devices = file.devices.filter((device) => !revoked.includes(device));
    file.codes = [];
    return revoked;
  });
}

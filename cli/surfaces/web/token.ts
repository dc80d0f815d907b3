import { randomBytes, timingSafeEqual } from "node:crypto";
import type { Context } from "../../platform/context.ts";
import { digestOf } from "../../platform/digest.ts";
import { readText, replaceFile } from "../../platform/files.ts";
import { changeDevice, type Device, pairedDevices } from "../../terminal/alerts/devices.ts";

const FORM = /^[\w-]{43}$/;

export function newToken(): string {
  return randomBytes(32).toString("base64url");
}

export function bearerOf({ headers }: Request): string | undefined {
  return /^bearer +(.*)$/i.exec(headers.get("authorization") ?? "")?.[1];
}

/** The server's own token, which is kept in a file so that an open page survives a restart, and those of devices. */
export class Token {
  readonly #context: Context;
  readonly #path: string;
  #last = "";

  constructor(context: Context, { isRenewed }: { isRenewed: boolean }) {
    const { state } = this.#context = context;
    this.#path = `${state.root}/web-token`;
    if (!isRenewed && this.current) return;
    state.create();
    this.#last = newToken();
    replaceFile(this.#path, `${this.#last}\n`, 0o600);
  }

  /** Read each time, so that replacing it shuts people out of servers that are running too. */
  get current(): string {
    const kept = readText(this.#path)?.trim() ?? "";
    return this.#last = FORM.test(kept) ? kept : this.#last;
  }

  accepts(given: unknown): boolean {
    const encoder = new TextEncoder();
    return typeof given === "string" && FORM.test(given) &&
      (timingSafeEqual(encoder.encode(given), encoder.encode(this.current)) || this.deviceOf(given) !== undefined);
  }

  deviceOf(given: unknown): Device | undefined {
    const digest = typeof given === "string" && digestOf(given);
    return pairedDevices(this.#context).find(({ token_digest }) => token_digest === digest);
  }

  /** Records that a device has connected. A full disk must not keep it out. */
  noteUse(given: unknown): void {
    const id = this.deviceOf(given)?.id;
    if (id) changeDevice(this.#context, id, (device) => device.seen_at = Date.now()).catch(() => {});
  }
}

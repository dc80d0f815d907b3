import { randomBytes, timingSafeEqual } from "node:crypto";
import type { Context } from "../../platform/context.ts";
import { readText, replaceFile } from "../../platform/files.ts";

const TOKEN = /^[\w-]{43}$/;

/** It is kept, so that an open page and a phone's bookmark outlive a restart. */
export function loadToken({ state }: Context, { isRenewed }: { isRenewed: boolean }): string {
  const path = `${state.root}/web-token`;
  const kept = readText(path)?.trim() ?? "";
  if (!isRenewed && TOKEN.test(kept)) return kept;
  const token = randomBytes(32).toString("base64url");
  state.create();
  replaceFile(path, `${token}\n`, 0o600);
  return token;
}

export function isToken(given: unknown, token: string): boolean {
  return typeof given === "string" && TOKEN.test(given) &&
    timingSafeEqual(...[given, token].map((text) => new TextEncoder().encode(text)) as [Uint8Array, Uint8Array]);
}

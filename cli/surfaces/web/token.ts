import { randomBytes, timingSafeEqual } from "node:crypto";
import type { Context } from "../../platform/context.ts";
import { readText, replaceFile } from "../../platform/files.ts";

const FORM = /^[\w-]{43}$/;

/** The web app's access token. It is kept in a file, so that an open page and a phone's bookmark survive a restart. */
export class Token {
  readonly #path: string;
  #last = "";

  constructor({ state }: Context, { isRenewed }: { isRenewed: boolean }) {
    this.#path = `${state.root}/web-token`;
    if (!isRenewed && this.current) return;
    state.create();
    this.#last = randomBytes(32).toString("base64url");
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
      timingSafeEqual(encoder.encode(given), encoder.encode(this.current));
  }
}

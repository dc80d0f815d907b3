// Authenticates requests, refuses replays and limits each member's rate.
import { type AgentgridError, refusal } from "../../platform/errors.ts";
import { CLOCK_SKEW_SECONDS, type Signed, verifyRequest } from "../identity.ts";
import { digestOf } from "../../platform/digest.ts";
import type { Hub, Member } from "./hub.ts";
import { memberWithCredential, notAMember } from "./members.ts";

const BURST = 2000;
const REQUESTS_PER_SECOND = 200;
const MAX_OPEN_REQUESTS = 256;
/** After this long a signature has expired, even with the greatest clock skew allowed. */
const NONCE_LIFE_MS = (2 * CLOCK_SKEW_SECONDS + 60) * 1000;
const CALL_LIFE_MS = 86_400_000;

function unauthorized(message: string, hint: string): AgentgridError {
  return refusal("unauthorized", message, hint);
}

export class AccessControl {
  readonly #hub: Hub;
  readonly #origins: ReadonlySet<string>;
  readonly #clock: () => number;
  readonly #loads = new Map<string, { allowance: number; at: number; open: number }>();

  /** `origins` are the hub's own addresses. A request signed for another hub is no good here. */
  constructor(hub: Hub, origins: ReadonlySet<string>, clock = (): number => performance.now()) {
    this.#clock = clock;
    this.#hub = hub;
    this.#origins = origins;
  }

  /** Checks a signature, before the body is read. */
  async signatureOf(request: Request): Promise<Signed> {
    const token = /^Signature (\S{1,4000})$/i.exec(request.headers.get("authorization") ?? "")?.[1] ?? "";
    const signed = await verifyRequest(token).catch(() => {
      throw unauthorized("The request has no good signature", "Check that this machine's clock and the hub's agree.");
    });
    const url = URL.parse(signed.url);
    if (url && this.#origins.has(url.origin) && url.pathname === new URL(request.url).pathname) return signed;
    throw unauthorized(
      `The request was signed for ${signed.url.slice(0, 200)}`,
      "Start the hub with that address as --url.",
    );
  }

  /** Checks the body and stores the nonce, so that the request cannot be replayed, even after a restart. */
  consumeNonce({ nonce, thumbprint, bodyDigest }: Signed, body: string): void {
    if (bodyDigest !== digestOf(body, "base64url")) {
      throw unauthorized("The body is not the one that was signed", "Sign it again.");
    }
    const { changes } = this.#hub.store.run(
      "INSERT OR IGNORE INTO nonces VALUES (?, ?)",
      `${thumbprint}/${nonce}`,
      Date.now(),
    );
    if (changes === 0) throw unauthorized("This request has been made before", "Sign each request anew.");
  }

  signer({ thumbprint }: Signed): Member {
    const member = memberWithCredential(this.#hub, thumbprint);
    if (member && member.kind !== "client") return member;
    throw notAMember();
  }

  bearer(request: Request): Member {
    const token = /^Bearer +(\S{1,200})$/i.exec(request.headers.get("authorization") ?? "")?.[1];
    const member = token && memberWithCredential(this.#hub, digestOf(token, "base64url"));
    if (member && member.kind === "client") return member;
    throw unauthorized("A bearer token is needed", "The hub's owner makes one with: agentgrid hub token");
  }

  /** Counts a request against its member's limits. Dispose of it when the response has ended. */
  admit({ id }: Member): Disposable {
    const now = this.#clock();
    const load = this.#loads.get(id) ?? { allowance: BURST, at: now, open: 0 };
    this.#loads.set(id, load);
    load.allowance = Math.min(BURST, load.allowance + (now - load.at) / 1000 * REQUESTS_PER_SECOND);
    load.at = now;
    if (load.allowance < 1 || load.open >= MAX_OPEN_REQUESTS) {
      const limits = `${REQUESTS_PER_SECOND} a second, and ${MAX_OPEN_REQUESTS} at once`;
      throw refusal("rate_limited", "Too many requests", `The limits are ${limits}.`);
    }
    load.allowance--;
    load.open++;
    return { [Symbol.dispose]: () => void load.open-- };
  }

  forgetOld(): void {
    const { store } = this.#hub;
    store.run("DELETE FROM nonces WHERE at < ?", Date.now() - NONCE_LIFE_MS);
    store.run("DELETE FROM calls WHERE at < ?", Date.now() - CALL_LIFE_MS);
    store.run("DELETE FROM invitations WHERE uses = 0 OR expires_at < ?", Date.now());
  }
}

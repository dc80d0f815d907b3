// Each member has an Ed25519 key, and signs every request with it.
import { calculateJwkThumbprint, EmbeddedJWK, type JWK, type JWTHeaderParameters, jwtVerify, SignJWT } from "jose";
import { generateKeyPairSync } from "node:crypto";
import { digestOf } from "../platform/digest.ts";
import { AgentgridError } from "../platform/errors.ts";
import { makeFolder, readText, statOf } from "../platform/files.ts";

export const ALGORITHM = "EdDSA";
const TYPE = "agentgrid-request+jwt";
/** How far apart two clocks may be. */
export const CLOCK_SKEW_SECONDS = 120;

export interface Identity {
  privateKey: CryptoKey;
  publicKey: JWK;
  thumbprint: string;
}

/** Linking fails if the file exists, so two first runs end with one key, which is never seen half-written. */
function makeKey(path: string): void {
  const draft = `${path}.${crypto.randomUUID()}`;
  const key = generateKeyPairSync("ed25519").privateKey.export({ format: "jwk" });
  Deno.writeTextFileSync(draft, `${JSON.stringify(key)}\n`, { mode: 0o600 });
  using written = Deno.openSync(draft);
  written.syncSync();
  try {
    Deno.linkSync(draft, path);
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
  } finally {
    Deno.removeSync(draft);
  }
}

/** Loads the key in a folder, or makes it. */
export async function identityIn(folder: string): Promise<Identity> {
  const path = `${folder}/key.json`;
  makeFolder(folder);
  if (!statOf(path)) makeKey(path);
  try {
    const { kty, crv, x, d } = JSON.parse(readText(path) ?? "");
    const publicKey = { kty, crv, x };
    const privateKey = await crypto.subtle.importKey("jwk", { ...publicKey, d }, "Ed25519", false, ["sign"]);
    return { privateKey, publicKey, thumbprint: await calculateJwkThumbprint(publicKey) };
  } catch {
    throw new AgentgridError("bad_key", `${path} is not an Ed25519 key`, {
      hint: "Put back a copy. If you remove it, a new key is made, and that needs a new invitation.",
    });
  }
}

/** The token is good for this address and this body, once. */
export function signRequest({ privateKey, publicKey }: Identity, url: string, body: string): Promise<string> {
  return new SignJWT({ url, body: digestOf(body, "base64url") })
    .setProtectedHeader({ alg: ALGORITHM, typ: TYPE, jwk: publicKey })
    .setJti(crypto.randomUUID())
    .setIssuedAt()
    .sign(privateKey);
}

export interface Signed {
  thumbprint: string;
  nonce: string;
  url: string;
  bodyDigest: string;
}

const MAX_KNOWN_KEYS = 2000;
/** Reading a key costs as much as checking a signature with it. */
const knownKeys = new Map<string, { key: CryptoKey; thumbprint: string }>();

async function keyIn(header: JWTHeaderParameters): Promise<{ key: CryptoKey; thumbprint: string }> {
  const text = JSON.stringify(header.jwk);
  const known = knownKeys.get(text) ??
    {
      key: await EmbeddedJWK(header) as unknown as CryptoKey,
      thumbprint: await calculateJwkThumbprint(header.jwk as JWK),
    };
  if (knownKeys.size >= MAX_KNOWN_KEYS) knownKeys.clear();
  knownKeys.set(text, known);
  return known;
}

/** Throws unless the token is fresh, and signed by the key that it names. */
export async function verifyRequest(token: string): Promise<Signed> {
  const { payload, protectedHeader } = await jwtVerify(token, async (header) => (await keyIn(header)).key, {
    algorithms: [ALGORITHM],
    typ: TYPE,
    maxTokenAge: 0,
    clockTolerance: CLOCK_SKEW_SECONDS,
    requiredClaims: ["jti", "url", "body"],
  });
  return {
    thumbprint: (await keyIn(protectedHeader)).thumbprint,
    nonce: String(payload.jti).slice(0, 64),
    url: String(payload.url),
    bodyDigest: String(payload.body),
  };
}

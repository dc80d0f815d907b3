// The client of a release server, which has GitHub's layout. install.sh reads the same files.
import installer from "../../../install.sh" with { type: "text" };
import type { Caller } from "../../platform/context.ts";
import { AgentgridError, asAgentgridError, messageOf } from "../../platform/errors.ts";
import { parseVersion } from "./versions.ts";

/** The release address is read from install.sh, which has to hold it anyway in order to work alone. */
export const ADDRESS_LINE = /^RELEASE_URL='(.*)'$/m;

const SILENCE_MS = 60_000;
const LARGEST = { text: 1024 ** 2, binary: 512 * 1024 ** 2 };
export const UNCHANGED = "Nothing was changed.";

export function releaseAddress({ env }: Caller): string | undefined {
  const address = (env.AGENTGRID_RELEASE_URL || ADDRESS_LINE.exec(installer)?.[1])?.trim().replace(/\/+$/, "");
  if (!address) return undefined;
  if (/^https?:\/\/./i.test(address) && URL.canParse(address)) return address;
  throw new AgentgridError("bad_release_address", `The release address is not a web address: ${address}`, {
    hint: "AGENTGRID_RELEASE_URL starts with https:// or http://.",
  });
}

/** Throws if the caller has aborted, replacing the default hint for a time-out, which is about agents. */
export function throwIfStopped({ signal }: Caller): void {
  if (!signal.aborted) return;
  const { code, message, exitCode } = asAgentgridError(signal.reason);
  throw new AgentgridError(code, message, { hint: UNCHANGED, exitCode });
}

async function download(caller: Caller, url: string, limit: number): Promise<Blob> {
  const silence = new AbortController();
  const giveUpLater = () => setTimeout(() => silence.abort(new Error("the server has stopped answering")), SILENCE_MS);
  let timer = giveUpLater();
  try {
    const response = await fetch(url, { signal: AbortSignal.any([caller.signal, silence.signal]) });
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    if (/^https:/i.test(url) && !response.url.startsWith("https:")) {
      throw new Error("it was redirected away from https");
    }
    const pieces = [];
    let size = 0;
    for await (const piece of response.body ?? []) {
      if ((size += piece.length) > limit) throw new Error(`it is over ${limit / 1024 ** 2} MB`);
      pieces.push(piece);
      clearTimeout(timer);
      timer = giveUpLater();
    }
    return new Blob(pieces);
  } catch (error) {
    throwIfStopped(caller);
    const cause = messageOf((error as Error).cause ?? error);
    throw new AgentgridError("download_failed", `Could not download ${url}: ${cause}`, { hint: UNCHANGED });
  } finally {
    clearTimeout(timer);
  }
}

export async function latestVersion(caller: Caller, address: string): Promise<string> {
  const url = `${address}/latest/download/VERSION`;
  const version = parseVersion(await (await download(caller, url, LARGEST.text)).text());
  if (version) return version;
  throw new AgentgridError("bad_release", `${url} holds no version`, { hint: UNCHANGED });
}

export function assetName({ os, arch }: { os: string; arch: string } = Deno.build): string {
  return `agentgrid-${os}-${arch === "aarch64" ? "arm64" : "x64"}.gz`;
}

export async function sha256(content: Blob): Promise<string> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", await content.arrayBuffer())).toHex();
}

/** This platform's binary, gzipped, once it has matched its checksum. */
export async function fetchBinary(caller: Caller, address: string, version: string): Promise<Blob> {
  const [folder, asset] = [`${address}/download/v${version}`, assetName()];
  const sums = await (await download(caller, `${folder}/SHA256SUMS`, LARGEST.text)).text();
  const expected = [...sums.matchAll(/^([0-9a-f]{64}) [ *](\S+)/gim)].find(([, , name]) => name === asset)?.[1];
  if (!expected) {
    throw new AgentgridError("bad_release", `Release ${version} has no checksum for ${asset}`, { hint: UNCHANGED });
  }
  const packed = await download(caller, `${folder}/${asset}`, LARGEST.binary);
  if (await sha256(packed) === expected.toLowerCase()) return packed;
  throw new AgentgridError("wrong_checksum", `${asset} has the wrong checksum`, { hint: `${UNCHANGED} Try again.` });
}

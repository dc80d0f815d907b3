// A release server on loopback, with GitHub's layout. No binary can be compiled without Deno's download, so the
// programs that it serves are scripts that give a version of their own and leave all else to the real agentgrid.
import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { shellQuote } from "../../cli/platform/shell.ts";
import { BIN } from "./world.ts";

export const PLATFORMS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64"];
export const PLATFORM = `${Deno.build.os}-${Deno.build.arch === "aarch64" ? "arm64" : "x64"}`;

export function sha256(bytes) {
  return createHash("sha256").update(bytes).digest("hex");
}

export function standIn(version, platform, body = `exec ${shellQuote(BIN)} "$@"`) {
  return `#!/bin/sh\n# ${platform}\n[ "$1" != --version ] || exec echo agentgrid ${version}\n${body}\n`;
}

export class Releases {
  /** By path: what is served, or a function that gives the response. */
  files = new Map();
  requests = [];
  #stopping = new AbortController();
  #server = Deno.serve({ hostname: "127.0.0.1", port: 0, signal: this.#stopping.signal, onListen() {} }, (request) => {
    const path = new URL(request.url).pathname.replace("/releases/", "");
    this.requests.push(path);
    const asset = /^latest\/download\/(.*)/.exec(path)?.[1];
    if (asset && !this.files.has(path)) return Response.redirect(`${this.url}/download/v${this.latest}/${asset}`);
    const file = this.files.get(path);
    return typeof file === "function" ? file() : new Response(file, { status: file === undefined ? 404 : 200 });
  });
  url = `http://127.0.0.1:${this.#server.addr.port}/releases`;
  env = { AGENTGRID_RELEASE_URL: this.url };

  /** Makes a release the latest. `pack` gives each platform's asset. */
  publish(version, pack = (platform) => gzipSync(standIn(version, platform))) {
    const assets = PLATFORMS.map((platform) => [`agentgrid-${platform}.gz`, pack(platform)]);
    const sums = assets.map(([name, bytes]) => `${sha256(bytes)}  ${name}\n`).join("");
    this.publishFiles(version, [...assets, ["SHA256SUMS", sums], ["VERSION", `${version}\n`]]);
  }

  publishFiles(version, files) {
    for (const [name, content] of files) this.files.set(`download/v${version}/${name}`, content);
    this.latest = version;
  }

  /** The path of this platform's binary in the latest release. */
  get asset() {
    return `download/v${this.latest}/agentgrid-${PLATFORM}.gz`;
  }

  /** Sends half of the binary, and then hangs up or, with `stall`, falls silent. */
  cutOff({ stall = false } = {}) {
    const bytes = this.files.get(this.asset);
    const start = (stream) => stream.enqueue(bytes.subarray(0, bytes.length / 2));
    const headers = { "content-length": String(bytes.length) };
    const body = () => new ReadableStream({ start, pull: (stream) => stall ? new Promise(() => {}) : stream.close() });
    this.files.set(this.asset, () => new Response(body(), { headers }));
  }

  async [Symbol.asyncDispose]() {
    this.#stopping.abort();
    await this.#server.finished;
  }
}

/** Ways in which release 9.0.0 can be bad: how to make it so, `update`'s error code, and what install.sh says. */
export const BAD_RELEASES = {
  "a wrong checksum": [
    (releases) => releases.files.set(releases.asset, gzipSync(standIn("9.0.0", "tampered with"))),
    "wrong_checksum",
    /wrong checksum/,
  ],
  "a download that is cut off": [(releases) => releases.cutOff(), "download_failed", /could not download/],
  "a missing binary": [(releases) => releases.files.delete(releases.asset), "download_failed", /could not download/],
  "no checksum for this platform": [
    (releases) => releases.files.set("download/v9.0.0/SHA256SUMS", `${sha256("")}  agentgrid-${PLATFORM}.gz.sig\n`),
    "bad_release",
    /has no checksum/,
  ],
  "a web page for a version": [
    (releases) => releases.files.set("download/v9.0.0/VERSION", "<html>Sign in to the network</html>"),
    "bad_release",
    /holds no version/,
  ],
  "an archive that is not gzip": [(releases) => releases.publish("9.0.0", () => "text"), "bad_release", /unpack/],
  "a binary that does not run": [
    (releases) => releases.publish("9.0.0", () => gzipSync("\x7fELF\0for another machine")),
    "bad_release",
    /does not run here/,
  ],
  "a binary of another version": [
    (releases) => releases.publish("9.0.0", (platform) => gzipSync(standIn("0.0.1", platform))),
    "bad_release",
    /does not run here as agentgrid 9\.0\.0/,
  ],
};

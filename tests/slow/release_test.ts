// The release workflow's own steps, on a copy of the checkout and a release server on loopback.
import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { namesIn, readText } from "../../cli/platform/files.ts";
import { VERSION } from "../../cli/platform/version.ts";
import { copyCheckout, DENO, edit, succeed } from "../support/installed.ts";
import { PLATFORM, PLATFORMS, Releases, sha256, standIn } from "../support/releases.ts";
import { World } from "../support/world.ts";

function step(world, checkout, ...args) {
  return world.spawn(DENO, ["run", "-qA", "scripts/release.ts", ...args], { cwd: checkout }).finished;
}

Deno.test("a stamped release installs with no variable set, and its program and formula know the address", async () => {
  await using world = new World();
  await using releases = new Releases();
  const checkout = await copyCheckout(world);
  const folder = `${world.root}/release`;
  Deno.mkdirSync(folder);
  for (const platform of PLATFORMS) {
    Deno.writeFileSync(`${folder}/agentgrid-${platform}.gz`, gzipSync(standIn(VERSION, platform)));
  }
  for (const args of [["stamp", releases.url, `v${VERSION}`], ["assemble", folder]]) {
    const { code, stderr } = await step(world, checkout, ...args);
    assert.equal(code, 0, stderr);
  }
  releases.publishFiles(VERSION, namesIn(folder).map((name) => [name, Deno.readFileSync(`${folder}/${name}`)]));

  await succeed(world, "sh", ["-c", `curl -fsSL ${releases.url}/latest/download/install.sh | sh`]);
  assert.equal(readText(`${world.home}/.local/bin/agentgrid`), standIn(VERSION, PLATFORM));
  const verified = await succeed(world, "shasum", ["-a", "256", "-c", "SHA256SUMS"], { cwd: folder });
  assert.equal(verified.match(/: OK$/gm).length, PLATFORMS.length + 1);

  const blocks = readText(`${folder}/agentgrid.rb`).matchAll(
    /on_(macos|linux)|on_(\w+) do\s+url "(.*)"\s+sha256 "(.*)"/g,
  );
  const downloadFor = (platform) => {
    const asset = `agentgrid-${platform}.gz`;
    return `${releases.url}/download/v${VERSION}/${asset} ${sha256(Deno.readFileSync(`${folder}/${asset}`))}`;
  };
  assert.deepEqual([...blocks].map(([, system, ...rest]) => system ?? rest.join(" ")), [
    "macos",
    `arm ${downloadFor("darwin-arm64")}`,
    `intel ${downloadFor("darwin-x64")}`,
    "linux",
    `arm ${downloadFor("linux-arm64")}`,
    `intel ${downloadFor("linux-x64")}`,
  ]);

  releases.publish("9.0.0");
  await succeed(world, DENO, ["task", "-q", "build"], { cwd: checkout });
  assert.match(await succeed(world, `${checkout}/dist/agentgrid`, ["update", "--check"]), /9\.0\.0 is out/);
});

Deno.test("a wrong tag, an odd address, a missing stamp and a missing binary each stop a release", async () => {
  await using world = new World();
  await using releases = new Releases();
  const checkout = await copyCheckout(world);
  const refuses = async (message, ...args) => {
    const { code, stderr } = await step(world, checkout, ...args);
    assert.equal(code, 1);
    assert.match(stderr, message);
  };
  await refuses(/package\.json has version/, "stamp", releases.url, "v99.0.0");
  await refuses(/Not a plain web address/, "stamp", `${releases.url}/it's`, `v${VERSION}`);
  await refuses(/run the stamp step first/, "assemble", world.project);
  edit(`${checkout}/install.sh`, "RELEASE_URL=''", `RELEASE_URL='${releases.url}'`);
  await refuses(/agentgrid-darwin-arm64\.gz/, "assemble", world.project);
});

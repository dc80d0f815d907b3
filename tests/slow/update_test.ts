import fc from "fast-check";
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";
import { namesIn } from "../../cli/platform/files.ts";
import { installationOfBinary } from "../../cli/platform/self.ts";
import { VERSION } from "../../cli/platform/version.ts";
import { compareVersions, parseVersion } from "../../cli/setup/update/versions.ts";
import { bundle, bundleCommand, writeBundle, writeLauncher } from "../../scripts/bundle.ts";
import { assertLeads, DENO, openHookedGrid, succeed } from "../support/installed.ts";
import { connect } from "../support/mcp.ts";
import { holds } from "../support/properties.ts";
import { BAD_RELEASES, PLATFORM, Releases, sha256, standIn } from "../support/releases.ts";
import { BIN, until, World } from "../support/world.ts";

const IS_COMPILED = Deno.statSync(BIN).size > 10_000_000;

/** The binary under test if there is one. Otherwise, and for other methods, a bundle that is told what it is. */
async function install(world, releases, method = "binary") {
  const folder = `${world.root}/it's installed`;
  const path = `${folder}/agentgrid`;
  Deno.mkdirSync(folder, { recursive: true });
  if (IS_COMPILED && method === "binary") Deno.copyFileSync(BIN, path);
  else {
    writeBundle(`${world.root}/bundle`, await bundle({ method, path }));
    writeLauncher(path, bundleCommand(DENO, `${world.root}/bundle`));
  }
  const before = sha256(Deno.readFileSync(path));
  const start = (args, env) => world.spawn(path, ["update", "--json", ...args], { env: { ...releases.env, ...env } });
  return {
    path,
    start,
    async update(args = [], env = {}) {
      const { code, stdout } = await start(args, env).finished;
      return { ...JSON.parse(stdout), code };
    },
    assertUntouched(message) {
      assert.deepEqual(sha256(Deno.readFileSync(path)), before, message);
      assert.deepEqual(namesIn(folder), ["agentgrid"], message);
    },
  };
}

Deno.test("update replaces the program, while an open grid and a running MCP server carry on", async () => {
  await using world = new World();
  await using releases = new Releases();
  const { path, update, assertUntouched } = await install(world, releases);
  const assertHooksWork = await openHookedGrid(world, path);
  await using mcp = await connect(world, { command: [path, "mcp-serve"] });
  releases.publish("9.0.0");

  const facts = { method: "binary", path, current: VERSION, release: "9.0.0", code: 0 };
  assert.deepEqual(await update(["--check"]), { ...facts, result: "available" });
  assertUntouched();
  assert.deepEqual(await update(), { ...facts, result: "updated" });
  assert.equal(Deno.readTextFileSync(path), standIn("9.0.0", PLATFORM));
  assert.equal(await succeed(world, path, ["--version"]), "agentgrid 9.0.0\n");
  await assertHooksWork();
  await assertLeads(world, mcp);
});

Deno.test("a program of many megabytes arrives whole", async () => {
  await using world = new World();
  await using releases = new Releases();
  const { path, update } = await install(world, releases);
  const program = standIn("9.0.0", PLATFORM, `exit\n${randomBytes(5_000_001).toString("base64")}`);
  const packed = gzipSync(program);
  releases.publish("9.0.0", () => packed);
  assert.equal((await update()).result, "updated");
  assert.equal(sha256(Deno.readFileSync(path)), sha256(program));
});

Deno.test("update goes back only to a version that is named", async () => {
  await using world = new World();
  await using releases = new Releases();
  const { path, update, assertUntouched } = await install(world, releases);
  releases.publish(VERSION);
  assert.equal((await update()).result, "current");
  releases.publish("0.0.9");
  assert.deepEqual(await update().then(({ result, code }) => [result, code]), ["ahead", 0]);
  assert.equal((await update(["../../x"])).code, 2);
  assert.match((await update(["7.7.7"])).error.message, /answered 404/);
  assert.equal((await update([], { AGENTGRID_RELEASE_URL: "releases" })).error.code, "bad_release_address");
  assertUntouched();
  assert.deepEqual(releases.requests.filter((name) => name.endsWith(".gz")), []);
  assert.equal((await update(["v0.0.9"], { AGENTGRID_RELEASE_URL: `${releases.url}/` })).result, "updated");
  assert.equal(await succeed(world, path, ["--version"]), "agentgrid 0.0.9\n");
});

Deno.test("a bad release leaves the old program, and nothing beside it", async () => {
  await using world = new World();
  await using releases = new Releases();
  const { update, assertUntouched } = await install(world, releases);
  for (const [name, [spoil, expected]] of Object.entries(BAD_RELEASES)) {
    releases.publish("9.0.0");
    spoil(releases);
    const { code, error } = await update();
    assert.equal(code, 1, name);
    assert.deepEqual(error?.code, expected, name);
    assertUntouched(name);
  }
});

Deno.test("so does a download that stalls until --timeout or Ctrl-C", async () => {
  await using world = new World();
  await using releases = new Releases();
  const { start, update, assertUntouched } = await install(world, releases);
  releases.publish("9.0.0");
  releases.cutOff({ stall: true });
  const { child, finished } = start([]);
  await until("the download has begun", () => releases.requests.includes(releases.asset));
  child.kill("SIGINT");
  assert.equal((await finished).code, 130);
  assertUntouched();
  const { code, error } = await update(["--timeout", "1"]);
  assert.equal(code, 124);
  assert.equal(error.code, "timeout");
  assert.match(error.hint, /Nothing was changed/);
  assertUntouched();
});

Deno.test("checksums and the version are read with a BOM, CRLF, capitals and a binary mark", async () => {
  await using world = new World();
  await using releases = new Releases();
  const { update } = await install(world, releases);
  const packed = gzipSync(standIn("9.0.0", PLATFORM));
  releases.publishFiles("9.0.0", [
    [`agentgrid-${PLATFORM}.gz`, packed],
    ["SHA256SUMS", `\ufeff${sha256(packed).toUpperCase()} *agentgrid-${PLATFORM}.gz\r\n`],
    ["VERSION", "\ufeffv9.0.0\r\n"],
  ]);
  assert.equal((await update()).result, "updated");
});

Deno.test("under Homebrew, npm or a checkout, update says what to run, and --check still works", async () => {
  await using world = new World();
  await using releases = new Releases();
  releases.publish("9.0.0");
  for (const [method, advice] of [["homebrew", /brew upgrade/], ["npm", /npm install -g/], ["checkout", /git pull/]]) {
    const { path, update, assertUntouched } = await install(world, releases, method);
    const { code, error } = await update();
    assert.equal(code, 1);
    assert.equal(error.code, "updated_elsewhere");
    assert.match(error.hint, advice);
    assert.match(await succeed(world, path, ["update", "--check"], releases), advice);
    assertUntouched();
  }
});

Deno.test("a binary names itself by a path that outlasts an update", async () => {
  await using world = new World();
  const keg = `${world.root}/Cellar/agentgrid/1.2.3_1/bin`;
  Deno.mkdirSync(keg, { recursive: true });
  Deno.writeTextFileSync(`${keg}/agentgrid`, "");
  Deno.symlinkSync(`${keg}/agentgrid`, `${world.root}/linked`);
  const brewed = { method: "homebrew", path: `${world.root}/opt/agentgrid/bin/agentgrid` };
  assert.deepEqual(installationOfBinary(`${world.root}/linked`), brewed);
  assert.deepEqual(installationOfBinary(`${world.root}/Cellar/agentgrid/1.0.0/bin/agentgrid (deleted)`), brewed);
  const path = `${world.root}/agentgrid`;
  assert.deepEqual(installationOfBinary(`${path} (deleted)`), { method: "binary", path });
});

Deno.test("versions are ordered by number, with a pre-release before its release", () => {
  const ordered = ["0.9.0", "0.10.0-beta", "0.10.0-rc.2", "0.10.0-rc.10", "0.10.0", "0.10.1", "1.0.0", "10.0.0"];
  assert.deepEqual(ordered.toReversed().sort(compareVersions), ordered);
  const part = fc.nat(30);
  holds(fc.property(fc.tuple(part, part, part), fc.tuple(part, part, part), (a, b) => {
    const weight = ([major, minor, patch]) => major * 10_000 + minor * 100 + patch;
    const order = compareVersions(parseVersion(` V${a.join(".")}\n`), parseVersion(b.join(".")));
    return Math.sign(order) === Math.sign(weight(a) - weight(b));
  }));
  holds(fc.property(fc.string(), (tail) => /^[\w.-]*$/.test(parseVersion(`1.2.3${tail}`) ?? "")));
});

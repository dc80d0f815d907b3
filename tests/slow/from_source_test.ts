// `deno compile` downloads its base program, which no test does. DENORT_BIN gives it another, so the step runs but its
// output is not standalone.
import assert from "node:assert/strict";
import { namesIn, readText, statOf } from "../../cli/platform/files.ts";
import { VERSION } from "../../cli/platform/version.ts";
import { bundle } from "../../scripts/bundle.ts";
import {
  advance,
  assertLeads,
  assertServesMcp,
  copyCheckout,
  DENO,
  edit,
  openHookedGrid,
  succeed,
} from "../support/installed.ts";
import { connect } from "../support/mcp.ts";
import { PLATFORM, Releases, standIn } from "../support/releases.ts";
import { REPOSITORY, World } from "../support/world.ts";

function install(world, checkout, { args = [], env = {} } = {}) {
  const options = { env: { DENORT_BIN: `${world.root}/no-such-base`, ...env } };
  return world.spawn("sh", [`${checkout}/install.sh`, ...args], options).finished;
}

Deno.test("where no binary compiles, install.sh gives a bundle that outlives its checkout and can be updated", async () => {
  await using world = new World();
  await using releases = new Releases();
  releases.publish("9.0.0");
  Deno.removeSync(`${world.bin}/agentgrid`);
  const checkout = await copyCheckout(world);
  const { code, stderr } = await install(world, checkout, { env: { DENORT_BIN: DENO, ...releases.env } });
  assert.equal(code, 0, stderr);
  assert.match(stderr, /with a Deno of its own[^]*Installed agentgrid[^]*agentgrid demo/);
  assert.doesNotMatch(stderr, /not a standalone agentgrid|failed/);
  assert.deepEqual(releases.requests, []);
  Deno.removeSync(checkout, { recursive: true });

  const program = `${world.home}/.local/bin/agentgrid`;
  assert.deepEqual(namesIn(`${world.home}/.local/bin`).sort(), ["agentgrid", "agentgrid-mcp"]);
  assert(!readText(program).includes(REPOSITORY), readText(program));
  const assertHooksWork = await openHookedGrid(world, program);
  await assertHooksWork();
  await assertServesMcp(world, [`${program}-mcp`]);

  const { method, result } = JSON.parse(await succeed(world, program, ["update", "--json"], releases));
  assert.equal(method, "bundle");
  assert.equal(result, "updated");
  assert.deepEqual(readText(program), standIn("9.0.0", PLATFORM));
  await assertHooksWork();
});

Deno.test("installing again spares an open grid and a running server, and a broken checkout changes nothing", async () => {
  await using world = new World();
  const checkout = await copyCheckout(world);
  const program = `${world.home}/.local/bin/agentgrid`;
  assert.equal((await install(world, checkout)).code, 0);
  const assertHooksWork = await openHookedGrid(world, program);
  await using mcp = await connect(world, { command: [`${program}-mcp`] });

  const entry = `${checkout}/cli/main.ts`;
  const sound = readText(entry);
  for (const fault of ['import "./no_such_file.ts";', 'throw new Error("at start-up");']) {
    edit(entry, /^import/m, `${fault}\nimport`);
    const { code, stderr } = await install(world, checkout);
    assert.equal(code, 1, fault);
    assert.equal(await succeed(world, program, ["--version"]), `agentgrid ${VERSION}\n`);
    assert.match(stderr, /Nothing was changed/);
    Deno.writeTextFileSync(entry, sound);
  }

  advance(checkout);
  assert.match((await install(world, checkout)).stderr, /Installed agentgrid 9\.0\.0/);
  await assertHooksWork();
  await assertLeads(world, mcp);
});

Deno.test("install.sh takes the compile step's output where there is one, and a release when told to", async () => {
  await using world = new World();
  await using releases = new Releases();
  releases.publish("9.0.0");
  const checkout = await copyCheckout(world);
  const compiled = standIn(VERSION, "compiled");
  const step = `Deno.writeTextFileSync(Deno.args[0], ${JSON.stringify(compiled)});`;
  Deno.writeTextFileSync(`${checkout}/scripts/compile.ts`, step);
  const program = `${world.home}/.local/bin/agentgrid`;

  assert.equal((await install(world, checkout)).code, 0);
  assert.deepEqual(readText(program), compiled);
  assert.equal(statOf(`${world.home}/.local/lib`), undefined);
  assert.equal((await install(world, checkout, { args: ["--release"], env: releases.env })).code, 0);
  assert.equal(readText(program), standIn("9.0.0", PLATFORM));
});

Deno.test("the compile step embeds every chunk and no library folder, and what it embeds runs", async () => {
  await using world = new World();
  const output = `${world.root}/compiled`;
  const step = `const { compile } = await import(Deno.args[0]); console.log(await compile(Deno.args[1]));`;
  const args = ["eval", step, `${REPOSITORY}/scripts/compile.ts`, output];
  const listing = await succeed(world, DENO, args, { env: { DENORT_BIN: DENO }, cwd: REPOSITORY });
  const modules = await bundle();
  assert.deepEqual(modules.map(({ name }) => name).filter((name) => !listing.includes(name)), [], listing);
  assert.doesNotMatch(listing, /node_modules/);
  assert(statOf(output).size - statOf(DENO).size < 20 * 1024 ** 2);

  for (const { name, text } of modules) Deno.writeTextFileSync(`${world.root}/${name}`, text);
  await assertServesMcp(world, [DENO, "run", "-A", "--no-config", `${world.root}/main.js`, "mcp-serve"]);
});

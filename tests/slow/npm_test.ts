// The real npm, with the registry and download cache of whoever runs the tests. All that it installs goes to a world.
import assert from "node:assert/strict";
import { namesIn, statOf } from "../../cli/platform/files.ts";
import { VERSION } from "../../cli/platform/version.ts";
import {
  advance,
  assertLeads,
  assertServesMcp,
  commitAll,
  copyCheckout,
  openHookedGrid,
  succeed,
} from "../support/installed.ts";
import { connect } from "../support/mcp.ts";
import { World } from "../support/world.ts";

const NETWORK = /^(npm_config_(registry|cafile)|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(https?|no)_proxy)$/i;

async function npmSetting(name) {
  const { stdout } = await new Deno.Command("npm", { args: ["config", "get", name] }).output();
  return new TextDecoder().decode(stdout).trim();
}

/** The variables for npm. From here on, the only agentgrid on the world's PATH is the one that npm installs. */
async function prepareNpm(world) {
  const [prefix, cache] = [`${world.root}/it's global`, `${world.root}/npm-cache`];
  const downloads = `${await npmSetting("cache")}/_cacache`;
  for (const folder of [downloads, cache, `${prefix}/lib`]) Deno.mkdirSync(folder, { recursive: true });
  Deno.symlinkSync(downloads, `${cache}/_cacache`);
  Deno.removeSync(`${world.bin}/agentgrid`);
  world.env.PATH = `${prefix}/bin:${world.env.PATH}`;
  return {
    ...Object.fromEntries(Object.entries(Deno.env.toObject()).filter(([name]) => NETWORK.test(name))),
    npm_config_userconfig: await npmSetting("userconfig"),
    npm_config_prefix: prefix,
    npm_config_cache: cache,
    npm_config_prefer_offline: "true",
    npm_config_ignore_scripts: "true",
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
  };
}

/** Each gives what `npm install -g` is told to install, all of which is inside the checkout. */
const SOURCES = {
  async "a tarball"(world, checkout, env) {
    return `${checkout}/${(await succeed(world, "npm", ["pack", "--silent"], { env, cwd: checkout })).trim()}`;
  },
  async "a git address"(world, checkout) {
    await commitAll(world, checkout);
    return `git+file://${checkout}`;
  },
};

for (const [name, sourceOf] of Object.entries(SOURCES)) {
  Deno.test(`npm installs ${name} with no scripts, and a newer one under an open grid and a server`, async () => {
    await using world = new World();
    const env = await prepareNpm(world);
    const program = `${env.npm_config_prefix}/bin/agentgrid`;
    const install = async (change, settings) => {
      const checkout = await copyCheckout(world, { libraries: false, name: "checkout" });
      change?.(checkout);
      const source = await sourceOf(world, checkout, env);
      await succeed(world, "npm", ["install", "-g", source], { env: { ...env, ...settings } });
      Deno.removeSync(checkout, { recursive: true });
    };

    await install();
    // The first run builds, and a host may start several at once.
    const firstRuns = await Promise.all([1, 2, 3].map(() => world.spawn(program, ["--version"]).finished));
    for (const run of firstRuns) assert.deepEqual(run, { code: 0, stdout: `agentgrid ${VERSION}\n`, stderr: "" });
    const assertHooksWork = await openHookedGrid(world, program);
    await assertHooksWork();
    const { error } = JSON.parse((await world.spawn(program, ["update", "--json"]).finished).stdout);
    assert.match(error.message, /installed by npm/);
    assert.equal(JSON.parse(await succeed(world, program, ["demo", "--json"])).commits.length, 5);

    await using mcp = await connect(world, { command: [`${program}-mcp`] });
    await install(advance, { npm_config_ignore_scripts: "false" });
    await assertHooksWork();
    assert.equal(await succeed(world, program, ["--version"]), "agentgrid 9.0.0\n");
    await assertLeads(world, mcp);

    Deno.removeSync(`${world.home}/.cache/agentgrid`, { recursive: true });
    await assertHooksWork();
  });
}

for (const ignoresScripts of ["true", "false"]) {
  Deno.test(`npx serves MCP from a git address, with ignore-scripts=${ignoresScripts}`, async () => {
    await using world = new World();
    const env = { ...await prepareNpm(world), npm_config_ignore_scripts: ignoresScripts };
    const checkout = await copyCheckout(world, { libraries: false });
    const remote = `${world.root}/agentgrid.git`;
    await succeed(world, "git", ["clone", "--quiet", "--bare", checkout, remote]);
    Deno.removeSync(checkout, { recursive: true });
    const command = ["npx", "-y", "-p", `git+file://${remote}`, "agentgrid-mcp"];
    // The download is done first, since on a slow line it outlasts a client's patience.
    const { stdout: help } = await world.run(["mcp-serve", "--help"]);
    assert.equal(await succeed(world, "npx", [...command.slice(1), "--help"], { env }), help);
    Deno.removeSync(`${world.home}/.cache/agentgrid`, { recursive: true });
    await assertServesMcp(world, command, env);
    assert.equal(namesIn(`${env.npm_config_cache}/_npx`).length, 1);
    assert.equal(statOf(`${env.npm_config_prefix}/bin`), undefined);
  });
}

Deno.test("a Deno project that has installed the package imports agentgrid/sdk, with its types", async () => {
  await using world = new World();
  const env = await prepareNpm(world);
  const tarball = await SOURCES["a tarball"](
    world,
    await copyCheckout(world, { libraries: false, name: "checkout" }),
    env,
  );
  Deno.writeTextFileSync(`${world.project}/package.json`, '{ "type": "module" }');
  await succeed(world, "npm", ["install", tarball], { env });
  const source = `import { GridAgent, tool } from "agentgrid/sdk";
    import { z } from "zod";
    const twice = tool("twice", "Doubles", z.object({ n: z.number() }), ({ n }) => n * 2);
    const shout = tool("shout", "Shouts", { text: z.string() }, ({ text }) => text.toUpperCase());
    new GridAgent({ name: "b", tools: [twice, shout] });
    const agent: GridAgent = new GridAgent({
      name: "a",
      initial_prompt: "hello",
      handler: ({ text }) => text + "!",
      on_message(event) {
        if (event.type !== "reply") return;
        console.log(event.text);
        agent.stop();
      },
    });
    await agent.run({ port: 0 });`;
  Deno.writeTextFileSync(`${world.project}/main.ts`, source);
  assert.equal(await succeed(world, Deno.execPath(), ["run", "-qA", "--check", "main.ts"]), "hello!\n");
  Deno.writeTextFileSync(`${world.project}/main.ts`, source.replace("n * 2", "n.length"));
  assert.match((await world.spawn(Deno.execPath(), ["check", "main.ts"]).finished).stderr, /'length' does not exist/);
});

import assert from "node:assert/strict";
import { readText, statOf } from "../cli/platform/files.ts";
import { LOCATION_VARIABLES } from "../cli/terminal/leads/host.ts";
import { connect } from "./support/mcp.ts";
import { script } from "./support/programs.ts";
import { BIN, REPOSITORY, World } from "./support/world.ts";

const manifest = (path) => JSON.parse(readText(`${REPOSITORY}/${path}`));

function filesUnder(folder, prefix = "") {
  return [...Deno.readDirSync(`${folder}/${prefix}`)].flatMap(({ name }) =>
    statOf(`${folder}/${prefix}${name}`)?.isDirectory ? filesUnder(folder, `${prefix}${name}/`) : prefix + name
  ).sort();
}

Deno.test("the plugin that a grid injects is the whole plugin, with no symlink, and starts this very program", async () => {
  await using world = new World();
  await world.json(["1x1", script(world, "claude", "exec cat")]);
  const injected = `${world.state}/assets/claude`;
  const wanted = filesUnder(`${REPOSITORY}/plugin`).filter((path) => path !== "scripts/install.sh");
  assert.deepEqual(filesUnder(injected), [...wanted, "bin/agentgrid"].sort());
  for (const path of wanted) {
    assert.equal(Deno.realPathSync(`${injected}/${path}`), `${injected}/${path}`);
    assert.equal(readText(`${injected}/${path}`), readText(`${REPOSITORY}/plugin/${path}`), path);
  }
  Deno.removeSync(`${world.bin}/agentgrid`);
  await using mcp = await connect(world, { command: ["sh", `${injected}/scripts/launch.sh`, "mcp-serve"] });
  assert.equal((await mcp.data("grid_status")).panes.length, 1);
});

Deno.test("with no program, hooks are silent but for one pointer to set-up; in ~/.local/bin it is found", async () => {
  await using world = new World();
  const run = (name, ...args) =>
    world.spawn("/bin/sh", [`${REPOSITORY}/plugin/scripts/${name}.sh`, ...args], { env: { PATH: "/usr/bin:/bin" } })
      .finished;
  const silence = { code: 0, stdout: "", stderr: "" };
  assert.match(JSON.parse((await run("start", "claude")).stdout).systemMessage, /\/agentgrid:setup/);
  assert.deepEqual(await run("start", "claude"), silence);
  assert.deepEqual(await run("wake"), silence);
  assert.equal((await run("launch", "mcp-serve")).code, 127);
  assert((await run("setup")).stdout.includes(`sh "${REPOSITORY}/install.sh"`));

  Deno.mkdirSync(`${world.home}/.local/bin`, { recursive: true });
  Deno.symlinkSync(BIN, `${world.home}/.local/bin/agentgrid`);
  assert.deepEqual(await run("start", "gemini"), silence);
  assert.match((await run("launch", "--version")).stdout, /^agentgrid \d/);
});

Deno.test("the manifests agree with the program, and both hosts have the same commands", () => {
  for (const path of ["plugin/.claude-plugin/plugin.json", "gemini-extension.json", ".codex-plugin/plugin.json"]) {
    assert.equal(manifest(path).name, "agentgrid", path);
    assert.deepEqual(manifest(path).version, manifest("package.json").version, path);
  }
  assert.deepEqual(manifest(".codex-plugin/mcp.json").mcpServers.agentgrid.env_vars, LOCATION_VARIABLES);
  const commands = (folder) => filesUnder(`${REPOSITORY}/${folder}`).map((name) => name.replace(/\.\w+$/, ""));
  assert.deepEqual(commands("commands/agentgrid"), commands("plugin/commands"));
});

import assert from "node:assert/strict";
import { readText } from "../cli/platform/files.ts";
import { asPeopleSaveIt, putFile, script, untilFile } from "./support/programs.ts";
import { World } from "./support/world.ts";

const agentOf = async (world, ...args) => (await world.json(args)).panes[0].agent;

Deno.test("default_agent is honoured by a bare size, by add and by a preset's pane; a project may choose another", async () => {
  await using world = new World();
  assert.equal((await world.json(["config", "get", "default_agent"])).value, null);
  await world.json(["config", "set", "Default-Agent", "cat -u"]);
  assert.equal((await world.run(["config", "get", "default_agent"])).stdout, "cat -u\n");
  assert.equal((await world.json(["config", "path"])).path, `${world.state}/config.json`);
  putFile(world, "presets/one.json", { panes: [{ name: "A" }] });
  const agents = [];
  for (const args of [["1x1"], ["add"], ["add", "shell"], ["launch", "one"]]) {
    agents.push(await agentOf(world, ...args));
  }
  assert.deepEqual(agents, ["cat", "cat", "shell", "cat"]);
  assert.equal((await world.json(["kill", "--grid", "one"])).panes[0].agent, "shell");

  const project = (defaultAgent) =>
    Deno.writeTextFileSync(`${world.project}/.agentgrid.json`, asPeopleSaveIt({ defaultAgent, skills: [] }));
  project(script(world, "amp", "exec cat"));
  assert.equal(await agentOf(world, "1x1"), "amp");
  project("touch ran");
  assert.match((await world.attempt(["1x1"])).error.message, /\.agentgrid\.json, line 3: .* must name a known agent/);
});

Deno.test("a change keeps comments, unknown keys and a symlink, and changes at once all last", async () => {
  await using world = new World();
  const real = putFile(world, "dotfiles/config.json", asPeopleSaveIt({ defaultAgent: "cat", mine: [1] }));
  Deno.symlinkSync(real, `${world.state}/config.json`);
  const changes = [["default_agent", "sh"], ["sounds.muted", "ON"], ["agents.one", "cat"], [
    "agents.two",
    '{"command":"cat",}',
  ]];
  await Promise.all(changes.map((change) => world.json(["config", "set", ...change])));
  await world.json(["config", "unset", "agents.one"]);
  assert.deepEqual((await world.json(["config"])).value, {
    defaultAgent: "sh",
    mine: [1],
    sounds: { muted: true },
    agents: { two: { command: "cat" } },
  });
  assert.match(readText(real), /\/\/ mine[^]*"sh"/);
});

Deno.test("a bad value is refused, and a broken file is named, not overwritten, and stops no open grid", async () => {
  await using world = new World();
  await world.json(["1x1", "cat"]);
  for (
    const change of [["default_agnet", "x"], ["sounds.muted", "loud"], ["agents.x", "a | b"], [
      "agents.x",
      '{"resume_args":["--last"]}',
    ], ["agents.x", '{"rules":[{"status":"idle","pattern":"("}]}']]
  ) {
    assert.notEqual((await world.attempt(["config", "set", ...change])).code, 0, change.join(" "));
  }
  assert.equal(readText(`${world.state}/config.json`), undefined);

  const path = putFile(world, "config.json", '{\n  "default_agent": "cat",\n  "default_agent": "sh"\n}');
  for (const args of [["config", "set", "default_agent", "x"], ["sound", "off"], ["1x1"]]) {
    assert.match((await world.attempt(args)).error.message, /config\.json .*"default_agent" is given twice on line 3/);
  }
  assert.match(readText(path), /"sh"\n}$/);
  assert.equal((await world.attempt(["doctor"])).checks.find(({ name }) => name === "config").status, "failed");
  for (const args of [["send", "1", "hello"], ["save"], ["kill"]]) await world.json(args);
});

Deno.test("--model, --effort and --tool become the agent's own flags, and a name of the user's can stand for a line", async () => {
  await using world = new World();
  script(world, "claude", 'shift; echo "$*" >args; exec cat');
  await world.json(["config", "set", "agents.opus", "claude --verbose"]);
  const { panes: [{ agent }] } = await world.json([
    "1x1",
    "--tool",
    "opus",
    "--model",
    "big",
    "--effort",
    "low",
    "--",
    "hello",
  ]);
  assert.equal(agent, "claude");
  assert.equal(await untilFile(`${world.project}/args`), "--verbose --model big --effort low hello\n");
  for (const args of [["cat", "--effort", "max"], ["--model", "big"], ["cat", "--tool", "cat"]]) {
    assert.equal((await world.attempt(["1x1", ...args])).code, 2);
  }
});

Deno.test("a bad value is wrong usage, and the file is blamed only for a fault of its own", async () => {
  await using world = new World();
  const { code, error } = await world.attempt(["config", "set", "theme", "pink"]);
  assert.equal(code, 2);
  assert.match(error.message, /^That value is refused: "theme" must be one of/);
  Deno.writeTextFileSync(`${world.state}/config.json`, '{\n"theme": "pink"\n}');
  assert.match((await world.attempt(["sound", "off"])).error.message, /config.json, line 2: "theme"/);
  assert.equal((await world.json(["config", "set", "theme", "catppuccin"])).value, "catppuccin");
});

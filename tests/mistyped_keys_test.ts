// In each file that users write, a key that nothing reads is named, with its line and the likely one.
import assert from "node:assert/strict";
import { readText } from "../cli/platform/files.ts";
import { connect } from "./support/mcp.ts";
import { writeFiles } from "./support/network.ts";
import { putFile } from "./support/programs.ts";
import { World } from "./support/world.ts";

const slipsIn = (text) =>
  Array.from(
    text.matchAll(/line \d+: "(.+?)" is not a key here\. (?:Did you mean "(.+?)"|There are)/g),
    ([, key, meant]) => `${key} ${meant ?? "?"}`,
  );

Deno.test("config.json: a command that reads it warns once and goes on, and so does doctor", async () => {
  await using world = new World();
  putFile(world, "config.json", {
    $schema: "x",
    defualt_agent: "cat",
    zebra: 1,
    desktopNotifications: false,
    sounds: { mute: true },
    leads: { maxPane: 1 },
    agents: { one: "cat", bot: { comand: "cat", rules: [{ status: "idle", pattern: "x", last_line: 1 }] } },
  });
  const slips = [
    "defualt_agent default_agent",
    "zebra ?",
    "sounds.mute muted",
    "leads.maxPane max_panes",
    "agents.bot.comand command",
    "agents.bot.rules[0].last_line last_lines",
  ];
  for (const args of [["1x2"], ["config"]]) {
    const { code, stderr } = await world.run(args);
    assert.equal(code, 0);
    assert.deepEqual(slipsIn(stderr), slips);
  }
  await world.json(["add", "true"]);
  await world.untilBorder("%2", "done");
  const { status, detail } = (await world.json(["doctor"])).checks.find(({ name }) => name === "config");
  assert.equal(status, "warning");
  assert.deepEqual(slipsIn(detail), slips);
  assert(!readText(`${world.state}/logs/watcher.log`));

  await world.json(["config", "unset", "defualt_agent"]);
  assert.deepEqual(slipsIn((await world.run(["config"])).stderr), slips.slice(1));
});

Deno.test("config set refuses a mistyped key, and names the likely one", async () => {
  await using world = new World();
  for (const [key, meant] of [["defualt_agent", "default_agent"], ["agents.bot.comand", "agents.bot.command"]]) {
    assert.equal((await world.attempt(["config", "set", key, "cat"])).error.hint, `Did you mean ${meant}?`);
  }
});

Deno.test("doctor warns of an agent of the user's whose first prompt would be in the process list", async () => {
  await using world = new World();
  putFile(world, "config.json", {
    agents: { open: { prompt_args: "{prompt}" }, shut: { prompt_args: "{prompt_file}" } },
  });
  const { detail } = (await world.json(["doctor"])).checks.find(({ name }) => name === "config");
  assert.match(detail, /first prompt of open in the process list/);
});

Deno.test("a preset, hosts.json and a network agent's settings name their mistyped keys", async () => {
  await using world = new World();
  const panes = [{ name: "A", agent: "cat", phase: 1 }, { name: "B", agent: "cat", depend_on: "A" }];
  putFile(world, "presets/mine.json", { topology: "star", panes, mission: { A: "go" } });
  assert.deepEqual(slipsIn((await world.json(["launch", "mine"])).warning), [
    "mission missions",
    "panes[1].depend_on depends_on",
  ]);

  putFile(world, "hosts.json", { hosts: { far: { target: "far", porgram: "/opt/agentgrid" } }, host: {} });
  assert.deepEqual(slipsIn((await world.run(["hosts", "list"])).stderr), ["host hosts", "hosts.far.porgram program"]);

  writeFiles(world.project, { "grid-project.yaml": "name: shop", "agents/a/agent.yaml": "disalowed_tools: [Bash]" });
  assert.deepEqual(slipsIn((await world.attempt(["run"])).error.message), ["disalowed_tools disallowed_tools"]);
});

Deno.test("a saved grid names its mistyped keys, and one that we wrote has none", async () => {
  await using world = new World();
  await world.json(["1x1", "cat"]);
  await world.json(["save", "mine"]);
  await world.json(["kill"]);
  const saved = readText(`${world.state}/sessions/mine.json`);
  writeFiles(world.state, { "sessions/mine.json": saved.replace('"label"', '"lable"') });
  assert.deepEqual(slipsIn((await world.run(["restore", "mine"])).stderr), ["grids[0].panes[0].lable label"]);
});

Deno.test("a lead is told of a mistyped key in config.json", async () => {
  await using world = new World();
  putFile(world, "config.json", { defualt_agent: "cat" });
  await using mcp = await connect(world);
  assert.deepEqual(slipsIn(mcp.client.getInstructions()), ["defualt_agent default_agent"]);
});

Deno.test("a key that is written with its dot, as the manual lists it, is shown nested", async () => {
  await using world = new World();
  putFile(world, "config.json", { "leads.may_approve": true });
  assert.match((await world.run(["config"])).stderr, /Write it as "leads": \{ "may_approve": … \}/);
});

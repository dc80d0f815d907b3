import fc from "fast-check";
import assert from "node:assert/strict";
import { z } from "zod";
import { served, tool } from "../cli/network/agents/custom_tools.ts";
import { lessonsIn } from "../cli/network/agents/lessons.ts";
import { readProject } from "../cli/network/agents/project.ts";
import { ToolModules } from "../cli/network/agents/tool_modules.ts";
import { nextRun, oneOffTime } from "../cli/network/hub/timing.ts";
import { serve, startAgents, writeFiles } from "./support/network.ts";
import { holds } from "./support/properties.ts";
import { BIN, until, World } from "./support/world.ts";

const signal = new AbortController().signal;

/** No turn is run in these tests. A program of that name only has to be there. */
function withAgentCli(world) {
  for (const name of ["claude", "gemini", "opencode"]) Deno.symlinkSync("/usr/bin/false", `${world.bin}/${name}`);
  return world;
}

Deno.test("run --init writes a project that starts, and overwrites nothing", async () => {
  await using world = withAgentCli(new World());
  assert.equal((await world.attempt(["run"])).error.code, "no_project");
  await world.json(["run", "my desk/.", "--init"]);
  assert.equal((await world.attempt(["run", "my desk", "--init"])).error.code, "file_exists");
  await using run = await serve(world, ["run", "my desk", "--port", "0"]);
  assert.deepEqual(run.agents.map(({ url }) => url), [`${run.url}/agents/counter/`, `${run.url}/agents/writer/`]);
  assert.equal((await world.json(["net", "search", "count", "words"])).agents[0].name, "counter");
  assert.equal(Deno.statSync(`${world.state}/network/key.json`).mode & 0o777, 0o600);
  const failed = await world.attempt(["net", "send", "writer", "x", "--wait"]);
  assert.equal(failed.state, "failed");
  assert.match(failed.reply, /exited with code 1/);
  assert.equal(await run.kill("SIGINT"), 130);
  assert.equal(run.output.stderr, "");
  assert(Deno.readTextFileSync(`${world.project}/my desk/grid-project.yaml`).startsWith('name: "my desk"'));
});

Deno.test("a team's room follows the file from start to start, and on_message hears each event", async () => {
  await using world = withAgentCli(new World());
  writeFiles(world.project, {
    ...Object.fromEntries(["a", "b", "c"].map((name) => [`agents/${name}/agent.yaml`, "on_message: log"])),
    "tools/log.ts": `export default (event) => Deno.writeTextFileSync("log", event.type + "\\n", { append: true });`,
  });
  for (const members of [["a", "b"], ["c", "b"]]) {
    writeFiles(world.project, { "grid-project.yaml": `teams:\n  crew: [${members}]` });
    await using _run = await serve(world, ["run", "--port", "0"]);
    const { rooms } = await world.json(["net", "room", "list"]);
    assert.deepEqual(rooms.map((room) => room.members.toSorted()), [[...members, "owner"].sort()]);
  }
  await until("it has heard", () => Deno.readTextFileSync(`${world.project}/log`).startsWith("ready\nready\nready\n"));
});

Deno.test("a project as people save it reads as a clean one, with defaults under each agent's own", async () => {
  await using world = new World();
  const saved = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
  writeFiles(world.project, {
    "Grid-Project.yml": saved(
      "# shop\nName: shop\n\nagents: staff\nDefaults:\n  model: m\n  Max-Turns: 3\nteams:\n  t: [HELPER]\n",
    ),
    "staff/Helper/Agent.yml": saved(
      "Agent: Codex\nmaxTurns: 5\npermission_mode: accept_edits\nskill_files: tone\ntools: [Bash]\n" +
        "mcp_servers:\n  db: {url: 'http://db.test/', headers: {Authorization: 'Bearer ${KEY}'}}\n",
    ),
    "staff/Helper/PROMPT.md": saved("Be\rbrief.\n"),
    "staff/.DS_Store": "",
    "skills/tone.md": saved("# Tone"),
  });
  const { agents: [agent], teams } = readProject(world.project, { KEY: "k" });
  assert.equal(agent.name, "helper");
  assert.equal(agent.adapter.name, "codex");
  assert.equal(agent.systemPrompt, "Be\nbrief.\n\n# Tone");
  assert.deepEqual(agent.turn, {
    model: "m",
    maxTurns: 5,
    permissionMode: "acceptEdits",
    allowedTools: ["Bash"],
    disallowedTools: [],
  });
  assert.deepEqual(agent.servers, { db: { url: "http://db.test/", headers: { Authorization: "Bearer k" } } });
  assert.equal(agent.idleMs, 300_000);
  assert.deepEqual([...teams], [["t", ["helper"]]]);
});

Deno.test("a wrong setting is named with its file and line, before anything starts", async () => {
  await using world = withAgentCli(new World());
  const faults = {
    "disalowed_tools: [Bash]": /"disalowed_tools" is not a key here/,
    "agent: gpt": /must be one of: claude/,
    "permission_mode: yolo": /must be one of: default/,
    "autonomous: nope": /true or false/,
    "max_turns: 0": /from 1 to/,
    "tools: [gone.ts]": /names gone.ts/,
    "tools: [count_wrds]": /count_wrds/,
    "max_turns: 3\nagent: codex": /cannot be enforced/,
    "disallowed_tools: [mcp__network__send]": /no tool of this agent/,
    "disallowed_tools: [mcp__network__net_send]\nagent: gemini": /as in mcp_network_net_send/,
    "disallowed_tools: [net_send]\nagent: opencode": /as in network_net_send/,
    "tools: [count_wrds]\nagent: opencode": /no tool of this agent/,
    "skill_files: [gone]": /names gone/,
    "cwd: gone": /not a folder/,
    "mcp_servers: {db: {command: x, env: {A: '${UNSET}'}}}": /UNSET, which is not set/,
    "mcp_servers: {network: {command: x}}": /one of our own/,
    "skills: [{description: x}]": /needs an id/,
  };
  for (const [line, cause] of Object.entries(faults)) {
    writeFiles(world.project, { "grid-project.yaml": "", "agents/a/agent.yaml": `name: A\n${line}` });
    const { error } = await world.attempt(["run", "--timeout", "20"]);
    assert.match(error.message, /agents\/a\/agent.yaml, line 2: /, line);
    assert.match(error.message, cause);
  }
  assert.throws(() => Deno.statSync(`${world.state}/network/hub`));
});

Deno.test("bans may name a server, a pattern or a tool, and a handler takes no setting of a model", async () => {
  await using world = withAgentCli(new World());
  const bans = {
    claude:
      "Bash(a_b *), mcp__network, mcp__network__net_room_*, mcp__network__ask_owner, mcp__my-db, mcp__my-db__drop",
    gemini: "web_fetch, mcp_network_*, mcp_network_net_send, mcp_my-db_drop",
    opencode: "bash(a_b *), external_directory, network_net_room_*, network_recall, my-db_drop",
  };
  writeFiles(world.project, { "grid-project.yaml": "defaults: {mcp_servers: {my-db: {command: x}}}" });
  for (const [agent, rules] of Object.entries(bans)) {
    writeFiles(world.project, { [`agents/${agent}/agent.yaml`]: `agent: ${agent}\ndisallowed_tools: [${rules}]` });
  }
  await using _run = await serve(world, ["run", "--port", "0"]);
  await assert.rejects(startAgents(world, `[{ name: "a", max_turns: 3 }]`), /"max_turns" is for a model/);
});

Deno.test("modules of tools run in a child, which may print, and is started again if it dies", async () => {
  await using world = new World();
  writeFiles(world.project, {
    "good.ts": `import { tool } from "agentgrid/sdk";
      console.log("loading");
      export const tools = [tool("pid", "", {}, (): number => Deno.pid), tool("die", "", {}, () => Deno.exit(1))];`,
    "broken.ts": "export default (",
    "empty.ts": "export const x = 1;",
  });
  const modulesOf = (name) =>
    new ToolModules([`${world.project}/${name}`], { command: [BIN], env: world.env, cwd: world.project });
  await using good = modulesOf("good.ts");
  const [pid, die] = await good.list();
  const pidNow = async () => Number((await pid.call({}, { signal })).content[0].text);
  const first = await pidNow();
  assert((await die.call({}, { signal })).isError);
  assert(first > 0 && await pidNow() > 0 && await pidNow() !== first);
  for (const [name, cause] of [["broken.ts", /broken.ts cannot be loaded/], ["empty.ts", /exports no tool/]]) {
    await using modules = modulesOf(name);
    await assert.rejects(modules.list(), cause);
  }
});

Deno.test("a tool's input is checked against JSON Schema or zod, and its failure goes to the model", async () => {
  const json = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
  for (const schema of [json, z.object({ n: z.number() }), { n: z.number() }]) {
    const { definition, call } = served(
      tool("root", "", schema, ({ n }) => n < 0 ? assert.fail("below 0") : { root: n ** 0.5 }),
    );
    assert.deepEqual(definition.inputSchema, json);
    assert.deepEqual(await call({ n: 9 }, { signal }), { content: [{ type: "text", text: '{"root":3}' }] });
    assert.match((await call({ n: "9" }, { signal })).content[0].text, /must be number/);
    assert.deepEqual(await call({ n: -1 }, { signal }), {
      content: [{ type: "text", text: "below 0" }],
      isError: true,
    });
  }
  assert.throws(() => served(tool("t", "", { n: "number" }, () => {})), /JSON Schema/);
});

Deno.test("times follow their zone across a change of the clocks, and any other text is a usage error", () => {
  const iso = (time) => new Date(time).toISOString().slice(0, 16);
  const days = ["2099-03-27T12:00Z", "2099-03-28T12:00Z"].map((day) =>
    iso(nextRun("0 9 * * *", "Europe/Paris", Date.parse(day)))
  );
  assert.deepEqual(days, ["2099-03-28T08:00", "2099-03-29T07:00"]);
  const forms = ["2099-07-01 09:00", "2099-07-01T07:00Z", "2099-07-01T02:00-05:00"];
  for (const typed of forms) assert.equal(iso(oneOffTime(typed, "Europe/Paris")), "2099-07-01T07:00");
  const scraps = fc.array(fc.constantFrom(..."0159*/-, :TZdhL#".split(""), "2099-01-01", "* * * "), { maxLength: 14 });
  holds(fc.property(scraps, (parts) => {
    for (const read of [(text) => nextRun(text, "UTC", Date.now()) ?? Infinity, (text) => oneOffTime(text, "UTC")]) {
      try {
        assert(read(parts.join("")) > Date.now() - 120_000);
      } catch (error) {
        assert.equal(error.code, "usage");
      }
    }
  }));
});

Deno.test("lessons are the first few items of a model's list", () => {
  assert.deepEqual(lessonsIn("Here:\r\n- one\r\n* two \n3. three\n-\n- None."), ["one", "two", "three"]);
  assert.deepEqual(lessonsIn("none"), []);
  holds(fc.property(fc.array(fc.string({ unit: "binary" })), (lines) => {
    const lessons = lessonsIn(lines.map((line) => `- ${line}`).join("\n"));
    assert(lessons.length <= 5 && lessons.every((lesson) => lesson && !lesson.includes("\n")));
  }));
});

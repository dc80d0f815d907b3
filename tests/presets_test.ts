import assert from "node:assert/strict";
import { readText } from "../cli/platform/files.ts";
import { assertEvenGrid, idsByRow } from "./support/geometry.ts";
import { asPeopleSaveIt, launchPuppets, onlyOnPath, putFile } from "./support/programs.ts";
import { until, World } from "./support/world.ts";

const COUNTS = {
  "dev-sprint": 4,
  "mixed-agents": 6,
  "research-swarm": 9,
  "research-sprint": 4,
  "design-sprint": 4,
  "sparc-pipeline": 6,
  "anti-drift-squad": 8,
  "full-company": 9,
  "earning-factory": 9,
};

async function promptOf(world, label) {
  return (await world.json(["queue", "list", "--all"])).prompts.find((prompt) => prompt.label === label);
}

function launchChain(world) {
  const panes = [{ name: "Sum", depends_on: ["a", "B"] }, { name: "A" }, { name: "B" }].map((pane) => ({
    ...pane,
    agent: "puppet",
  }));
  putFile(world, "presets/chain.json", { panes, missions: { sum: "add them", A: "do a", B: "do b" } });
  return launchPuppets(world, ["launch", "chain"]);
}

Deno.test("the nine built-in presets open with their pane counts, and a user's file of the same name wins", async () => {
  await using world = new World();
  const { presets } = await world.json(["preset", "list"]);
  assert.deepEqual(Object.fromEntries(presets.map(({ name, panes }) => [name, panes])), COUNTS);
  for (const [name, count] of Object.entries(COUNTS)) {
    const { panes, warning } = await world.json(["launch", name, "--agent", "cat", "--no-missions"]);
    assert.deepEqual(panes.length, count, name);
    assert.equal(warning, undefined, name);
  }
  const rows = await idsByRow(world, (await world.json(["status", "--grid", "anti-drift-squad"])).panes[0].pane);
  assert.deepEqual(rows.map((row) => row.length), [3, 3, 2]);

  putFile(world, "presets/Dev-Sprint.json", { panes: [{ name: "Mine", agent: "" }] });
  assert.deepEqual((await world.json(["launch", "dev-sprint"])).panes.map(({ label }) => label), ["Mine"]);
  assert.equal((await world.json(["preset", "list"])).presets.length, 9);
  await world.json(["preset", "remove", "dev-sprint"]);
  assert.equal((await world.attempt(["preset", "delete", "dev-sprint"])).error.code, "built_in_preset");
  assert.match(
    (await world.run(["preset", "show", "design-sprint"])).stdout,
    /│ Requirements +│ Design +│[^]*Build, after Design: /,
  );
});

Deno.test("a preset of the earlier agentgrid opens, and saving over it keeps what we do not know", async () => {
  await using world = new World();
  Deno.mkdirSync(`${world.project}/lexer`);
  const path = putFile(
    world,
    "presets/parser.json",
    asPeopleSaveIt({
      description: "Parser rewrite",
      topology: "star",
      missions: { Lexer: "touch lexed", Check: "touch checked", Gone: "nothing" },
      panes: [
        { name: "Lexer", agent: "cat", role: "coder", phase: 1, folder: "lexer" },
        { name: "Check", agent: "", phase: 2, depends_on: ["Lexer"] },
      ],
    }),
  );
  const { panes, results, warning } = await world.json(["launch", "parser"]);
  assert.deepEqual(panes.map(({ agent, cwd }) => [agent, cwd]), [["cat", `${world.project}/lexer`], [
    "shell",
    world.project,
  ]]);
  assert.deepEqual(results.map(({ delivery }) => delivery), ["typed", "skipped"]);
  assert.match(warning, /"Gone" names no pane/);

  await world.json(["add", "cat -u", "--label", "New"]);
  await world.json(["preset", "save", "parser"]);
  const { preset } = await world.json(["preset", "show", "parser"]);
  assert.equal(preset.topology, "star");
  assert.equal(preset.description, "Parser rewrite");
  assert.equal(preset.size, "1x3");
  assert.equal(preset.missions.Lexer, "touch lexed");
  assert.deepEqual(preset.panes, [
    { name: "Lexer", agent: "cat", folder: "lexer", role: "coder", phase: 1 },
    { name: "Check", agent: "", phase: 2, depends_on: ["Lexer"] },
    { name: "New", agent: "cat -u" },
  ]);
  assert.match(readText(path), /\/\/ mine/);
});

Deno.test("a team file in YAML opens in the order of its positions, at its size", async () => {
  await using world = new World();
  const roles =
    "  - { label: Second, agent: cat, position: [0, 1] }\n  - { label: First, agent: cat, effort: max, position: [0, 0] }";
  Deno.writeTextFileSync(
    `${world.project}/Team.YML`,
    `\ufeffname: team\r\ngrid: { rows: 2, cols: 2 }\r\nroles:\n${roles}\n`,
  );
  const { panes } = await world.json(["launch", "Team.YML"]);
  assert.deepEqual(panes.map(({ label }) => label), ["First", "Second", "Agent 3", "Agent 4"]);
  await assertEvenGrid(world, panes[0].pane, "2x2");
});

Deno.test("a preset that cannot work is refused with its cause, before anything is made", async () => {
  await using world = new World();
  const cat = (name, more) => ({ name, agent: "cat", ...more });
  const faults = [
    [{ panes: [] }, /"panes" must list 1 to 100/],
    [{ panes: Array(101).fill(cat("A")) }, /must list 1 to 100/],
    [{ size: "1x1", panes: [cat("A"), cat("B")] }, /"size" has no room for 2/],
    [{ panes: [cat("A", { depends_on: ["B"] }), cat("B", { depends_on: "A" })] }, /circle: A → B → A/],
    [{ panes: [cat("A", { depends_on: ["Z"] })] }, /line 1: .* names "Z", which is not a pane/],
    [{ panes: [cat("A"), cat("B", { folder: "nowhere" })] }, /^B: .*nowhere is not a folder/],
    [{ panes: [cat("A"), { name: "B", agent: "codex" }] }, /^B: Codex is not installed/],
    [[], /must be an object/],
  ];
  const options = onlyOnPath(world, "tmux", "cat", "mkfifo");
  for (const [preset, message] of faults) {
    const path = putFile(world, "presets/bad.json", preset);
    assert.match((await world.attempt(["launch", path], options)).error.message, message);
  }
  assert.match((await world.attempt(["launch", "nonesuch"])).error.hint, /dev-sprint/);
  assert.deepEqual(await world.processes(), []);
});

Deno.test("a mission goes in when all that it depends on are done, with no process waiting meanwhile", async () => {
  await using world = new World();
  const [sum, a, b] = await launchChain(world);
  await Promise.all([a.untilTyped("do a\n"), b.untilTyped("do b\n")]);
  await a.run("echo result-of-a");
  await a.report("done");
  await until("only B is awaited", async () => (await promptOf(world, "Sum")).reason === "it waits for B");
  await until(
    "no watcher runs",
    async () => !(await world.processes()).some(({ command }) => command.includes("_watch")),
  );
  await world.json(["send", "Sum", "meanwhile"]);

  await b.run("echo result-of-b");
  b.exit(0);
  await until("it has come", () => sum.typed.includes("result-of-b"));
  assert.match(
    sum.typed,
    /^meanwhile\nadd them\n\n## Reply from A\n[^]*result-of-a\n\n## Reply from B\n[^]*result-of-b/,
  );
});

Deno.test("a mission stalls behind a failure, and fails if that pane is closed", async () => {
  await using world = new World();
  const [sum, a] = await launchChain(world);
  await sum.report("idle");
  await a.report("failed");
  const { code, panes: [{ reason }] } = await world.attempt(["wait", "Sum"]);
  assert.equal(code, 3);
  assert.equal(reason, "it waits for A, which is failed");
  await world.json(["kill", "A"]);
  await until("it has failed", async () => (await promptOf(world, "Sum")).delivery === "failed");
  assert.equal(sum.typed, "");
});

Deno.test("preset show reads a file, as launch does", async () => {
  await using world = new World();
  Deno.writeTextFileSync(`${world.project}/team.yaml`, "panes: [{name: One}]");
  assert.deepEqual((await world.json(["preset", "show", "./team.yaml"])).preset, { panes: [{ name: "One" }] });
});

Deno.test("a YAML value in double braces gets our message, and none of the library's", async () => {
  await using world = new World();
  Deno.writeTextFileSync(`${world.project}/team.yaml`, "panes:\n  - name: a\nmissions:\n  a: {{goal}}\n");
  assert.match((await world.run(["preset", "show", "team.yaml"])).stderr, /^agentgrid: .*line 4: .* must be text/);
});

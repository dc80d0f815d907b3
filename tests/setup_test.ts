import assert from "node:assert/strict";
import { namesIn, readText, statOf } from "../cli/platform/files.ts";
import { idsByRow } from "./support/geometry.ts";
import { agentAt, onlyOnPath, openPuppets, script, untilFile } from "./support/programs.ts";
import { Terminal } from "./support/terminal.ts";
import { until, World } from "./support/world.ts";

async function converse(terminal, steps) {
  for (const [question, answer] of steps) {
    await terminal.untilScreen(question);
    await terminal.enter(answer);
  }
}

Deno.test("the wizard draws the grid, asks again after a bad answer, opens it and saves the preset", async () => {
  await using world = new World();
  await world.json(["config", "set", "default_agent", "shell"]);
  await using terminal = await Terminal.open(world, { height: 60 });
  await converse(terminal, [
    [/ready>/, "agentgrid setup"],
    [/1\/4/, "0"],
    [/is not a grid size/, "\x7f3"],
    [/│ 1 +│ 2 +│[^]*│ 3 +│[^]*2\/4/, ""],
    [/pane 1 of 3/, "API"],
    [/Agent of API/, "cat -u"],
    [/pane 2 of 3/, ""],
    [/Agent of Agent 2/, ""],
    [/pane 3 of 3/, "Docs"],
    [/Agent of Docs/, "cat"],
    [/│ API +│ Agent 2 +│\n.*│ cat -u +│ shell[^]*4\/4/, "mine"],
  ]);
  await terminal.untilScreen(/API · cat.*Agent 2 · shell/);
  assert.deepEqual((await idsByRow(world, await terminal.shownPane())).map((row) => row.length), [2, 1]);
  assert.deepEqual((await world.json(["preset", "show", "mine"])).preset.panes, [
    { name: "API", agent: "cat -u" },
    { name: "Agent 2", agent: "" },
    { name: "Docs", agent: "cat" },
  ]);
});

Deno.test("the wizard makes nothing if it is cancelled, or has no terminal", async () => {
  await using world = new World();
  assert.equal((await world.attempt(["setup"])).error.code, "needs_terminal");
  await using terminal = await Terminal.open(world);
  await converse(terminal, [[/ready>/, "agentgrid setup"], [/1\/4/, "2x3"], [/2\/4/, "\x03"]]);
  await terminal.untilScreen(/Cancelled/);
  assert.deepEqual(await world.processes(), []);
});

Deno.test("install shows the maker's command and asks first, and believes only a program that is there", async () => {
  await using world = new World();
  const options = onlyOnPath(world, "chmod", "sleep");
  const qwen = `${world.bin}/qwen`;
  script(
    world,
    "npm",
    `echo "$*" >>calls; echo noise; case $3 in *qwen*) printf '#!/bin/sh\\necho v1.2.3' >${qwen}; chmod +x ${qwen};; esac`,
  );
  const refused = await world.attempt(["install", "qwen"], options);
  assert.equal(refused.code, 3);
  assert.match(refused.error.message, /npm install -g @qwen-code\/qwen-code/);
  await using terminal = await Terminal.open(world, options);
  await converse(terminal, [[/ready>/, "agentgrid install qwen"], [/npm install -g @qwen[^]*Go ahead/, ""]]);
  await terminal.untilScreen(/Cancelled/);
  assert.deepEqual(namesIn(world.project), []);

  assert.equal((await world.json(["install", "Qwen", "--yes"], options)).results[0].result, "installed");
  const { agents } = await world.json(["agents"], options);
  assert.equal(agents.filter(({ acp }) => !acp).length, 13);
  assert.deepEqual(agents.filter(({ installed }) => installed).map(({ name, version }) => [name, version]), [[
    "qwen",
    "1.2.3",
  ], ["qwen-acp", "1.2.3"]]);
  const all = await world.attempt(["install-all", "-y"], options);
  assert.equal(all.code, 1);
  assert.deepEqual(all.results.filter(({ result }) => result !== "failed").map(({ agent }) => agent), [
    "qwen",
  ]);
  assert.equal(readText(`${world.project}/calls`).match(/qwen-code\n/g).length, 1);
});

Deno.test("terminal-setup adds one line once, after a backup, and --undo takes away only that", async () => {
  await using world = new World();
  const conf = `${world.home}/.tmux.conf`;
  const original = Uint8Array.of(...new TextEncoder().encode("set -g history-limit 99\r\n# caf"), 0xe9, 10);
  Deno.writeFileSync(conf, original);
  assert.equal((await world.attempt(["terminal-setup"])).code, 3);
  const { backup, file } = await world.json(["terminal-setup", "--yes"]);
  await world.json(["ts", "--yes"]);
  assert.deepEqual(Deno.readFileSync(backup), original);
  assert.equal(readText(conf).match(/source-file/g).length, 1);
  Deno.writeTextFileSync(conf, "# later\n", { append: true });
  await world.json(["terminal-setup", "--undo"]);
  assert.deepEqual(Deno.readFileSync(conf), Uint8Array.of(...original, ...new TextEncoder().encode("# later\n")));
  assert.equal(statOf(file), undefined);

  Deno.removeSync(conf);
  Deno.removeSync(backup);
  for (const flag of ["--yes", "--undo"]) await world.json(["terminal-setup", flag]);
  assert.equal(statOf(conf), undefined);
});

Deno.test("the keys move, label, add and jump", async () => {
  await using world = new World();
  world.env.AGENTGRID_HOME = `${world.root}/it's #{a} [state]`;
  world.env.SHELL = "/bin/bash";
  await world.json(["terminal-setup", "--yes"]);
  const [left, right] = await openPuppets(world, "1x2");
  await using terminal = await Terminal.open(world);
  await terminal.enter("agentgrid start");
  const untilShown = (pane) => until(`${pane} is shown`, async () => await terminal.shownPane() === pane);
  await untilShown(left.pane);
  await terminal.type("\x1bl");
  await untilShown(right.pane);

  const label = `it's "$HOME" #{x} ; \`id\``;
  await terminal.type("\x02.");
  await converse(terminal, [[/Label:/, label]]);
  await until("it has its label", async () => (await agentAt(world, right.pane)).label === label);
  await terminal.type("\x02-");
  await until("a shell is added", async () => (await world.json(["status"])).panes[2]?.agent === "shell");
  await world.json(["send", "3", "echo $SHELL >shell"]);
  assert.equal(await untilFile(`${world.project}/shell`), "/bin/bash\n");
  await left.report("needs-input");
  await terminal.type("\x1bn");
  await untilShown(left.pane);
});

Deno.test("every tip names a real command", async () => {
  await using world = new World();
  for (const { command } of (await world.json(["tips"])).tips) {
    assert.equal((await world.run([command.split(" ")[0], "--help"])).code, 0, command);
  }
});

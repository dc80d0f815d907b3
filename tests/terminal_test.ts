import assert from "node:assert/strict";
import { namesIn, readText } from "../cli/platform/files.ts";
import { assertEvenGrid, untilEven } from "./support/geometry.ts";
import { openGrid, openPuppets, untilFile } from "./support/programs.ts";
import { Terminal } from "./support/terminal.ts";
import { until, World } from "./support/world.ts";

const attached = (terminal) => until("a client is attached", () => terminal.shownPane());

Deno.test("outside tmux a terminal is attached to the grid, which follows its size until detach", async () => {
  await using world = new World();
  await using terminal = await Terminal.open(world);
  await terminal.enter("agentgrid 2x3 cat; echo back=$?");
  const pane = await attached(terminal);
  await terminal.untilScreen(/Agent 6/);
  assert.equal(await world.format(pane, "#{window_width}x#{window_height}"), "120x39");
  await assertEvenGrid(world, pane, "2x3");

  await terminal.resize(91, 30);
  await until("the window has shrunk", async () => await world.format(pane, "#{window_width}") === "91");
  await untilEven(world, pane);

  assert.equal((await world.json(["detach"], await world.inside(pane))).detached, true);
  await terminal.untilScreen(/back=0/);
  assert.equal((await world.json(["status"])).panes.filter(({ status }) => status === "running").length, 6);
  assert.equal((await world.json(["detach"])).detached, false);
});

Deno.test("inside tmux on a custom socket, the grid is a new window that the one client switches to", async () => {
  await using world = new World();
  await using terminal = await Terminal.open(world);
  const socket = `${world.root}/own.sock`;
  await terminal.enter(`tmux -S ${socket} new-session -s mine "PS1='inner> ' sh"`);
  await terminal.untilScreen(/^inner>/m);
  await terminal.enter("agentgrid 1x2 cat");
  try {
    await terminal.untilScreen(/Agent 1.*Agent 2/);
    assert.equal(await world.tmux("-S", socket, "list-clients", "-F", "#S:#I"), "mine:1");
    assert.equal(await world.tmux("-S", socket, "list-windows", "-a", "-F", "#S #{window_panes}"), "mine 1\nmine 2");
    assert.deepEqual(await world.processes(), [], "the default server was started");
  } finally {
    await world.tmux("-S", socket, "kill-server");
  }
});

Deno.test("a grid that cannot fit the terminal is refused, and the smallest that can is made", async () => {
  await using world = new World();
  await using terminal = await Terminal.open(world, { width: 19, height: 20 });
  await terminal.enter("agentgrid 10x10 cat 2>err; echo $? >code");
  assert.equal(await untilFile(`${world.project}/code`), "1\n");
  assert.match(readText(`${world.project}/err`), /does not fit/);
  assert.deepEqual(await world.processes(), []);
  assert.deepEqual(namesIn(`${world.state}/agents`), []);

  await terminal.resize(19, 21);
  await terminal.enter("agentgrid 10x10 cat");
  await assertEvenGrid(world, await attached(terminal), "10x10");
});

Deno.test("a grid made with no terminal fits the one that start attaches later", async () => {
  await using world = new World();
  const [pane] = await openGrid(world, "3x3", "cat");
  await using terminal = await Terminal.open(world, { width: 100, height: 31 });
  await terminal.enter("agentgrid start");
  assert.equal(await attached(terminal), pane);
  await until("the window fits", async () => await world.format(pane, "#{window_width}x#{window_height}") === "100x30");
  await untilEven(world, pane);
});

Deno.test("a border shows label, agent and coloured status, and follows the program with no command run", async () => {
  await using world = new World();
  const [first, second] = await openPuppets(world, "2x1");
  await world.json(["name", "#[bg=red]A#{pid} ## 日本", "--pane", "1"]);
  await using terminal = await Terminal.open(world);
  await terminal.enter("agentgrid start");
  await terminal.untilScreen(/⚡ WORKING +#\[bg=red\]A#\{pid\} ## 日本 · puppet/);
  await terminal.untilScreen(/48;5;26m ⚡ WORKING/, "-e");
  await first.report("needs-input");
  await terminal.untilScreen(/48;5;220m ⏳ WAITING/, "-e");
  first.exit(0);
  await terminal.untilScreen(/48;5;71m ✅ DONE/, "-e");
  second.exit(1);
  await terminal.untilScreen(/48;5;160m ✗ FAILED.*Agent 2/, "-e");
});

Deno.test("next takes the client to the agent, also in another session", async () => {
  await using world = new World();
  const [, waiting] = await openPuppets(world, "1x2");
  await waiting.report("needs-input");
  await using terminal = await Terminal.open(world);
  await terminal.enter("agentgrid start elsewhere");
  await attached(terminal);
  await terminal.untilScreen(/\[elsewhere/);
  await terminal.enter("agentgrid next");
  await until("the client shows the waiting pane", async () => await terminal.shownPane() === waiting.pane);
  assert.equal(await world.tmux("list-clients", "-F", "#S"), "agentgrid");
});

Deno.test("a table fits the terminal, in colour unless NO_COLOR is set", async () => {
  await using world = new World();
  await openGrid(world, "1x1", "cat");
  await world.json(["name", "long ".repeat(19)]);
  await using terminal = await Terminal.open(world, { width: 60 });
  assert.equal(await terminal.run("NO_COLOR=1 agentgrid status"), 0);
  assert.match(await terminal.screen(), /^1 +long.*… +cat +⚡ WORKING +\d+s +%0$/m);
  assert.doesNotMatch(await terminal.screen("-e"), /\x1b\[3\dm/);
  assert.equal(await terminal.run("agentgrid status"), 0);
  assert.match(await terminal.screen("-e"), /\x1b\[34m⚡ WORKING/);
  assert.doesNotMatch((await world.run(["status"])).stdout, /\x1b/);
});

Deno.test("a long wait says what it is waiting for, and clears that line", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  await using terminal = await Terminal.open(world);
  await terminal.enter("agentgrid wait 1; echo code=$?");
  await terminal.untilScreen(/Waiting for Agent 1/);
  puppet.exit(4);
  await terminal.untilScreen(/code=4/);
  assert.doesNotMatch(await terminal.screen(), /Waiting for/);
});

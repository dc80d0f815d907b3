import assert from "node:assert/strict";
import { namesIn } from "../cli/platform/files.ts";
import { assertEvenGrid, idsByRow } from "./support/geometry.ts";
import { agentAt, openGrid, openPuppets } from "./support/programs.ts";
import { until, World } from "./support/world.ts";

Deno.test("add puts an evenly sized pane to the right or below, with the next free label", async () => {
  await using world = new World();
  const [first, second] = await openGrid(world, "1x2", "cat");
  const { panes: [right] } = await world.json(["add", "cat"]);
  assert.equal(right.index, 3);
  assert.equal(right.label, "Agent 3");
  assert.equal(right.agent, "cat");
  assert.deepEqual(await idsByRow(world, first), [[first, second, right.pane]]);
  await assertEvenGrid(world, first, "1x3");

  const { panes: [below] } = await world.json(["add", "down"], await world.inside(first));
  assert.equal(below.label, "Agent 4");
  assert.equal(below.agent, "shell");
  assert.deepEqual(await idsByRow(world, first), [[first, second, right.pane], [below.pane]]);
  assert.equal(await world.format(below.pane, "#{pane_left}"), "0");
});

Deno.test("an add that is refused leaves the grid as it was", async () => {
  await using world = new World();
  const [pane] = await openGrid(world, "1x1", "cat");
  assert.equal((await world.attempt(["add", "no-such-program"])).error.code, "not_installed");
  assert.equal((await world.attempt(["add", "sideways", "cat"])).code, 2);
  await world.tmux("resize-window", "-t", pane, "-x", "2", "-y", "10");
  assert.equal((await world.attempt(["add", "right", "cat"])).error.code, "too_small");
  assert.deepEqual(await idsByRow(world, pane), [[pane]]);
  assert.equal(namesIn(`${world.state}/agents`).length, 1);
});

Deno.test("swap changes places in each direction, and fails at the edge", async () => {
  await using world = new World();
  const [a, b, c, d] = await openGrid(world, "2x2", "cat");
  const inside = await world.inside(a);
  const steps = { right: [[b, a], [c, d]], down: [[b, d], [c, a]], left: [[b, d], [a, c]], UP: [[a, d], [b, c]] };
  for (const [direction, rows] of Object.entries(steps)) {
    await world.json(["swap", direction], inside);
    assert.deepEqual(await idsByRow(world, a), rows, direction);
    assert.equal(await world.format(a, "#{pane_active}"), "1");
  }
  assert.equal((await agentAt(world, "2")).label, "Agent 4");
  assert.equal((await world.attempt(["swap", "up"], inside)).error.code, "no_neighbour");
  assert.equal((await world.attempt(["swap", "sideways"], inside)).code, 2);
});

Deno.test("a label and an agent's name outlast the program's own title and process name", async () => {
  await using world = new World();
  const [, puppet] = await openPuppets(world, "1x2");
  await puppet.run("agentgrid name API server");
  await puppet.run("printf '\\033]2;other title\\007\\033kother name\\033\\\\'");
  await until("the title is set", async () => await world.format(puppet.pane, "#{pane_title}") === "other title");
  const { label, agent } = await agentAt(world, "2");
  assert.equal(label, "API server");
  assert.equal(agent, "puppet");
  assert.equal(await world.format(puppet.pane, "#{@pane_label}/#{window_name}"), "API server/project");
});

Deno.test("a label that would read as another target, or is not one line, is refused", async () => {
  await using world = new World();
  await openGrid(world, "1x1", "cat");
  for (const label of ["7", "All", "a,b", "%3", " ", "two\nlines", "x".repeat(101)]) {
    assert.equal((await world.attempt(["name", label])).code, 2, label);
  }
  assert.equal((await agentAt(world, "1")).label, "Agent 1");
});

Deno.test("a label may start with a dash or end with a semicolon", async () => {
  await using world = new World();
  await openGrid(world, "1x1", "cat");
  for (const label of ["-u", "-g x", "end;", ";", "{", "a=b"]) {
    assert.equal((await world.json(["name", "--", label])).panes[0].label, label);
  }
});

Deno.test("next selects the agent that has needed you longest", async () => {
  await using world = new World();
  const [, second, third] = await openPuppets(world, "1x3");
  assert.equal((await world.json(["next"])).pane, null);
  await third.report("needs-input");
  await second.report("needs-input");
  assert.equal((await world.json(["next"])).pane.pane, third.pane);
  assert.equal(await world.format(third.pane, "#{pane_active}"), "1");
  await third.report("running");
  assert.equal((await world.json(["next"])).pane.pane, second.pane);
});

Deno.test("kill closes its targets, ends their programs and evens out the rest", async () => {
  await using world = new World();
  const [a, b, c, d] = await openGrid(world, "1x4", "cat");
  const countPrograms = async () => (await world.processes()).filter(({ command }) => command === "cat").length;
  await until("all have started", async () => await countPrograms() === 4);
  const programs = (await world.processes()).filter(({ command }) => command === "cat").map(({ pid }) => pid);
  const { killed, panes } = await world.json(["kill", "2,3"]);
  assert.deepEqual(killed.map(({ pane, status, exit_code }) => [pane, status, exit_code]), [[b, "killed", 130], [
    c,
    "killed",
    130,
  ]]);
  assert.deepEqual(panes.map(({ pane, index }) => [pane, index]), [[a, 1], [d, 2]]);
  await assertEvenGrid(world, a, "1x2");
  await until("two programs are left", async () => {
    const { stdout } = await world.spawn("ps", ["-o", "stat=", "-p", programs.join()]).finished;
    return stdout.match(/^[^Z\n]/gm).length === 2;
  });
});

Deno.test("kill with no target leaves one new shell, and other grids alone", async () => {
  await using world = new World();
  const old = await openGrid(world, "2x2", "cat", "--name", "shop");
  await openGrid(world, "1x2", "cat", "--name", "blog");
  const { killed, panes } = await world.json(["kill", "--grid", "shop"]);
  assert.deepEqual(killed.map(({ pane }) => pane), old);
  assert.deepEqual(panes.map(({ agent, status, grid }) => [agent, status, grid]), [["shell", "idle", "shop"]]);
  assert.equal((await world.json(["status"])).panes.length, 3);

  const { stdout } = await world.run(["kill", "--grid", "shop"]);
  const advice = /with a new shell\. To close that too: agentgrid (.*)/.exec(stdout)[1];
  assert.equal((await world.run(advice.split(" "))).stdout, "Closed Agent 1.\n");
  assert.deepEqual((await world.json(["status"])).panes.map(({ grid }) => grid), ["blog", "blog"]);
});

Deno.test("kill with no target keeps the caller's pane", async () => {
  await using world = new World();
  const [, caller] = await openPuppets(world, "2x2");
  await caller.run("agentgrid kill");
  assert.deepEqual(await idsByRow(world, caller.pane), [[caller.pane]]);
});

Deno.test("a pane can kill itself, and the rest are still evened out", async () => {
  await using world = new World();
  const [first] = await openGrid(world, "1x3");
  await world.json(["send", "2", "agentgrid kill 2"]);
  await until(
    "the kill is logged",
    async () => (await world.json(["runs"])).runs.some(({ command }) => command === "kill"),
  );
  await assertEvenGrid(world, first, "1x2");
});

Deno.test("start makes a session once, whose shell belongs to no grid", async () => {
  await using world = new World();
  const results = await Promise.all([1, 2, 3].map(() => world.json(["start", "work"])));
  assert.deepEqual(results.map(({ created }) => created).sort(), [false, false, true]);
  assert.equal((await world.json(["start"])).session, "agentgrid");
  assert.equal(await world.tmux("list-sessions", "-F", "#S"), "agentgrid\nwork");
  assert.deepEqual((await world.json(["status"])).panes, []);
});

Deno.test("name takes a position first, as other commands do, unless --pane says which", async () => {
  await using world = new World();
  await world.json(["1x2", "cat"]);
  const named = async (...args) =>
    (await world.json(["name", ...args])).panes.map(({ index, label }) => [index, label]);
  assert.deepEqual(await named("2", "Front", "End"), [[2, "Front End"]]);
  assert.deepEqual(await named("2 fast", "--pane", "1"), [[1, "2 fast"]]);
  assert.equal((await world.attempt(["name", "9", "x"])).error.code, "unknown_target");
});

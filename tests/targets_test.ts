import assert from "node:assert/strict";
import { OPTION } from "../cli/terminal/panes/options.ts";
import { openGrid, openPuppets } from "./support/programs.ts";
import { World } from "./support/world.ts";

const positions = async (world, args, options) =>
  (await world.json(["status", ...args], options)).panes.map(({ index }) => index);

Deno.test("a target is a pane id, position, label, agent id, list or all", async () => {
  await using world = new World();
  const { panes } = await world.json(["2x2", "cat"]);
  await world.json(["name", "Front End", "--pane", "3"]);
  const expected = [
    [panes[1].pane, [2]],
    ["4", [4]],
    ["front END", [3]],
    [panes[0].id, [1]],
    ["all", [1, 2, 3, 4]],
    ["ALL", [1, 2, 3, 4]],
    [`4, Front End,${panes[0].pane},4`, [4, 3, 1]],
  ];
  for (const [target, indexes] of expected) assert.deepEqual(await positions(world, [target]), indexes, target);
  assert.deepEqual(await positions(world, ["all"], await world.inside(panes[1].pane)), [1, 3, 4]);
});

Deno.test("an unknown, ambiguous or empty target is an error, and nothing is sent to the rest", async () => {
  await using world = new World();
  const puppets = await openPuppets(world, "1x3");
  await world.json(["name", "twin", "--pane", "1"]);
  assert.equal((await world.attempt(["name", "Twin", "--pane", "2"])).error.code, "label_taken");
  // A grid that an earlier release saved can still have two.
  await world.tmux("set", "-p", "-t", puppets[1].pane, OPTION.label, "twin");
  for (const target of ["0", "4", "%99", "Agent", "1,nobody"]) {
    const { code, error } = await world.attempt(["send", target, "stray"]);
    assert.equal(code, 1, target);
    assert.equal(error.code, "unknown_target", target);
    assert.match(error.hint, /twin.*twin.*Agent 3/);
  }
  const { error } = await world.attempt(["send", "twin", "stray"]);
  assert.equal(error.code, "ambiguous_target");
  assert(error.hint.includes(puppets[0].pane) && error.hint.includes(puppets[1].pane));
  for (
    const args of [["send", "", "stray"], ["send", "1,", "stray"], ["kill", ""], ["status", " "], [
      "name",
      "x",
      "--pane",
      "",
    ]]
  ) {
    assert.equal((await world.attempt(args)).code, 2, args.join(" "));
  }
  await world.json(["broadcast", "end"]);
  for (const puppet of puppets) await puppet.untilTyped("end\n");
  assert.deepEqual(puppets.map(({ typed }) => typed), ["end\n", "end\n", "end\n"]);
});

Deno.test("the grid meant is the one named, else the caller's, else the only one of this project", async () => {
  await using world = new World();
  const other = `${world.root}/other`;
  for (const folder of [`${other}/.git`, `${other}/src`]) Deno.mkdirSync(folder, { recursive: true });
  const gridMeant = async (args, options) => (await world.json(["status", "1", ...args], options)).panes[0].grid;
  const [pane] = await openGrid(world, "1x1", "cat", "--name", "shop");
  assert.equal(await gridMeant([], { cwd: other }), "shop");

  await openGrid(world, "1x1", "cat", "--name", "blog", "--cwd", other);
  const inShop = { ...await world.inside(pane), cwd: other };
  assert.equal(await gridMeant([]), "shop");
  assert.equal(await gridMeant([], { cwd: `${other}/src` }), "blog");
  assert.equal(await gridMeant([], inShop), "shop");
  assert.equal(await gridMeant(["--grid", "BLOG"], inShop), "blog");

  const { code, error } = await world.attempt(["kill"], { cwd: world.home });
  assert.equal(code, 1);
  assert.equal(error.code, "ambiguous_grid");
  assert.match(error.message, /shop, blog/);
  assert.match((await world.attempt(["status", "--grid", "nope"])).error.hint, /shop, blog/);
  assert.equal((await world.json(["status", pane], { cwd: world.home })).panes[0].grid, "shop");
  assert.deepEqual(await positions(world, []), [1, 1]);
  assert.deepEqual(await positions(world, [], inShop), [1]);
});

Deno.test("with no grid, status is empty and the rest say how to open one", async () => {
  await using world = new World();
  assert.deepEqual((await world.json(["status"])).panes, []);
  for (const line of ["send 1 hi", "broadcast hi", "read API", "wait all", "add", "kill", "equalize"]) {
    const { code, error } = await world.attempt(line.split(" "));
    assert.equal(code, 1, line);
    assert.equal(error.code, "no_grid", line);
  }
  assert.deepEqual(await world.processes(), []);
});

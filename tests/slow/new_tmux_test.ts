// tmux 3.7 brought floating panes, and 3.8 prints layouts as JSON.
import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { openGrid } from "../support/programs.ts";
import { makeRepository } from "../support/repository.ts";
import { tmuxOf } from "../support/setups.ts";
import { until, World } from "../support/world.ts";

const BOX = "#{pane_left},#{pane_top} #{pane_width}x#{pane_height}";

async function tiles(world, pane, format = "#{pane_width}") {
  return (await world.tmux("list-panes", "-t", pane, "-f", "#{!=:#{pane_floating_flag},1}", "-F", format)).split("\n");
}

async function isEven(world, pane, count) {
  const widths = (await tiles(world, pane)).map(Number);
  return widths.length === count && Math.max(...widths) - Math.min(...widths) <= 1;
}

function float(world, pane) {
  return world.tmux("new-pane", "-d", "-P", "-F", "#{pane_id}", "-t", pane, "cat");
}

for (const suite of ["testing", "unstable"]) {
  const { lacks, arrange } = tmuxOf(suite);
  const test = (name, body) =>
    Deno.test(
      `Debian ${suite}'s tmux: ${name}${lacks ? ` (skipped: ${lacks})` : ""}`,
      { ignore: Boolean(lacks) },
      async () => {
        await using world = new World();
        arrange(world);
        await body(world);
      },
    );

  test("add, kill, equalize, swap and a resize even out the tiles, and leave a floating pane alone", async (world) => {
    const [first] = await openGrid(world, "1x2");
    const floating = await float(world, first);
    const place = await world.format(floating, `#{pane_floating_flag} ${BOX}`);
    for (const _ of [1, 2]) await world.json(["add"]);
    assert(await isEven(world, first, 4));
    await world.json(["kill", "2"]);
    assert(await isEven(world, first, 3));
    await world.tmux("resize-pane", "-t", first, "-x", "10");
    await world.json(["equalize"]);
    assert(await isEven(world, first, 3));
    assert.equal((await world.attempt(["swap", "next", "--pane", "3"])).error.code, "no_neighbour");
    const { maps } = await world.json(["dashboard"]);
    assert.equal(Object.values(maps)[0][0].match(/┬/g).length, 2);
    assert.equal(await world.format(floating, `#{pane_floating_flag} ${BOX}`), place);

    await world.tmux("resize-pane", "-t", first, "-x", "10");
    await world.tmux("resize-window", "-t", first, "-x", "151", "-y", "41");
    await until("it is even again", () => isEven(world, first, 3));
    assert.equal(await world.format(first, "#{window_width}x#{window_height}"), "151x41");
  });

  test("rows are evened out under a floating pane", async (world) => {
    const [first] = await openGrid(world, "3x2");
    const even = await tiles(world, first, BOX);
    await float(world, first);
    await world.tmux("resize-pane", "-t", first, "-x", "10", "-y", "3");
    await world.json(["equalize"]);
    assert.deepEqual(await tiles(world, first, BOX), even);
  });

  test("new adds a tile beside a floating pane", async (world) => {
    await makeRepository(world);
    const [first] = await openGrid(world, "1x1");
    await float(world, first);
    await world.json(["new", "-a", "cat", "-n", "work"]);
    assert(await isEven(world, first, 2));
  });

  test("a dragged border outlives a crash, and a saved layout is one that every tmux takes", async (world) => {
    const [first] = await openGrid(world, "2x2");
    await float(world, first);
    await world.json(["save", "before"]);
    const even = await tiles(world, first, BOX);
    await world.tmux("resize-pane", "-t", first, "-x", "17");
    const dragged = await tiles(world, first, BOX);
    const file = `${world.state}/run/${
      [...Deno.readDirSync(`${world.state}/run`)].find(({ name }) => name.endsWith(".layout")).name
    }`;
    await until("the hook has written it", () => /\b17x|"w":17\b/.test(readText(file)));
    await world.crash();
    const restored = await world.json(["restore", "--last"]);
    assert.deepEqual(await tiles(world, restored.panes[0].pane, BOX), dragged);

    await world.crash();
    Deno.removeSync(`${world.bin}/tmux`);
    const { panes } = await world.json(["restore", "before"]);
    assert.deepEqual(await tiles(world, panes[0].pane, BOX), even);
  });

  if (suite !== "unstable") continue;
  test("an agent whose pane floats is not split, and is saved", async (world) => {
    const [first, second] = await openGrid(world, "1x2");
    await world.tmux("break-pane", "-W", "-s", second);
    await world.json(["add", "--pane", second]);
    assert(await isEven(world, first, 2));
    await world.json(["save"]);
    await world.crash();
    assert.equal((await world.json(["restore", "default"])).panes.length, 3);
  });
}

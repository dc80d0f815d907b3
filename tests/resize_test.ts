import assert from "node:assert/strict";
import { assertEvenGrid, untilEven } from "./support/geometry.ts";
import { openGrid } from "./support/programs.ts";
import { until, World } from "./support/world.ts";

const resize = (world, pane, width, height) =>
  world.tmux("resize-window", "-t", pane, "-x", `${width}`, "-y", `${height}`);

Deno.test("a grid is even again after each large resize", async () => {
  await using world = new World();
  const [pane] = await openGrid(world, "3x4", "cat");
  for (const [width, height] of [[81, 25], [333, 101], [20, 12], [200, 50]]) {
    await resize(world, pane, width, height);
    await untilEven(world, pane);
    await assertEvenGrid(world, pane, "3x4");
    assert.equal(await world.format(pane, "#{window_width}x#{window_height}"), `${width}x${height}`);
  }
});

Deno.test("a grid is even again after many small steps, at the last size", async () => {
  await using world = new World();
  const [pane] = await openGrid(world, "3x3", "cat");
  for (let step = 0; step <= 30; step++) await resize(world, pane, 200 - step, 70 - step);
  await untilEven(world, pane);
  await assertEvenGrid(world, pane, "3x3");
  assert.equal(await world.format(pane, "#{window_width}x#{window_height}"), "170x40");
});

Deno.test("a zoomed pane stays zoomed through a resize, and the grid under it is even", async () => {
  await using world = new World();
  const panes = await openGrid(world, "2x3", "cat");
  await world.tmux("resize-pane", "-t", panes[0], "-x", "10", ";", "resize-pane", "-Z", "-t", panes[4]);
  await resize(world, panes[0], 152, 41);
  const isEvenUnderZoom = async () => (await world.format(panes[4], "#{window_layout}")).match(/\b50x/g)?.length === 6;
  await until("the layout under the zoom is even", isEvenUnderZoom);
  assert.equal(await world.format(panes[4], "#{window_zoomed_flag} #{pane_active} #{pane_width}"), "1 1 152");
  await world.tmux("resize-pane", "-Z", "-t", panes[4]);
  await assertEvenGrid(world, panes[0], "2x3");
});

Deno.test("a pane that the user sized stays so until equalize", async () => {
  await using world = new World();
  const [pane] = await openGrid(world, "2x2", "cat");
  await world.tmux("resize-pane", "-t", pane, "-x", "20", "-y", "5");
  await world.json(["status"]);
  assert.equal(await world.format(pane, "#{pane_width}"), "20");
  await world.json(["equalize"]);
  await assertEvenGrid(world, pane, "2x2");
});

Deno.test("a grid squeezed to nothing comes back even", async () => {
  await using world = new World();
  const [pane] = await openGrid(world, "4x4", "cat");
  await resize(world, pane, 3, 3);
  await world.json(["equalize"]);
  await resize(world, pane, 120, 40);
  await untilEven(world, pane);
  await assertEvenGrid(world, pane, "4x4");
});

import fc from "fast-check";
import assert from "node:assert/strict";
import { holds } from "../../../tests/support/properties.ts";
import { World } from "../../../tests/support/world.ts";
import { formatLayout, parseLayout } from "../../platform/tmux/layout.ts";
import { evenOut, fits, gridOfPanes, neighbour, panesOf, pruned, scaled } from "./layout.ts";

const side = fc.integer({ min: 1, max: 10 });
const shapes = fc.record({ rows: side, columns: side });
const sizes = fc.record({ width: fc.integer({ min: 1, max: 400 }), height: fc.integer({ min: 1, max: 120 }) });
const gridLayout = (shape, size) => evenOut(gridOfPanes(shape), size);
const spread = (values) => Math.max(...values) - Math.min(...values);

Deno.test("a grid fits exactly when each pane can have a cell and a border", () => {
  const small = fc.record({ width: fc.integer({ min: 1, max: 22 }), height: fc.integer({ min: 1, max: 22 }) });
  holds(
    fc.property(shapes, small, (shape, size) => {
      assert.equal(fits(gridLayout(shape, size)), size.width >= shape.columns * 2 - 1 && size.height >= shape.rows * 2);
    }),
    2000,
  );
});

Deno.test("a grid's panes fill the window, and differ by at most one cell", () => {
  holds(fc.property(shapes, sizes, (shape, size) => {
    const layout = gridLayout(shape, size);
    fc.pre(fits(layout));
    const panes = panesOf(layout);
    assert.equal(panes.length, shape.rows * shape.columns);
    assert(spread(panes.map(({ width }) => width)) <= 1);
    assert(spread(panes.map(({ height, top }) => top === 0 ? height - 1 : height)) <= 1);
    const area = panes.reduce((sum, { width, height }) => sum + (width + 1) * (height + 1), 0);
    assert.equal(area, (size.width + 1) * (size.height + 1));
    assert.deepEqual(evenOut(layout), layout);
  }));
});

Deno.test("a pane's neighbours are those beside it, and none past the edge", () => {
  holds(fc.property(shapes, fc.nat(), ({ rows, columns }, pick) => {
    const panes = panesOf(gridLayout({ rows, columns }, { width: 97, height: 53 }));
    const at = pick % panes.length;
    assert.equal(neighbour(panes, panes[at], "up"), panes[at - columns]);
    assert.equal(neighbour(panes, panes[at], "down"), panes[at + columns]);
    assert.equal(neighbour(panes, panes[at], "left"), at % columns > 0 ? panes[at - 1] : undefined);
    assert.equal(neighbour(panes, panes[at], "right"), (at + 1) % columns > 0 ? panes[at + 1] : undefined);
  }));
});

Deno.test("any layout that tmux makes is read and written back alike, and tmux takes its evened form", async () => {
  await using world = new World();
  await world.tmux("new-session", "-d", "-x", "600", "-y", "600", "cat");
  const splits = fc.array(fc.tuple(fc.nat(), fc.constantFrom("-h", "-v")), { maxLength: 7 });
  await holds(
    fc.asyncProperty(splits, async (splits) => {
      const window = await world.tmux("new-window", "-P", "-F", "#{window_id}", "cat");
      await world.tmux(
        ...splits.flatMap((
          [pick, flag],
          at,
        ) => ["split-window", flag, "-t", `${window}.${pick % (at + 1)}`, "cat", ";"]),
        "has",
      );
      const layout = await world.format(window, "#{window_layout}");
      assert.equal(formatLayout(parseLayout(layout)), layout);
      assert.equal(formatLayout(scaled(parseLayout(layout), parseLayout(layout))), layout);
      const even = formatLayout(evenOut(parseLayout(layout)));
      await world.tmux("select-layout", "-t", window, even);
      assert.equal(await world.format(window, "#{window_layout}"), even);
      await world.tmux("kill-window", "-t", window);
    }),
    20,
  );
});

Deno.test("a pruned layout fills the window with the panes that are kept", () => {
  const layout = parseLayout("0000,81x21,0,0[81x10,0,0{20x10,0,0,1,60x10,21,0,2},81x10,0,11,3]");
  const without = (...gone) => formatLayout(pruned(layout, ({ pane }) => !gone.includes(pane))).slice(5);
  assert.equal(without(3), "81x21,0,0{20x21,0,0,1,60x21,21,0,2}");
  assert.equal(without(1), "81x21,0,0[81x10,0,0,2,81x10,0,11,3]");
  assert.equal(pruned(layout, () => false), undefined);
});

Deno.test("what is not a layout is an error", () => {
  for (const text of ["", "abcd,", "abcd,80x24", "abcd,80x24,0,0{"]) {
    assert.throws(() => parseLayout(text), SyntaxError);
  }
});

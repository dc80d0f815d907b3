import fc from "fast-check";
import assert from "node:assert/strict";
import { holds } from "../../../tests/support/properties.ts";
import { storedLayout } from "./layout.ts";

const TILES = "100x30,0,0{50x30,0,0[50x15,0,0,0,50x14,0,16,3],49x30,51,0,1}";
/** One window with a floating pane, as tmux 3.7c and 3.8 print it. */
const PRINTED = [
  "07af,100x30,0,0{50x30,0,0[50x15,0,0,0,50x14,0,16,3],49x30,51,0,1,50x7,4,2,2}<50x7,4,2,2>",
  '{"V":2,"L":{"t":"h","w":100,"h":30,"x":0,"y":0,"c":[{"t":"v","w":50,"h":30,"x":0,"y":0,"c":[{"t":"p","w":50,"h":15,' +
  '"x":0,"y":0,"l":2,"i":0,"I":"%0"},{"t":"p","w":50,"h":14,"x":0,"y":16,"a":true,"i":1,"I":"%3"}]},{"t":"p","w":49,' +
  '"h":30,"x":51,"y":0,"l":1,"i":2,"I":"%1"},{"t":"p","w":50,"h":7,"x":4,"y":2,"l":0,"i":3,"z":0,"I":"%2"}]}}',
];

Deno.test("each form of a layout gives the same tiles", () => {
  assert.deepEqual(PRINTED.map((layout) => storedLayout(layout).slice(5)), [TILES, TILES]);
});

Deno.test("a window with only floating panes has no layout", () => {
  for (const layout of ["0000,", '{"V":2,"L":{"t":"p","w":50,"h":7,"x":-4,"y":2,"i":0,"z":0,"I":"%2"}}']) {
    assert.equal(storedLayout(layout), undefined);
  }
});

Deno.test("a layout that is cut short is none", () => {
  holds(fc.property(fc.constantFrom(`0000,${TILES}`, PRINTED[1]), fc.nat(), (layout, at) => {
    assert.equal(storedLayout(layout.slice(0, at % layout.length)), undefined);
  }));
});

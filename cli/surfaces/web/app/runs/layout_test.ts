import fc from "fast-check";
import assert from "node:assert/strict";
import { holds } from "../../../../../tests/support/properties.ts";
import { layOut } from "./layout.ts";

Deno.test("each task has a place of its own, to the right of all that it waits for", () => {
  holds(fc.property(fc.array(fc.array(fc.nat(30), { maxLength: 3 }), { maxLength: 30 }), (lists) => {
    const nodes = lists.map((list, at) => ({
      id: `T${at}`,
      depends_on: list.filter((one) => one < at).map((one) => `T${one}`),
    }));
    const places = layOut(nodes.toReversed());
    assert.equal(new Set([...places.values()].map((place) => JSON.stringify(place))).size, nodes.length);
    for (const { id, depends_on } of nodes) {
      for (const earlier of depends_on) assert(places.get(earlier).column < places.get(id).column);
    }
  }));
});

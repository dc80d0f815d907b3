import assert from "node:assert/strict";
import { Overview } from "../cli/overview/overview.ts";
import { DISPATCH, prepare } from "./support/dispatch.ts";
import { contextIn } from "./support/sessions.ts";
import { World } from "./support/world.ts";

Deno.test("a row follows its task at the next refresh, although no pane has changed", async () => {
  await using world = new World();
  await prepare(world, ["One"], "echo good >$task");
  await world.attempt([...DISPATCH, "--headless"]);
  using context = contextIn(world);
  const overview = new Overview(context, Infinity);
  const states = () => overview.refresh().then(() => overview.rows.map(({ task }) => task.state));
  assert.deepEqual(await states(), ["review"]);
  await world.json(["task", "update", "T1", "--state", "blocked"]);
  assert.deepEqual(await states(), ["blocked"]);
});

import assert from "node:assert/strict";
import { MIGRATIONS as HUB_MIGRATIONS } from "../cli/network/hub/migrations.ts";
import { MIGRATIONS } from "../cli/platform/store/migrations.ts";
import { pastRaces } from "../cli/races/past_races.ts";
import { release, startAgents, startHub } from "./support/network.ts";
import {
  answersOf,
  filesIn,
  FIXTURES,
  prepareSurroundings,
  readStore,
  remakeWorktrees,
  unpack,
} from "./support/stored_state.ts";
import { serve } from "./support/web.ts";
import { World } from "./support/world.ts";

for (const { name } of Deno.readDirSync(FIXTURES)) {
  Deno.test(`the state folder ${name} gives the answers that it gave, and work goes on in it`, async () => {
    await using world = new World();
    await prepareSurroundings(world);
    const recorded = unpack(name, world);
    await remakeWorktrees(world, recorded.list.agents);
    await using _hub = await startHub(world);
    assert.partialDeepStrictEqual(await answersOf(world, Object.keys(recorded)), recorded);

    const labelsOf = (panes) => panes.map(({ label }) => label);
    const { shop, late } = Object.groupBy((await world.json(["restore", "--last"])).panes, ({ grid }) => grid);
    assert.deepEqual(labelsOf(shop), ["Café", "Agent 2", "feat/x"]);
    assert.deepEqual(await Promise.all(late.map(({ pane }) => world.format(pane, "#{pane_left}"))), ["0", "0"]);
    await world.json(["kill", "all", "--grid", "shop"]);
    assert.deepEqual(labelsOf((await world.json(["restore", "monday"])).panes), ["Café", "Agent 2"]);
    assert.equal((await world.json(["task", "add", "Next"])).task.id, `T${recorded["task list"].tasks.length + 1}`);
    await world.json(["discuss", "post", "talk", "-a", "b", "Yours"]);
    assert.equal((await world.json(["mem", "tmux"])).hits.length, 1);
    assert.equal((await world.json(["mem", "needle"])).hits[0].label, "feat/x");
    assert.equal(readStore(world, pastRaces)[0].winner, "sh");
    await using web = await serve(world);
    assert.equal(web.token, Deno.readTextFileSync(`${FIXTURES}/${name}/files/web-token`).trim());

    release(world);
    await using agents = await startAgents(world, `[{ name: "echo" }]`);
    assert.equal((await agents.untilEvent("reply", recorded["net list"].tasks[1].task_id)).text, "echo: hold");
  });
}

Deno.test("every table has rows in a fixture, and each database's latest version has one", () => {
  const dumpsOf = (name) =>
    filesIn(FIXTURES).filter((file) => file.endsWith(`/${name}.db.sql`))
      .map((file) => Deno.readTextFileSync(`${FIXTURES}/${file}`)).join("");
  for (const [name, steps] of Object.entries({ state: MIGRATIONS, hub: HUB_MIGRATIONS })) {
    const dumps = dumpsOf(name);
    assert(dumps.includes(`PRAGMA user_version = ${steps.length};`), `Add a fixture for ${name}.db`);
    const tables = Array.from(steps.join("").matchAll(/CREATE TABLE (\w+)/g), ([, table]) => table);
    assert.deepEqual(tables.filter((table) => !dumps.includes(`INSERT INTO ${table} `)), []);
  }
});
